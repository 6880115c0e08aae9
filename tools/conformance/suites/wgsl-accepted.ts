/** Every corpus through the WGSL back end, as `wavelift compile -o OUT.wgsl` does it. Dawn must accept each shader. */

import { profileOf } from "../../../playground/src/webgpu/device.js";
import { compileLoadedToWgsl } from "../../../src/api/compile-wgsl.js";
import { WaveliftError } from "../../../src/support/errors.js";
import { Refusal } from "../../corpus/programs.js";
import { spirvFault } from "../../corpus/spirv-tools.js";
import { type AsyncSuite, excluded, type Result } from "../harness/suite.js";
import { CORPORA, type CorpusShader, type Pipeline } from "../run/corpora.js";
import { checkOnWebGpu, dawn, requireAcceptedWgsl } from "../run/dawn.js";

/** For the default host, which has no optional feature. What needs one is compiled for Dawn's own. */
async function wgslOf({ shader, options }: CorpusShader): Promise<string> {
  try {
    return compileLoadedToWgsl(shader, options).wgsl;
  } catch (error) {
    if (!(error instanceof WaveliftError && /subgroup/.test(error.message))) throw error;
    return compileLoadedToWgsl(shader, { ...options, host: { profile: profileOf(await dawn()) } }).wgsl;
  }
}

async function requireAccepted({ stages }: Pipeline): Promise<void> {
  for (const stage of stages) await requireAcceptedWgsl(await wgslOf(stage));
}

/** For some of piglit's OpenGL shaders, glslang writes what Vulkan forbids. */
function requireValidInput({ stages }: Pipeline): void {
  const fault = stages.map(({ shader }) => shader.isa === "spirv" && spirvFault(shader.code)).find(Boolean);
  if (fault) throw new Refusal(fault);
}

async function run(fullName: string): Promise<Result[]> {
  const [corpus = "", name = ""] = fullName.split(/: (.*)/);
  const results: Result[] = [];
  for (const [source, build] of Object.entries(CORPORA[corpus]!.sources)) {
    try {
      for (const each of build(name)) {
        const title = each.part === undefined ? name : `${name.split("/").at(-1)}: ${each.part}`;
        const result = await checkOnWebGpu(title, `${corpus}, from ${source}`, () => requireAccepted(each));
        if (result.outcome === "failed") requireValidInput(each);
        results.push(result);
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.push(excluded(name, "glslang, clang or Mesa cannot build it", error.message.slice(0, 200)));
    }
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 0.99,
  cases: () => Object.entries(CORPORA).flatMap(([corpus, { cases }]) => cases().map((name) => `${corpus}: ${name}`)),
  run,
};

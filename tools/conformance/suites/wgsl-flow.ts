/** Random programs and random graphs through WGSL and Dawn, against their SPIR-V on lavapipe. */

import type { JobCompileOptions } from "../../../src/runtime/job/compile-stages.js";
import { emitSpirv } from "../../../src/targets/spirv/emit.js";
import { bindCompute } from "../../corpus/aco/bind.js";
import { acoCompute } from "../../corpus/aco/compile.js";
import { bytesOf } from "../../corpus/bytes.js";
import { compileGlsl } from "../../corpus/glslang.js";
import { graphShader } from "../../corpus/graphs/programs.js";
import { randomGraph } from "../../corpus/graphs/random.js";
import { nakDispatch } from "../../corpus/nak/bind.js";
import { featuresOfSeed, RESULT_BINDING, randomProgram } from "../../corpus/random-glsl/program.js";
import { type AsyncSuite, checkAsync, excluded, type Result } from "../harness/suite.js";
import { requireSameWords } from "../run/compare.js";
import { guestOnDawn, spirvOnDawn } from "../run/dawn.js";
import { lavapipe } from "../run/devices.js";
import { type Buffers, runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";
import { STRUCTURIZERS } from "../run/structurizers.js";

const SEEDS = Number(process.env.PROGRAMS ?? 96);
const GRAPHS_PER_SEED = 3;
/** It does not depend on the back end. */
const BASELINE_REFUSAL = /^exit 3: the (goto|dispatch) structurizer/;

/** A seed's low three bits choose the program's features. The rest take the builds and structurizers in turn. */
async function runProgram(seed: number): Promise<Result[]> {
  const program = randomProgram(seed, featuresOfSeed(seed));
  const spirv = compileGlsl(program.source);
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, program))[RESULT_BINDING]!;
  const structurizer = STRUCTURIZERS[Math.max(((seed >> 3) % 4) - 1, 0)];
  const forms: Record<string, (options: JobCompileOptions) => Promise<Buffers>> = {
    "SPIR-V": (options) => spirvOnDawn(spirv, program, options),
    RDNA2: (options) => guestOnDawn(bindCompute(acoCompute(spirv, { waveSize: seed & 8 ? 32 : 64 }), program), options),
    Maxwell: (options) => guestOnDawn(nakDispatch(spirv, program), options),
  };
  const results: Result[] = [];
  for (const [source, form] of Object.entries(forms)) {
    const compare = (options: JobCompileOptions): Promise<Result> =>
      checkAsync(`seed ${seed}`, `programs from ${source}`, async () =>
        requireSameWords((await form(options))[RESULT_BINDING]!, wanted),
      );
    const result = await compare({ structurizer });
    if (structurizer === "auto" || !BASELINE_REFUSAL.test(result.cause ?? "")) results.push(result);
    else results.push(excluded(result.name, `${structurizer} refuses a barrier, so auto is used`), await compare({}));
  }
  return results;
}

async function runGraphs(seed: number): Promise<Result[]> {
  const graphs = Array.from({ length: GRAPHS_PER_SEED }, (_, index) => randomGraph(seed * GRAPHS_PER_SEED + index));
  const { module, seeds, expected } = graphShader(graphs);
  const unstructured = emitSpirv(module).words;
  const results: Result[] = [];
  for (const structurizer of STRUCTURIZERS) {
    const compare = async (): Promise<void> => {
      const inputs = { groups: [1, 1, 1] as const, buffers: { 0: Uint32Array.from(seeds) } };
      const found = await spirvOnDawn(unstructured, inputs, { structurizer });
      requireSameWords(found[0]!, bytesOf(Uint32Array.from(expected)));
    };
    results.push(await checkAsync(`graphs ${seed}`, `${GRAPHS_PER_SEED} graphs, ${structurizer}`, compare));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 1,
  cases: () => ["graphs", "program"].flatMap((kind) => Array.from({ length: SEEDS }, (_, seed) => `${kind} ${seed}`)),
  run: (name) => (name.startsWith("graphs") ? runGraphs : runProgram)(Number(name.split(" ")[1])),
};

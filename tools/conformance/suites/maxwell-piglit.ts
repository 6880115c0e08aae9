/** piglit's shader tests on Mesa's nouveau driver, with wavelift and lavapipe as its GPU. piglit gives the verdict. */

import type { CompileResult } from "../../../src/api/options.js";
import { bankReader, GuestMemory } from "../../../src/formats/memory.js";
import type { Job, JobShader } from "../../../src/jobs/job.js";
import { type JobOptions, runJob } from "../../../src/runtime/job/run.js";
import { cachedFile, digest } from "../../corpus/cache.js";
import { LIBRARY } from "../../corpus/nouveau/dispatch.js";
import { mesaVersion, type PiglitTest, runOnLlvmpipe, runOnNouveau, verdictOf } from "../../corpus/nouveau/link.js";
import { NotModelled } from "../../corpus/nouveau/methods.js";
import { piglitPath, shaderTestNames } from "../../corpus/piglit/files.js";
import { Refusal } from "../../corpus/programs.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { lavapipe } from "../run/devices.js";
import { maxwellFamilies } from "../run/instructions.js";
import { TIME_LIMIT_MS } from "../run/launch.js";

const STRIDE = 15;
/** Nine tests in ten are generated, and those that people wrote are the ones that texture, clip and branch. */
const WRITTEN_STRIDE = 5;

function chosenTests(): string[] {
  return shaderTestNames().filter((name, index) =>
    name.startsWith("tests/") ? index % WRITTEN_STRIDE < (/texture/i.test(name) ? 2 : 1) : index % STRIDE === 0,
  );
}

export function llvmpipeVerdict(name: string, test: PiglitTest = piglitPath(name)): string {
  const run = (): string => verdictOf(runOnLlvmpipe(test));
  return cachedFile("llvmpipe-verdict", [mesaVersion(), name], "verdict", run).toString();
}

/** With copies of what the compiler may read: the banks for jump tables, and the routines that the shader calls. */
function outlivingDriver({ code, state = {}, constantBuffers = new Map() }: JobShader): JobShader {
  const bytes = state.readMemory?.(LIBRARY.address, LIBRARY.bytes);
  const memory = new GuestMemory(bytes ? [{ address: LIBRARY.address, bytes }] : []);
  return { code, state: { ...state, readMemory: memory.read, readConstantBank: bankReader(constantBuffers) } };
}

/** The shaders of a test's first draw or launch. */
export function firstShadersOnNouveau(name: string): JobShader[] {
  let first: JobShader[] | undefined;
  try {
    runOnNouveau(piglitPath(name), ({ shaders }) => {
      first ??= shaders.map(outlivingDriver);
      return new Map();
    });
  } catch (error) {
    if (!(error instanceof NotModelled)) throw error;
  }
  if (first === undefined) throw new Refusal("nouveau gives no code");
  return first;
}

/** Throws a `Mismatch` unless piglit passes. `ran` is told of each draw and launch. */
export function replayOnNouveau(
  test: PiglitTest,
  ran: (job: Job, shaders: CompileResult[]) => void = () => {},
  options: JobOptions = {},
): void {
  let output: string;
  try {
    output = runOnNouveau(test, (job) => {
      const { shaders, contents } = runJob(job, lavapipe(), { timeLimitMs: TIME_LIMIT_MS, ...options });
      const guests = shaders.filter(({ reflection }) => reflection.isa === "maxwell");
      ran(job, guests);
      return contents;
    });
  } catch (error) {
    throw error instanceof NotModelled ? new Mismatch(`the replay does not model ${error.message}`, "") : error;
  }
  const verdict = verdictOf(output);
  if (verdict !== "pass")
    throw new Mismatch(`piglit says ${verdict}`, output.replace(/^(PIGLIT|DRM_SHIM).*/gm, "").slice(0, 150));
}

function run(name: string): Result[] {
  if (llvmpipeVerdict(name) !== "pass") return [excluded(name, "it does not pass on llvmpipe")];
  const uses = new Set<string>();
  const families = new Map<string, string[]>();
  const result = check(name, "all", () =>
    replayOnNouveau(piglitPath(name), (job, shaders) => {
      const key = digest(job.shaders.map(({ code }) => code));
      if (!families.has(key)) families.set(key, maxwellFamilies(job));
      for (const { reflection } of shaders) {
        uses.add(`with a ${reflection.stage} shader`);
        if (reflection.separate_images.length > 0) uses.add("with a texture");
      }
    }),
  );
  const gaveNoCode =
    uses.size === 0 && (result.outcome === "passed" || /^piglit says (skip|crash)/.test(result.cause!));
  if (gaveNoCode) return [excluded(name, "nouveau gives no code", result.cause)];
  const instructions = [...new Set([...families.values()].flat())];
  return [{ ...result, instructions }, ...[...uses].map((variant) => ({ ...result, variant }))];
}

export const PIGLIT_ON_NOUVEAU: Suite = { cases: chosenTests, run };

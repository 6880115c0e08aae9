/** piglit's shader tests on Mesa's nouveau driver, with wavelift and lavapipe as its GPU. piglit gives the verdict. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CompileResult } from "../../../src/api/options.js";
import type { Job } from "../../../src/jobs/job.js";
import { runJob } from "../../../src/runtime/job/run.js";
import { cached } from "../../corpus/cache.js";
import { Gpu } from "../../corpus/nouveau/gpu.js";
import { mesaVersion, runOnLlvmpipe, runOnNouveau, verdictOf } from "../../corpus/nouveau/link.js";
import { NotModelled } from "../../corpus/nouveau/methods.js";
import { piglitPath, shaderTestNames } from "../../corpus/piglit/files.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { lavapipe } from "../run/devices.js";
import { TIME_LIMIT_MS } from "../run/launch.js";
import { Families } from "../run/maxwell-families.js";

const STRIDE = 15;
/** Nine tests in ten are generated, and those that people wrote are the ones that texture, clip and branch. */
const WRITTEN_STRIDE = 5;

export function chosenTests(): string[] {
  return shaderTestNames().filter((name, index) =>
    name.startsWith("tests/") ? index % WRITTEN_STRIDE < (/texture/i.test(name) ? 2 : 1) : index % STRIDE === 0,
  );
}

function llvmpipeVerdict(name: string): string {
  const folder = cached("llvmpipe-verdict", [mesaVersion(), name], (cwd) => {
    writeFileSync(join(cwd, "verdict"), verdictOf(runOnLlvmpipe(piglitPath(name))));
  });
  return readFileSync(join(folder, "verdict"), "utf8");
}

/** Throws a `Mismatch` unless piglit passes. `ran` is told of each draw and launch. */
export function replayOnNouveau(path: string, ran: (job: Job, shaders: CompileResult[]) => void = () => {}): void {
  let output: string;
  try {
    output = runOnNouveau(path, (memory) => {
      const gpu = new Gpu(memory, (job) => {
        const { shaders, contents } = runJob(job, lavapipe(), { timeLimitMs: TIME_LIMIT_MS });
        ran(
          job,
          shaders.filter(({ reflection }) => reflection.isa === "maxwell"),
        );
        return contents;
      });
      return (commands) => gpu.submit(commands);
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
  const families = new Families();
  const result = check(name, "all", () =>
    replayOnNouveau(piglitPath(name), (job, shaders) => {
      families.add(job);
      for (const { reflection } of shaders) {
        uses.add(`with a ${reflection.stage} shader`);
        if (reflection.separate_images.length > 0) uses.add("with a texture");
      }
    }),
  );
  const gaveNoCode =
    uses.size === 0 && (result.outcome === "passed" || /^piglit says (skip|crash)/.test(result.cause!));
  if (gaveNoCode) return [excluded(name, "nouveau gives no code", result.cause)];
  return [{ ...result, instructions: families.list }, ...[...uses].map((variant) => ({ ...result, variant }))];
}

export const suite: Suite = { goal: 0.95, cases: chosenTests, run };

/** The ways in which the graphics suites have RADV build a pipeline, and the checks that they share. */
import type { Job } from "../../../src/runtime/job/job.js";
import type { JobOptions } from "../../../src/runtime/job/run.js";
import type { AcoOptions } from "../../corpus/aco/compile.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import { check, type Result } from "../harness/suite.js";
import { compileBare } from "./bare.js";
import { requireMsl, requireSamePicture } from "./compare.js";
import { lavapipe } from "./devices.js";
import { runOnce } from "./launch.js";
import { recompiledDraw } from "./recompiled.js";

export const ACO_BUILDS: Record<string, AcoOptions> = {
  "navi21, wave64, NGG": { family: "navi21", waveSize: 64, ngg: true },
  "navi21, wave64, NGG with culling": { family: "navi21", waveSize: 64, ngg: true, culling: true },
  "navi21, wave32, legacy": { family: "navi21", waveSize: 32 },
  "navi10, wave64, legacy": { family: "navi10", waveSize: 64 },
  "navi10, wave32, NGG": { family: "navi10", waveSize: 32, ngg: true },
  "LLVM, wave64, legacy": { llvm: true, waveSize: 64 },
  "LLVM, wave32, NGG": { llvm: true, waveSize: 32, ngg: true },
};

export function checkBareDumps(name: string, job: Job): Result[] {
  return job.shaders.map(({ code, state }) =>
    check(name, `no state: valid, and a ${state!.stage} shader`, () => compileBare(code, state!.stage!)),
  );
}

/** The user data stays, since no draw can find its resources without it. All the rest must be inferred. */
function withoutState(job: Job): Job {
  return { ...job, shaders: job.shaders.map(({ code, state }) => ({ code, state: { userData: state?.userData } })) };
}

export interface Drawn {
  job: Job;
  picture: Picture;
  /** What wavelift made of each stage. */
  outputs: Uint32Array[];
}

export function draw(job: Job, options?: JobOptions): Drawn {
  const launch = recompiledDraw(lavapipe(), job, options);
  return { job, picture: runOnce(launch), outputs: launch.compiled.map(({ spirv }) => spirv) };
}

export function checkDrawn(name: string, { job, picture, outputs }: Drawn): Result[] {
  return [
    ...outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    check(name, "no state: draws the same", () => requireSamePicture(draw(withoutState(job)).picture, picture, 1)),
  ];
}

/** The ways in which the graphics suites have RADV build a pipeline, and the checks that they share. */
import type { Job } from "../../../src/runtime/job/job.js";
import type { AcoOptions } from "../../corpus/aco/compile.js";
import { check, type Result } from "../harness/suite.js";
import { compileBare } from "./bare.js";

export const ACO_BUILDS: Record<string, AcoOptions> = {
  "navi21, wave64, NGG": { family: "navi21", waveSize: 64, ngg: true },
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
export function withoutState(job: Job): Job {
  return { ...job, shaders: job.shaders.map(({ code, state }) => ({ code, state: { userData: state?.userData } })) };
}

/** The ways in which the graphics suites have RADV build a pipeline, and the checks that they share. */
import type { Job } from "../../../src/runtime/job/job.js";
import type { Assumption } from "../../../src/state.js";
import type { AcoOptions } from "../../corpus/aco/compile.js";
import { digest } from "../../corpus/cache.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import { check, type Result } from "../harness/suite.js";
import { compileBare } from "./bare.js";
import { requireMsl, requireSamePicture } from "./compare.js";
import { lavapipe } from "./devices.js";
import { runOnce } from "./launch.js";
import { HOST_ROUNDING, recompiledDraw } from "./recompiled.js";

export const ACO_BUILDS: Record<string, AcoOptions> = {
  "navi21, wave64, NGG": { family: "navi21", waveSize: 64, ngg: true },
  "navi21, wave64, NGG with culling": { family: "navi21", waveSize: 64, ngg: true, culling: true },
  "navi21, wave32, legacy": { family: "navi21", waveSize: 32 },
  "navi10, wave64, legacy": { family: "navi10", waveSize: 64 },
  "navi10, wave32, NGG": { family: "navi10", waveSize: 32, ngg: true },
  "LLVM, wave64, legacy": { llvm: true, waveSize: 64 },
  "LLVM, wave32, NGG": { llvm: true, waveSize: 32, ngg: true },
};

/** One of the builds, chosen by a test's name. */
export function acoBuildFor(name: string): [build: string, options: AcoOptions] {
  const builds = Object.entries(ACO_BUILDS);
  return builds[Number.parseInt(digest([name]).slice(0, 4), 16) % builds.length]!;
}

export function checkBareDumps(name: string, job: Job): Result[] {
  return job.shaders.map(({ code, state }) =>
    check(name, `no state: valid, and a ${state!.stage} shader`, () => compileBare(code, state!.stage!)),
  );
}

/** The user data stays, since no draw can find its resources without it. All but `kept` must be inferred. */
function withoutState(job: Job, kept?: "vsOutCntl"): Job {
  const shaders = job.shaders.map(({ code, state }) => ({
    code,
    state: { userData: state?.userData, ...(kept && { [kept]: state?.[kept] }) },
  }));
  return { ...job, shaders };
}

export interface Drawn {
  job: Job;
  picture: Picture;
  /** What wavelift made of each stage. */
  outputs: Uint32Array[];
  assumptions: Assumption[];
}

export function draw(job: Job, options = HOST_ROUNDING): Drawn {
  const launch = recompiledDraw(lavapipe(), job, options);
  const { compiled } = launch;
  const assumptions = compiled.flatMap((shader) => shader.assumptions);
  return { job, picture: runOnce(launch), outputs: compiled.map(({ spirv }) => spirv), assumptions };
}

export function checkDrawn(name: string, drawn: Drawn): Result[] {
  return [
    ...drawn.outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    checkBareDraw(name, drawn),
  ];
}

/** What the exports after the position hold cannot always be told. Where the guess is wrong, that field alone is given. */
function checkBareDraw(name: string, { job, picture }: Drawn): Result {
  let guess: Assumption | undefined;
  const result = check(name, "no state: draws the same", () => {
    const bare = draw(withoutState(job));
    guess = bare.assumptions.find(({ field }) => field === "vsOutCntl");
    requireSamePicture(bare.picture, picture, 1);
  });
  if (result.outcome === "passed" || guess === undefined || guess.value === job.shaders[0]!.state?.vsOutCntl)
    return result;
  return check(name, "no state but for a wrongly assumed `vsOutCntl`: draws the same", () =>
    requireSamePicture(draw(withoutState(job, "vsOutCntl")).picture, picture, 1),
  );
}

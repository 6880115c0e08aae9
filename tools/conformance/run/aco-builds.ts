/** The ways in which the graphics suites have RADV build a pipeline, and the checks that they share. */
import { isDeepStrictEqual } from "node:util";
import type { Assumption } from "../../../src/host/assumptions.js";
import type { Job } from "../../../src/jobs/job.js";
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

/** The fields that the code cannot always tell. */
const GUESSED = ["vsOutCntl", "psInputAddr", "psInputCntl", "waveSize"] as const;

/** The user data stays, since no draw can find its resources without it. All but `kept` must be inferred. */
function withoutState(job: Job, kept: readonly (typeof GUESSED)[number][] = []): Job {
  const shaders = job.shaders.map(({ code, state }) => ({
    code,
    state: { userData: state?.userData, ...Object.fromEntries(kept.map((field) => [field, state?.[field]])) },
  }));
  return { ...job, shaders };
}

export interface Drawn {
  job: Job;
  picture: Picture;
  /** What wavelift made of each stage. */
  outputs: Uint32Array[];
  assumptions: Assumption[][];
}

export function draw(job: Job, options = HOST_ROUNDING): Drawn {
  const launch = recompiledDraw(lavapipe(), job, options);
  const { compiled } = launch;
  const assumptions = compiled.map((shader) => shader.assumptions);
  return { job, picture: runOnce(launch), outputs: compiled.map(({ spirv }) => spirv), assumptions };
}

export function checkDrawn(name: string, drawn: Drawn): Result[] {
  return [
    ...drawn.outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    checkBareDraw(name, drawn),
  ];
}

/** Where the draw differs, the fields that were assumed wrongly are given, and no others. */
function checkBareDraw(name: string, { job, picture }: Drawn): Result {
  let guesses: Assumption[][] = [];
  const result = check(name, "no state: draws the same", () => {
    const bare = draw(withoutState(job));
    guesses = bare.assumptions;
    requireSamePicture(bare.picture, picture, 1);
  });
  const wrong = GUESSED.filter((field) =>
    guesses.some((assumptions, stage) => {
      const guess = assumptions.find((assumption) => assumption.field === field);
      return guess !== undefined && !isDeepStrictEqual(guess.value, job.shaders[stage]!.state?.[field]);
    }),
  );
  if (result.outcome === "passed" || wrong.length === 0) return result;
  return check(name, "no state but what was assumed wrongly: draws the same", () =>
    requireSamePicture(draw(withoutState(job, wrong)).picture, picture, 1),
  );
}

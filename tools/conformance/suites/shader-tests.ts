/** piglit's vertex and fragment shader tests through ACO, judged by their own probes. */
import type { Job } from "../../../src/runtime/job/job.js";
import { acoGraphics } from "../../corpus/aco/compile.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { digest } from "../../corpus/cache.js";
import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, checkBareDumps, withoutState } from "../run/aco-builds.js";
import { requireMsl } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { chosenShaderTests, referenceProgram, texturesOrDiscards } from "../run/piglit-reference.js";
import { recompiledDraw } from "../run/recompiled.js";

/** Each test gets one of the builds, chosen by its name. */
function run(name: string): Result[] {
  const test = readShaderTest(name);
  const program = referenceProgram(test);
  if (Array.isArray(program)) return [excluded(name, ...program)];
  const builds = Object.entries(ACO_BUILDS);
  const [build, options] = builds[Number.parseInt(digest([name]).slice(0, 4), 16) % builds.length]!;
  let shaders: Job["shaders"];
  try {
    shaders = Object.values(acoGraphics(program.vertex, program.fragment, options));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, "RADV cannot build it", error.message)];
  }
  let outputs: Uint32Array[] = [];
  const play = (adapt: (job: Job) => Job): void => {
    const failure = replay(test, program, (scene) => {
      const launch = recompiledDraw(lavapipe(), adapt(acoDrawJob(scene, options)));
      outputs = launch.compiled.map(({ spirv }) => spirv);
      return runOnce(launch);
    });
    if (failure) throw new Mismatch("a probe fails", failure);
  };
  const result = check(name, build, () => play((job) => job));
  return [
    result,
    { ...result, variant: "all builds" },
    ...(texturesOrDiscards(test) ? [{ ...result, variant: "all builds, with a texture or a discard" }] : []),
    ...outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    ...checkBareDumps(name, { shaders }),
    ...(result.outcome === "passed" ? [check(name, "no state: still passes", () => play(withoutState))] : []),
  ];
}

export const suite: Suite = { goal: 0.95, cases: chosenShaderTests, run };

/** piglit's vertex and fragment shader tests through ACO, judged by their own probes. */
import type { Job } from "../../../src/runtime/job/job.js";
import { acoGraphics } from "../../corpus/aco/compile.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { digest } from "../../corpus/cache.js";
import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, checkBareDumps, withoutState } from "../run/aco-builds.js";
import { requireMsl, requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { chosenShaderTests, referenceProgram, texturesOrDiscards } from "../run/piglit-reference.js";
import { recompiledDraw } from "../run/recompiled.js";

interface Drawn {
  job: Job;
  picture: Picture;
  outputs: Uint32Array[];
}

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
  let first: Drawn | undefined;
  const result = check(name, build, () => {
    const failure = replay(test, program, (scene) => {
      const job = acoDrawJob(scene, options);
      const launch = recompiledDraw(lavapipe(), job);
      const picture = runOnce(launch);
      // The script goes on to change the uniforms that the job's memory holds.
      first ??= { job: structuredClone(job), picture, outputs: launch.compiled.map(({ spirv }) => spirv) };
      return picture;
    });
    if (failure) throw new Mismatch("a probe fails", failure);
  });
  return [
    result,
    { ...result, variant: "all builds" },
    ...(texturesOrDiscards(test) ? [{ ...result, variant: "all builds, with a texture or a discard" }] : []),
    ...checkBareDumps(name, { shaders }),
    ...(first ? checkFirstDraw(name, first) : []),
  ];
}

function checkFirstDraw(name: string, { job, picture, outputs }: Drawn): Result[] {
  const bare = (): Picture => runOnce(recompiledDraw(lavapipe(), withoutState(job)));
  return [
    ...outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    check(name, "no state: the first draw is the same", () => requireSamePicture(bare(), picture, 1)),
  ];
}

export const suite: Suite = { goal: 0.95, cases: chosenShaderTests, run };

/** gl-transitions and glmark2 through ACO, against what their original SPIR-V draws on lavapipe. */
import type { Job } from "../../../src/runtime/job/job.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { agreement, type Scene } from "../../corpus/scenes/scene.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, checkBareDumps, withoutState } from "../run/aco-builds.js";
import { requireMsl, requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";
import { recompiledDraw } from "../run/recompiled.js";

function run(name: string): Result[] {
  let scene: Scene;
  try {
    scene = sceneNamed(name);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, "a template that glslang cannot build", error.message)];
  }
  const wanted = runOnce(originalDraw(lavapipe(), describeDraw(scene)));
  if (agreement(wanted, scene.target) > 0.9) return [excluded(name, "the original draws next to nothing")];
  const outputs: Uint32Array[] = [];
  const draw = (job: Job): void => {
    const launch = recompiledDraw(lavapipe(), job);
    outputs.push(...launch.compiled.map(({ spirv }) => spirv));
    requireSamePicture(runOnce(launch), wanted);
  };
  const corpus = name.split("/")[0];
  return Object.entries(ACO_BUILDS).flatMap(([build, options]) => {
    const job = acoDrawJob(scene, options);
    return [
      check(name, `${corpus}: RDNA2, ${build}`, () => draw(job)),
      ...outputs.splice(0).map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
      ...checkBareDumps(name, job),
      check(name, "no state: draws the same", () => draw(withoutState(job))),
    ];
  });
}

export const suite: Suite = { goal: 0.95, cases: sceneNames, run };

/** gl-transitions and glmark2 through ACO, against what their original SPIR-V draws on lavapipe. */
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { agreement, type Scene } from "../../corpus/scenes/scene.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, checkBareDumps, checkDrawn, type Drawn, draw } from "../run/aco-builds.js";
import { requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";
import { FUSED } from "../run/recompiled.js";

const BUILDS = Object.entries(ACO_BUILDS).filter(([build]) => build.includes(process.env.BUILD ?? ""));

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
  const corpus = name.split("/")[0];
  return BUILDS.flatMap(([build, options], index) => {
    const job = acoDrawJob(scene, options);
    let drawn: Drawn | undefined;
    const results = [
      check(name, `${corpus}: ${build}`, () => {
        drawn = draw(job);
        requireSamePicture(drawn.picture, wanted);
      }),
    ];
    if (index === 0) {
      results.push(
        check(name, `${corpus}: ${build}, ${FUSED}`, () => requireSamePicture(draw(job, {}).picture, wanted)),
      );
    }
    return [...results, ...checkBareDumps(name, job), ...(drawn ? checkDrawn(name, drawn) : [])];
  });
}

export const suite: Suite = { goal: 0.95, ungraded: new RegExp(FUSED), cases: sceneNames, run };

/** gl-transitions and glmark2 through ACO, against what their original SPIR-V draws on lavapipe. */
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { sceneNames } from "../../corpus/scenes/catalogue.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, checkBareDumps, checkDrawn, type Drawn, draw } from "../run/aco-builds.js";
import { requireSamePicture } from "../run/compare.js";
import { FUSED } from "../run/recompiled.js";
import { referenceScene } from "../run/reference-scene.js";

const BUILDS = Object.entries(ACO_BUILDS).filter(([build]) => build.includes(process.env.BUILD ?? ""));

function run(name: string): Result[] {
  const reference = referenceScene(name);
  if ("outcome" in reference) return [reference];
  const { scene, wanted } = reference;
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

/** Random vertex and fragment shaders through both guests, against what their original SPIR-V draws on lavapipe. */
import type { Job } from "../../../src/jobs/job.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { randomScene, wholeQuads } from "../../corpus/scenes/random-scene.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, draw } from "../run/aco-builds.js";
import { requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";

const SEEDS = 105;

/** Each seed gets one of RADV's builds, and NAK's. */
function run(name: string): Result[] {
  const scene = randomScene(Number(name));
  const wanted = wholeQuads(runOnce(originalDraw(lavapipe(), describeDraw(scene))));
  const compare = (job: Job): void => requireSamePicture(wholeQuads(draw(job).picture), wanted);
  const builds = Object.entries(ACO_BUILDS);
  const [build, options] = builds[Number(name) % builds.length]!;
  return [
    check(name, build, () => compare(acoDrawJob(scene, options))),
    check(name, "Maxwell", () => compare(nakDrawJob(scene))),
  ];
}

export const suite: Suite = { goal: 1, cases: () => Array.from({ length: SEEDS }, (_, seed) => String(seed)), run };

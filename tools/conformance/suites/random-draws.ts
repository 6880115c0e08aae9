/** Random vertex and fragment shaders through both guests, against what their original SPIR-V draws on lavapipe. */
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { randomScene } from "../../corpus/scenes/random-scene.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { ACO_BUILDS, draw } from "../run/aco-builds.js";
import { requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";

const SEEDS = 140;

/** Each seed gets one of RADV's builds, and NAK's. */
function run(name: string): Result[] {
  const scene = randomScene(Number(name));
  const wanted = runOnce(originalDraw(lavapipe(), describeDraw(scene)));
  const builds = Object.entries(ACO_BUILDS);
  const [build, options] = builds[Number(name) % builds.length]!;
  return [
    check(name, build, () => requireSamePicture(draw(acoDrawJob(scene, options)).picture, wanted)),
    check(name, "Maxwell", () => requireSamePicture(draw(nakDrawJob(scene)).picture, wanted)),
  ];
}

export const suite: Suite = { goal: 1, cases: () => Array.from({ length: SEEDS }, (_, seed) => String(seed)), run };

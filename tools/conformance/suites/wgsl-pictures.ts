/** gl-transitions and glmark2 from all three front ends through WGSL and Dawn, against the original on lavapipe. */
import type { Job } from "../../../src/runtime/job/job.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { agreement, type Scene } from "../../corpus/scenes/scene.js";
import { type AsyncSuite, checkAsync, excluded, type Result } from "../harness/suite.js";
import { requireSamePicture } from "../run/compare.js";
import { drawOnDawn, spirvDrawJob } from "../run/dawn.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";

async function run(name: string): Promise<Result[]> {
  let scene: Scene;
  try {
    scene = sceneNamed(name);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, "a template that glslang cannot build", error.message)];
  }
  const original = describeDraw(scene);
  const wanted = runOnce(originalDraw(lavapipe(), original));
  if (agreement(wanted, scene.target) > 0.9) return [excluded(name, "the original draws next to nothing")];
  const jobs: Record<string, () => Job> = {
    "SPIR-V": () => spirvDrawJob(original),
    RDNA2: () => acoDrawJob(scene),
    Maxwell: () => nakDrawJob(scene),
  };
  const results: Result[] = [];
  for (const [source, job] of Object.entries(jobs)) {
    const variant = `${name.split("/")[0]} from ${source}`;
    results.push(await checkAsync(name, variant, async () => requireSamePicture(await drawOnDawn(job()), wanted)));
  }
  return results;
}

export const suite: AsyncSuite = { goal: 0.95, cases: sceneNames, run };

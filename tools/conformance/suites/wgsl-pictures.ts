/** gl-transitions and glmark2 from all three front ends through WGSL and Dawn, against the original on lavapipe. */
import type { Job } from "../../../src/jobs/job.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { sceneNames } from "../../corpus/scenes/catalogue.js";
import { type AsyncSuite, checkAsync, type Result } from "../harness/suite.js";
import { requireSamePicture } from "../run/compare.js";
import { drawOnDawn, spirvDrawJob } from "../run/dawn.js";
import { describeDraw } from "../run/original.js";
import { referenceScene } from "../run/reference-scene.js";

async function run(name: string): Promise<Result[]> {
  const reference = referenceScene(name);
  if ("outcome" in reference) return [reference];
  const { scene, wanted } = reference;
  const jobs: Record<string, () => Job> = {
    "SPIR-V": () => spirvDrawJob(describeDraw(scene)),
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

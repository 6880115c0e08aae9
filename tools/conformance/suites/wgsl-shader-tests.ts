/** piglit's vertex and fragment shader tests through WGSL: the first draw of each, on Dawn, against the original's. */
import type { Job } from "../../../src/runtime/job/job.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { digest } from "../../corpus/cache.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import type { Picture, Scene } from "../../corpus/scenes/scene.js";
import { type AsyncSuite, excluded, type Result } from "../harness/suite.js";
import { requireSamePicture } from "../run/compare.js";
import { checkOnWebGpu, drawOnDawn, spirvDrawJob } from "../run/dawn.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { describeDraw, originalDraw } from "../run/original.js";
import { chosenShaderTests, referenceProgram } from "../run/piglit-reference.js";

const GUESTS: [string, (scene: Scene) => Job][] = [
  ["RDNA2", acoDrawJob],
  ["Maxwell", nakDrawJob],
];

/** Each test goes through the SPIR-V front end, and through one of the guests, chosen by its name. */
async function run(name: string): Promise<Result[]> {
  const test = readShaderTest(name);
  const program = referenceProgram(test);
  if (Array.isArray(program)) return [excluded(name, ...program)];
  const [guest, guestJob] = GUESTS[Number.parseInt(digest([name]).slice(0, 4), 16) % GUESTS.length]!;
  const jobs = new Map<string, Job>();
  const results: Result[] = [];
  let wanted: Picture | undefined;
  replay(test, program, (scene) => {
    if (wanted !== undefined) return scene.target;
    // The script goes on to change the uniforms that the jobs hold.
    jobs.set("SPIR-V", structuredClone(spirvDrawJob(describeDraw(scene))));
    try {
      jobs.set(guest, structuredClone(guestJob(scene)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.push(excluded(name, `Mesa cannot build it for ${guest}`));
    }
    wanted = runOnce(originalDraw(lavapipe(), describeDraw(scene)));
    return { ...wanted, pixels: wanted.pixels.slice() };
  });
  for (const [source, job] of jobs) {
    results.push(
      await checkOnWebGpu(name, `from ${source}`, async () => requireSamePicture(await drawOnDawn(job), wanted!)),
    );
  }
  return results;
}

export const suite: AsyncSuite = { goal: 0.95, cases: chosenShaderTests, run };

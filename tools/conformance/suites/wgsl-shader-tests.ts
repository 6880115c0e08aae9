/** piglit's vertex and fragment shader tests through WGSL: the first draw of each, on Dawn, against the original's. */
import type { Job } from "../../../src/jobs/job.js";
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
import { describeDraw, type OriginalDraw, originalDraw } from "../run/original.js";
import { chosenShaderTests, referenceProgram } from "../run/piglit-reference.js";

const STRIDE = 3;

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
  let original: OriginalDraw | undefined;
  replay(test, program, (scene) => {
    if (original !== undefined) return scene.target;
    // The script goes on to change the uniforms that the jobs hold.
    original = structuredClone(describeDraw(scene));
    jobs.set("SPIR-V", spirvDrawJob(original));
    try {
      jobs.set(guest, structuredClone(guestJob(scene)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.push(excluded(name, `Mesa cannot build it for ${guest}`));
    }
    return scene.target;
  });
  let wanted: Picture | undefined;
  for (const [source, job] of jobs) {
    const compare = async (): Promise<void> => {
      const found = await drawOnDawn(job);
      wanted ??= runOnce(originalDraw(lavapipe(), original!));
      requireSamePicture(found, wanted);
    };
    results.push(await checkOnWebGpu(name, `from ${source}`, compare));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 0.95,
  cases: () => chosenShaderTests().filter((_, index) => index % STRIDE === 0),
  run,
};

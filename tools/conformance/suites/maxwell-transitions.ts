/** gl-transitions through NAK, against what its original SPIR-V draws on lavapipe. */

import { HEADER_BYTES } from "../../../src/guests/maxwell/header.js";
import type { Job } from "../../../src/jobs/job.js";
import type { JobOptions } from "../../../src/runtime/job/run.js";
import { nakDrawJob } from "../../corpus/nak/bind.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { requireMsl, requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { Families } from "../run/maxwell-families.js";
import { describeDraw, originalDraw } from "../run/original.js";
import { FUSED, HOST_ROUNDING, recompiledDraw } from "../run/recompiled.js";

/** As yuzu dumps them: no header, and here no stage either. */
function headless(job: Job): Job {
  const shaders = job.shaders.map((shader) => ({
    ...shader,
    code: shader.code.subarray(HEADER_BYTES),
    state: { isa: "maxwell" as const },
  }));
  return { ...job, shaders };
}

function run(name: string): Result[] {
  const scene = sceneNamed(name);
  const wanted = runOnce(originalDraw(lavapipe(), describeDraw(scene)));
  const outputs: Uint32Array[] = [];
  const draw = (job: Job, options?: JobOptions): void => {
    const launch = recompiledDraw(lavapipe(), job, options);
    outputs.push(...launch.compiled.map(({ spirv }) => spirv));
    requireSamePicture(runOnce(launch), wanted);
  };
  const job = nakDrawJob(scene);
  const families = new Families();
  families.add(job);
  return [
    { ...check(name, "draws the same", () => draw(job, HOST_ROUNDING)), instructions: families.list },
    ...outputs.splice(0).map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv))),
    check(name, "draws the same without headers", () => draw(headless(job), HOST_ROUNDING)),
    check(name, `draws the same, ${FUSED}`, () => draw(job)),
  ];
}

export const suite: Suite = {
  goal: 0.95,
  ungraded: new RegExp(FUSED),
  cases: () => sceneNames().filter((name) => name.startsWith("gl-transitions/")),
  run,
};

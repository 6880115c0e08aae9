import { unsupported } from "../../../src/support/errors.js";
import { encodeDispatch, encodeDraw, type Stage, type Work } from "./passes.js";
import { Staging } from "./staging.js";

/** Runs work whose buffers and images lie on the CPU, and updates those. */
export async function play(gpu: GPUDevice, work: Work, shaders: Stage[]): Promise<void> {
  const staging = new Staging(gpu);
  gpu.pushErrorScope("validation");
  let refusal: Promise<GPUError | null>;
  try {
    if ("groups" in work) encodeDispatch(staging, work, shaders[0]!);
    else encodeDraw(staging, work, shaders);
    staging.submit();
  } finally {
    refusal = gpu.popErrorScope();
  }
  try {
    const error = await refusal;
    if (error !== null) throw unsupported(`WebGPU refuses the job: ${error.message}`);
    await staging.readBack();
  } finally {
    staging.destroy();
  }
}

/**
 * Runs a job on WebGPU. Jobs are bound through a synchronous `Device`, and WebGPU answers only later, so the device here
 * keeps its memory on the CPU and notes the work down. That is then played on the GPU, and the results copied back.
 */
import type { compileLoaded } from "../../../src/api/compile.js";
import { compileLoadedToWgsl, type WgslOptions, type WgslResult } from "../../../src/api/compile-wgsl.js";
import { compileStage } from "../../../src/driver/index.js";
import type { MachineState } from "../../../src/guests/index.js";
import { WEBGPU_HOST } from "../../../src/host/options.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { JobCompileOptions } from "../../../src/runtime/job/compile-stages.js";
import { prepareJob } from "../../../src/runtime/job/run.js";
import { unsupported } from "../../../src/support/errors.js";
import { WGSL_TARGET } from "../../../src/targets/wgsl/index.js";
import { profileOf } from "./device.js";
import { NotingDevice } from "./noting-device.js";
import { encodeDispatch, encodeDraw, type Stage, type Work } from "./passes.js";
import { Staging } from "./staging.js";

export interface WebGpuResult {
  contents: Map<JobData, Uint8Array>;
  shaders: WgslResult[];
}

export async function runOnWebGpu(gpu: GPUDevice, job: Job, options: JobCompileOptions = {}): Promise<WebGpuResult> {
  const translations: ((varyings: WgslOptions["varyings"]) => WgslResult)[] = [];
  const compile: typeof compileLoaded = (shader, stageOptions) => {
    const options = { ...stageOptions, host: { ...stageOptions?.host, pushConstants: WEBGPU_HOST.pushConstants } };
    const { output, stats, compilation } = compileStage({ shader, options }, WGSL_TARGET);
    const { assumptions, module, state } = compilation;
    // A vertex shader is printed again, once it is known how the fragment shader declares its inputs.
    translations.push((varyings) =>
      varyings ? compileLoadedToWgsl(shader, { ...options, varyings }) : { ...output, stats, assumptions },
    );
    const noSpirv = { spirv: new Uint32Array(), stats: { ...stats, words: 0 } };
    return { ...noSpirv, reflection: output.reflection, assumptions, module, state: state as MachineState };
  };
  const device = new NotingDevice(profileOf(gpu));
  const stated = options.host?.profile;
  const host = {
    ...options.host,
    profile: { ...stated, features: { ...device.profile.features, ...stated?.features } },
    pointers: "arena",
    // WebGPU's Y points up, like that of a Vulkan viewport with a negative height.
    flipY: job.draw !== undefined && (job.draw.viewport?.[3] ?? 1) > 0,
    depthRange: job.draw?.depthMinusOneToOne ? "minus-one-to-one" : "zero-to-one",
  } as const;
  const prepared = prepareJob(job, device, { ...options, host }, compile);
  const shaders: WgslResult[] = [];
  for (const translate of translations.toReversed()) shaders.unshift(translate(shaders[0]?.varyings));
  await play(gpu, device.work!, shaders);
  return { contents: prepared.read(), shaders };
}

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

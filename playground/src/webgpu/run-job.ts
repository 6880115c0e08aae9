/**
 * Runs a job on WebGPU. Jobs are bound through a synchronous `Device`, and WebGPU answers only later, so the device here
 * keeps its memory on the CPU and notes the work down. That is then played on the GPU, and the results copied back.
 */

import type { WgslOptions, WgslResult } from "../../../src/api/compile-wgsl.js";
import { compileStages } from "../../../src/driver/index.js";
import { WEBGPU_HOST } from "../../../src/host/options.js";
import type { Module } from "../../../src/ir/module.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { JobCompileOptions, JobCompiler } from "../../../src/runtime/job/compile-stages.js";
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
  let shaders = new Map<Module | undefined, WgslResult>();
  const compile: JobCompiler = (sources, joining) => {
    const translate = (varyings?: WgslOptions["varyings"]) => {
      const fitted = sources.map(({ options, ...source }) => {
        const host = { ...options.host, pushConstants: WEBGPU_HOST.pushConstants };
        return { ...source, options: { ...options, host, varyings } };
      });
      return compileStages(fitted, WGSL_TARGET, joining);
    };
    let stages = translate();
    // A vertex shader that is not linked must be told how the fragment shader declares its inputs.
    if (stages.length > 1 && !stages[0]!.compilation.isLinked) stages = translate(stages.at(-1)!.output.varyings);
    shaders = new Map(
      stages.map(({ output, stats, compilation: { assumptions, module } }) => [
        module,
        { ...output, stats, assumptions },
      ]),
    );
    return stages.map((stage) => ({ ...stage, output: { ...stage.output, spirv: new Uint32Array() } }));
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
  for (const work of device.works) {
    const stages = ("groups" in work ? [work.shader] : work.shaders).map(({ module }) => shaders.get(module)!);
    await play(gpu, work, stages);
  }
  return { contents: prepared.read(), shaders: [...shaders.values()] };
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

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
import { WGSL_TARGET } from "../../../src/targets/wgsl/index.js";
import { profileOf } from "./device.js";
import { NotingDevice } from "./noting-device.js";
import { play } from "./play.js";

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

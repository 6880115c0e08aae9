/** Dawn, Chromium's WebGPU, on lavapipe: the judge of our WGSL. */

import { create, globals } from "webgpu";
import { openWebGpu } from "../../../playground/src/webgpu/device.js";
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { JobCompileOptions } from "../../../src/runtime/job/compile-stages.js";
import type { ComputeInputs } from "../../corpus/aco/bind.js";
import { bytesOf } from "../../corpus/bytes.js";
import { useLavapipe } from "../../corpus/lavapipe.js";
import { ATTRIBUTE_BYTES, type Picture } from "../../corpus/scenes/scene.js";
import { Mismatch } from "../harness/suite.js";
import type { Buffers } from "./launch.js";
import type { OriginalDraw } from "./original.js";
import { pictureOf } from "./recompiled.js";

/** The instance is kept, since Dawn frees it with its wrapper even while a device lives. */
let opened: { instance: GPU; device: Promise<GPUDevice | undefined> } | undefined;

/** Opened once in a process. */
export async function dawn(): Promise<GPUDevice> {
  if (opened === undefined) {
    useLavapipe();
    Object.assign(globalThis, globals);
    const instance = create(["backend=vulkan"]);
    opened = { instance, device: openWebGpu(instance) };
  }
  const device = await opened.device;
  if (device === undefined) throw new Error("Dawn finds no adapter.");
  return device;
}

export async function requireAcceptedWgsl(code: string): Promise<void> {
  const device = await dawn();
  device.pushErrorScope("validation");
  device.createShaderModule({ code });
  const error = await device.popErrorScope();
  if (error !== null) throw new Mismatch("Dawn rejects the WGSL", error.message);
}

/** As `originalDispatch` runs it, but through WGSL. */
export async function spirvOnDawn(
  spirv: Uint32Array,
  inputs: ComputeInputs,
  options?: JobCompileOptions,
): Promise<Buffers> {
  const { job, buffers } = spirvDispatchJob(spirv, inputs);
  const { contents } = await runOnWebGpu(await dawn(), job, options);
  return Object.fromEntries(Object.entries(buffers).map(([binding, buffer]) => [binding, contents.get(buffer)!]));
}

export async function drawOnDawn(job: Job, options?: JobCompileOptions): Promise<Picture> {
  const { contents } = await runOnWebGpu(await dawn(), job, options);
  return pictureOf(job, (data) => contents.get(data)!);
}

/** The job that dispatches a compute shader's own SPIR-V, and its buffers by binding. */
export function spirvDispatchJob(
  spirv: Uint32Array,
  inputs: ComputeInputs,
): { job: Job; buffers: Record<number, JobData> } {
  const buffers = Object.entries(inputs.buffers).map(
    ([binding, data]) => [Number(binding), { bytes: bytesOf(data) }] as const,
  );
  const job: Job = {
    shaders: [{ code: bytesOf(spirv) }],
    groups: inputs.groups,
    bindings: buffers.map(([binding, storageBuffer]) => ({ binding, descriptors: [{ storageBuffer }] })),
    pushConstants: inputs.pushConstants && bytesOf(inputs.pushConstants),
  };
  return { job, buffers: Object.fromEntries(buffers) };
}

/** The job that draws a scene with its own SPIR-V. */
export function spirvDrawJob({ program, bindings, attributes, draw, target }: OriginalDraw): Job {
  return {
    shaders: [program.vertex, program.fragment].map((spirv) => ({ code: bytesOf(spirv) })),
    bindings: bindings.map(({ set, binding, elements }) => ({
      set,
      binding,
      descriptors: elements.map((element) => {
        if ("sampler" in element)
          return { image: { ...element.description, bytes: element.texels }, sampler: element.sampler };
        return element.kind === "uniform-buffer" ? { uniformBuffer: element } : { storageBuffer: element };
      }),
    })),
    draw: { ...draw, attributes: attributes.map((each) => ({ ...each, stride: ATTRIBUTE_BYTES })), targets: [target] },
  };
}

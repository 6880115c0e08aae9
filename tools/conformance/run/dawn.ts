/** Dawn, Chromium's WebGPU, on lavapipe: the judge of our WGSL. */

import { create, globals } from "webgpu";
import { openWebGpu } from "../../../playground/src/webgpu/device.js";
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import type { Job } from "../../../src/jobs/job.js";
import type { JobCompileOptions } from "../../../src/runtime/job/compile-stages.js";
import { useLavapipe } from "../../corpus/lavapipe.js";
import { Mismatch } from "../harness/suite.js";
import type { Contents } from "./launch.js";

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

export async function runOnDawn(job: Job, options?: JobCompileOptions): Promise<Contents> {
  const { contents } = await runOnWebGpu(await dawn(), job, options);
  return (data) => contents.get(data)!;
}

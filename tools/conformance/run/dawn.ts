/** Dawn, Chromium's WebGPU, on lavapipe: the judge of our WGSL. */
import { create, globals } from "webgpu";
import { openWebGpu } from "../../../playground/src/webgpu/device.js";
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import type { Job } from "../../../src/jobs/job.js";
import type { JobCompileOptions } from "../../../src/runtime/job/compile-stages.js";
import type { ComputeInputs, GuestDispatch } from "../../corpus/aco/bind.js";
import { bytesOf, floatsOf } from "../../corpus/bytes.js";
import { useLavapipe } from "../../corpus/lavapipe.js";
import { ATTRIBUTE_BYTES, type Picture } from "../../corpus/scenes/scene.js";
import { checkAsync, excluded, Mismatch, type Result } from "../harness/suite.js";
import type { Buffers } from "./launch.js";
import type { OriginalDraw } from "./original.js";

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

/** A shader that needs something which WebGPU lacks is listed with that, and not counted. */
export async function checkOnWebGpu(name: string, variant: string, body: () => Promise<void>): Promise<Result> {
  const result = await checkAsync(name, variant, body);
  const lack = /^exit 3: (?:WebGPU has no|the host has no|.*which needs(?= bindless)) (.*)/.exec(
    result.cause ?? "",
  )?.[1];
  return lack === undefined ? result : excluded(name, `WebGPU has no ${lack}`, variant);
}

/** As `originalDispatch` runs it, but through WGSL. */
export async function spirvOnDawn(
  spirv: Uint32Array,
  inputs: ComputeInputs,
  options?: JobCompileOptions,
): Promise<Buffers> {
  const buffers = Object.entries(inputs.buffers).map(([binding, data]) => [binding, { bytes: bytesOf(data) }] as const);
  const job: Job = {
    shaders: [{ code: bytesOf(spirv) }],
    groups: inputs.groups,
    bindings: buffers.map(([binding, storageBuffer]) => ({
      binding: Number(binding),
      descriptors: [{ storageBuffer }],
    })),
    pushConstants: inputs.pushConstants && bytesOf(inputs.pushConstants),
  };
  const { contents } = await runOnWebGpu(await dawn(), job, options);
  return Object.fromEntries(buffers.map(([binding, buffer]) => [binding, contents.get(buffer)!]));
}

export async function guestOnDawn(guest: GuestDispatch, options?: JobCompileOptions): Promise<Buffers> {
  const { code, state, addresses, ...rest } = guest;
  const { contents } = await runOnWebGpu(await dawn(), { ...rest, shaders: [{ code, state }] }, options);
  const at = (address: number): Uint8Array => contents.get(guest.memory.find((region) => region.address === address)!)!;
  return Object.fromEntries(Object.entries(addresses).map(([binding, address]) => [binding, at(address)]));
}

export async function drawOnDawn(job: Job, options?: JobCompileOptions): Promise<Picture> {
  const { contents } = await runOnWebGpu(await dawn(), job, options);
  const target = job.draw!.targets[0]!;
  return { width: target.size[0], height: target.size[1], pixels: floatsOf(contents.get(target)!) };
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

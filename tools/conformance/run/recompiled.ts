/** Runs guest code through wavelift, in the same shapes as original.ts runs the source. */
import type { CompileResult } from "../../../src/api/options.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { Device } from "../../../src/runtime/device.js";
import { type JobOptions, prepareJob } from "../../../src/runtime/job/run.js";
import type { GuestDispatch } from "../../corpus/aco/bind.js";
import { floatsOf } from "../../corpus/bytes.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import { type Buffers, type Launch, TIME_LIMIT_MS } from "./launch.js";

export interface Recompiled<Output> extends Launch<Output> {
  compiled: CompileResult[];
}

/**
 * Guest compilers fuse multiplications into additions, and lavapipe rounds `Fma` twice. This leaves the guest's fused
 * operations to `Fma`, as `compile` does by default. A job, which knows its device, would fuse them in software, and
 * noise functions magnify that last bit.
 */
export const HOST_ROUNDING: JobOptions = { host: { profile: { features: { fusedFma: true } } } };

/** The final contents of one of the job's own objects. */
export type Contents = (data: JobData) => Uint8Array;

export function recompiledJob(device: Device, job: Job, options: JobOptions = {}): Recompiled<Contents> {
  const { shaders, creationMs, run, read, destroy } = prepareJob(job, device, {
    timeLimitMs: TIME_LIMIT_MS,
    ...options,
  });
  const contents = (): Contents => {
    const all = read();
    return (data) => all.get(data)!;
  };
  return { compiled: shaders, creationMs, run, read: contents, destroy };
}

export function dispatchJob({ code, state, addresses, ...rest }: GuestDispatch): Job {
  return { ...rest, shaders: [{ code, state }] };
}

export function recompiledDispatch(device: Device, guest: GuestDispatch, options?: JobOptions): Recompiled<Buffers> {
  const launch = recompiledJob(device, dispatchJob(guest), options);
  const read = (): Buffers => {
    const contents = launch.read();
    const at = (address: number): Uint8Array => contents(guest.memory.find((region) => region.address === address)!);
    return Object.fromEntries(Object.entries(guest.addresses).map(([binding, address]) => [binding, at(address)]));
  };
  return { ...launch, read };
}

export function pictureOf(job: Job, contents: Contents): Picture {
  const target = job.draw!.targets[0]!;
  return { width: target.size[0], height: target.size[1], pixels: floatsOf(contents(target)) };
}

export function recompiledDraw(device: Device, job: Job, options?: JobOptions): Recompiled<Picture> {
  const launch = recompiledJob(device, job, options);
  return { ...launch, read: () => pictureOf(job, launch.read()) };
}

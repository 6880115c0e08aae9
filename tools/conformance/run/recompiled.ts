/** Runs guest code through wavelift, in the same shapes as original.ts runs the source. */

import type { CompileResult } from "../../../src/api/options.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { Device } from "../../../src/runtime/device.js";
import type { JobCompiler } from "../../../src/runtime/job/compile-stages.js";
import { type JobOptions, prepareJob } from "../../../src/runtime/job/run.js";
import type { GuestDispatch } from "../../corpus/aco/bind.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import { type Buffers, buffersOf, type Contents, type Launch, pictureOf, reading, TIME_LIMIT_MS } from "./launch.js";

export interface Recompiled<Output> extends Launch<Output> {
  compiled: CompileResult[];
}

/**
 * Guest compilers fuse multiplications into additions, and lavapipe rounds `Fma` twice. This leaves the guest's fused
 * operations to `Fma`, as `compile` does by default. A job, which knows its device, would fuse them in software, and
 * noise functions magnify that last bit. Likewise it leaves denormals to lavapipe, which keeps those of the source.
 */
export const HOST_ROUNDING: JobOptions = {
  host: { profile: { features: { fusedFma: true, flushesDenormals: true } } },
};

export function recompiledJob(
  device: Device,
  job: Job,
  options: JobOptions = {},
  compile?: JobCompiler,
): Recompiled<Contents> {
  const { shaders, creationMs, run, read, destroy } = prepareJob(
    job,
    device,
    {
      timeLimitMs: TIME_LIMIT_MS,
      ...options,
    },
    compile,
  );
  const contents = (): Contents => {
    const all = read();
    return (data) => all.get(data)!;
  };
  return { compiled: shaders, creationMs, run, read: contents, destroy };
}

export function dispatchJob({ code, state, addresses, ...rest }: GuestDispatch): Job {
  return { ...rest, shaders: [{ code, state }] };
}

/** Where each of the inputs' buffers lies, by binding. */
export function regionsOf({ memory, addresses }: GuestDispatch): Record<number, JobData> {
  const at = (address: number): JobData => memory.find((region) => region.address === address)!;
  return Object.fromEntries(Object.entries(addresses).map(([binding, address]) => [binding, at(address)]));
}

export function recompiledDispatch(device: Device, guest: GuestDispatch, options?: JobOptions): Recompiled<Buffers> {
  const buffers = regionsOf(guest);
  return reading(recompiledJob(device, dispatchJob(guest), options), (contents) => buffersOf(buffers, contents));
}

export function recompiledDraw(device: Device, job: Job, options?: JobOptions): Recompiled<Picture> {
  return reading(recompiledJob(device, job, options), (contents) => pictureOf(job, contents));
}

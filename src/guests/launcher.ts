/** What a guest does as the stand-in for its driver when a job runs. */
import type { GuestMemory, Region } from "../formats/memory.js";
import type { ResolvedImage, ResolvedSampler } from "../host/resolve.js";
import type { ImageView, SamplerDescription } from "../jobs/descriptions.js";
import type { Job, JobData, JobImage } from "../jobs/job.js";
import type { ShaderEntry } from "./guest.js";

export interface Launcher<State> {
  /** Completes the state of each of this guest's shaders from the job, before they are compiled. */
  launch(job: Job, shaders: readonly LaunchedShader<State>[]): Launch;
  /** What a job's `args` must give. Undefined where the entry takes none. */
  parameters?(entry: ShaderEntry<State>): Parameter[] | undefined;
}

export interface LaunchedShader<State> {
  code: Uint8Array;
  entry: ShaderEntry<State>;
  /** Its place among all the job's shaders. */
  index: number;
}

export interface Parameter {
  /** Undefined for one that no job can give. */
  kind: "buffer" | "value" | "local" | "image" | "sampler" | undefined;
  size: number;
  /** The source's type, such as `float4*`. */
  typeName?: string;
}

/** What one job's shaders of one guest share. */
export interface Launch {
  /** What it adds to guest memory: code, argument blocks, tables. */
  regions?: readonly Region[];
  /** The region of each buffer argument. Present where the job's `args` were taken. */
  buffers?: ReadonlyMap<JobData, Region>;
  /** What each element of a binding stands for. One that is undefined reads as zeros. */
  images?(binding: ResolvedImage, memory: GuestMemory): (FoundImage | undefined)[];
  /** Likewise. One that is undefined is the default sampler. */
  samplers?(binding: ResolvedSampler): (SamplerDescription | undefined)[];
}

export interface FoundImage {
  /** The same object each time that the same image is found. */
  image: JobImage;
  /** The levels, layers and swizzle that its descriptor shows. By default all of it. */
  part?: ImageView;
  /** Where its texels were read from guest memory, and go back to once written. */
  address?: number;
}

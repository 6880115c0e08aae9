/** A job as it runs: one dispatch or draw, with the bytes of all that it reads. */

import type { Region } from "../formats/memory.js";
import type { Folder } from "../guests/guest.js";
import type { MachineState } from "../guests/index.js";
import type { Size3 } from "../guests/state.js";
import type { DrawInputs } from "../host/origins.js";
import type { ImageShape } from "../host/reflection.js";
import type { FixedFunctions } from "../link/state.js";
import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import type { Blend, DrawState, ImageDescription, ImageDimension, SamplerDescription } from "./descriptions.js";

/** Anything whose final contents can be asked for: a region, an argument, a buffer or an image. */
export interface JobData {
  /** What it holds at the start. An image without bytes starts as zeros. */
  bytes?: Uint8Array;
}

export interface JobBuffer extends JobData {
  bytes: Uint8Array;
}

/** Texels are tightly packed: level by level, and within a level by layer, slice and row. */
export interface JobImage extends JobData, Omit<ImageDescription, "dimension"> {
  /** `buffer` is a texel buffer of `size[0]` texels. */
  dimension: ImageDimension | "buffer";
  /** It has this many times the width and height that the guest's code takes it to have. */
  scale?: number;
}

export interface JobShader {
  /** Any file that `compile` takes. */
  code: Uint8Array;
  /** Its file's name, for messages and for what emulators put in it. */
  name?: string;
  /** The `.header` file that goes with a `.code` file, or the control section of NVN code. */
  ps5Header?: Uint8Array;
  /** @internal */
  folder?: Folder;
  entry?: string;
  state?: MachineState;
  /** This stage's constant banks, in front of the job's. */
  constantBuffers?: ReadonlyMap<number, Uint8Array>;
}

/** An argument of a kernel. Bytes without a `kind` are what the parameter takes. */
export type JobArgument =
  | (JobBuffer & { kind?: "buffer" | "value" })
  | { localBytes: number }
  | { image: JobImage }
  | { sampler: SamplerDescription };

/** An image that guest code finds through a descriptor or a handle. */
export interface GuestImage extends JobImage {
  /** The address in its descriptor. An image that is not listed is read from `memory`. */
  address?: number;
  /** The slot that its handle names. */
  slot?: number;
}

export interface GuestSampler extends SamplerDescription {
  /** The slot that its handle names. */
  slot: number;
}

/** A descriptor of a SPIR-V shader. An image of the dimension `buffer` makes a texel buffer. */
export type JobDescriptor =
  | { storageBuffer: JobBuffer }
  | { uniformBuffer: JobBuffer }
  | { storageImage: JobImage }
  | { image: JobImage; sampler?: SamplerDescription }
  | { sampler: SamplerDescription };

export interface JobBinding {
  set?: number;
  binding: number;
  /** One, or the elements of an array. */
  descriptors: readonly JobDescriptor[];
}

/** An input of a vertex shader that does not fetch its own from `memory`. */
export interface JobAttribute {
  location: number;
  format: string;
  bytes: Uint8Array;
  offset?: number;
  /** By default the format's size. */
  stride?: number;
  perInstance?: boolean;
}

export interface JobTarget extends JobImage {
  /** Red, green, blue and alpha, or the depth alone. */
  clear?: readonly number[];
  blend?: Blend;
  /** Some of `rgba`. */
  writeMask?: string;
}

export interface JobDraw extends Omit<DrawState, "topology">, FixedFunctions {
  alphaReference?: number;
  /** Four coefficients for each plane that clips. */
  clipPlanes?: readonly (readonly number[] | null)[];
  /** The buffers of transform feedback. */
  feedback?: readonly JobBuffer[];
  /** Twelve words: each buffer's offset, and for each stream the primitives that were written and all that were made. */
  feedbackCounters?: JobBuffer;
  attributes?: readonly JobAttribute[];
  indices?: { bytes: Uint8Array; bits: 16 | 32 };
  /** Colour targets by location. */
  targets: readonly JobTarget[];
  depth?: JobTarget;
}

export interface Job {
  /** One compute shader, or the stages of a draw. Guests and SPIR-V may be mixed. */
  shaders: readonly JobShader[];
  /** Workgroups along each axis. */
  groups?: Size3;
  /** Invocations along each axis, instead of `groups`. Those beyond it in the last group run nothing. */
  threads?: Size3;
  workgroupSize?: Size3;
  /** For kernels: what OpenCL adds to global ids. */
  globalOffset?: Size3;
  /** For kernels: OpenCL's `get_work_dim`. By default, the last axis that is longer than 1. */
  dimensions?: number;
  draw?: JobDraw;
  /** The guest's address space. */
  memory?: readonly Region[];
  constantBuffers?: ReadonlyMap<number, Uint8Array>;
  images?: readonly GuestImage[];
  samplers?: readonly GuestSampler[];
  /** The words of every descriptor that a shader may compute at run time. */
  resident?: DrawInputs["resident"];
  /** For a kernel. */
  args?: readonly JobArgument[];
  /** For SPIR-V shaders. */
  bindings?: readonly JobBinding[];
  pushConstants?: Uint8Array;
}

/** A texel buffer is laid out as a 1d image is. */
export function descriptionOf(image: JobImage): ImageDescription {
  return { ...image, dimension: image.dimension === "buffer" ? "1d" : image.dimension };
}

/** Whether Vulkan can see the image in a shader's shape. */
export function fitsShape({ dimension, samples = 1 }: JobImage, shape: ImageShape): boolean {
  const [has, wants] = [dimension.split("-")[0], shape.split("-")[0]];
  return (has === wants || (has === "cube" && wants === "2d")) && samples > 1 === shape.includes("-ms");
}

export function checkJobBytes(total: number): void {
  if (total <= LIMITS.jobBytes) return;
  throw pastLimit(`the job asks for ${Math.ceil(total / 2 ** 20)} MiB, and the limit is ${LIMITS.jobBytes >> 20}`, {
    advice: "Keep only the memory that the shader touches.",
  });
}

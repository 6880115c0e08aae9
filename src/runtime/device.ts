/**
 * What jobs need of whatever executes a shader: a small, synchronous slice of Vulkan.
 * A Vulkan driver runs the SPIR-V; the interpreter runs the lowered IR, with the same bindings.
 */

import type { Size3, Stage } from "../guests/state.js";
import type { HostProfile } from "../host/options.js";
import type { Needs } from "../host/reflection.js";
import type { Module } from "../ir/module.js";
import type { Blend, DrawState, ImageDescription, ImageView, SamplerDescription } from "../jobs/descriptions.js";
import { pastLimit } from "../support/errors.js";

/** Something that holds memory or driver objects until it is destroyed. */
export interface Destroyable {
  destroy(): void;
}

export interface DeviceBuffer extends Destroyable {
  readonly size: number;
  /** Its buffer device address, or 0 on a device that has none. */
  readonly address: bigint;
  write(bytes: Uint8Array, offset?: number): void;
  /** A copy of the whole contents. */
  read(): Uint8Array;
}

/** Texels are tightly packed: level by level, and within a level by layer, slice, row. */
export interface DeviceImage extends Destroyable {
  readonly description: ImageDescription;
  write(texels: Uint8Array): void;
  read(): Uint8Array;
}

export interface BufferRange {
  buffer: DeviceBuffer;
  offset?: number;
  /** By default, up to the buffer's end. 0 makes a null descriptor. */
  size?: number;
}

export type Descriptor =
  | ({ kind: "storage-buffer" | "uniform-buffer" } & BufferRange)
  | ({ kind: "uniform-texel-buffer" | "storage-texel-buffer"; format: string } & BufferRange)
  | { kind: "sampled-image" | "storage-image"; image: DeviceImage; view?: ImageView }
  | { kind: "combined-image-sampler"; image: DeviceImage; view?: ImageView; sampler: SamplerDescription }
  | { kind: "sampler"; sampler: SamplerDescription }
  /** Only on Vulkan. */
  | { kind: "acceleration-structure"; handle: bigint };

/** One binding: a descriptor, or an array of descriptors of one kind. */
export interface Binding {
  set: number;
  binding: number;
  descriptors: readonly Descriptor[];
}

export interface DeviceShader {
  stage: Stage;
  spirv: Uint32Array;
  /** The entry point's name, `main` by default. */
  entry?: string;
  /** The lowered IR module that `spirv` was emitted from, for the interpreter. */
  module?: Module;
  /** Pins the subgroup size; in compute, also asks for full subgroups. */
  subgroupSize?: number;
  /** A compute shader that asks for none. */
  partialSubgroups?: boolean;
  /** 32-bit specialization constants by their SpecId. */
  specialization?: ReadonlyMap<number, number>;
}

/** What dispatches and draws share. The pipeline's layout follows from it. */
export interface Resources {
  bindings: readonly Binding[];
  pushConstants?: Uint8Array;
}

export interface Dispatch extends Resources {
  shader: DeviceShader;
  groups: Size3;
}

export interface VertexAttribute {
  location: number;
  /** A VkFormat's name without its prefix. */
  format: string;
  buffer: DeviceBuffer;
  offset: number;
  stride: number;
  perInstance?: boolean;
}

export interface RenderTarget {
  image: DeviceImage;
  /** Red, green, blue and alpha, or the depth alone. Without it the image keeps what it holds. */
  clear?: readonly number[];
  blend?: Blend;
  /** Some of `rgba`. Vulkan fills those that no shader writes with undefined values. */
  writeMask?: string;
  /** The one layer that is drawn to. */
  layer?: number;
}

export interface Draw extends Resources, DrawState {
  shaders: readonly DeviceShader[];
  attributes?: readonly VertexAttribute[];
  indices?: { buffer: DeviceBuffer; bits: 16 | 32 };
  /** Colour targets by location, all of one size. With no target at all, the viewport gives the size. */
  colors: readonly RenderTarget[];
  depth?: RenderTarget;
  /** `counters` are laid out as docs/pipelines.md says. */
  feedback?: { buffers: readonly DeviceBuffer[]; counters: DeviceBuffer };
}

/** A dispatch or draw with its pipeline built and its resources bound. It can be run many times. */
export interface Prepared extends Destroyable {
  /** Milliseconds that creating the pipeline took. */
  readonly creationMs: number;
  /** Executes it and waits. Returns the device's time in milliseconds; past the time limit, throws. */
  run(timeLimitMs?: number): number;
}

/** Destroying a device destroys whatever it made that is still alive. */
export interface Device extends Destroyable {
  readonly name: string;
  /** What to compile for. */
  readonly profile: HostProfile;
  /** The most workgroups along each axis of one dispatch, where there is a limit. */
  readonly maxGroups?: Size3;
  /** The device on which to make everything for shaders with these needs, where that is not this one. It is not to be destroyed. */
  fittedTo?(needs: Needs): Device;
  /** A buffer that holds `contents`, or that many zero bytes. */
  createBuffer(contents: Uint8Array | number): DeviceBuffer;
  /** An image that holds `texels`, or zeros. */
  createImage(description: ImageDescription, texels?: Uint8Array): DeviceImage;
  prepareDispatch(dispatch: Dispatch): Prepared;
  prepareDraw(draw: Draw): Prepared;
}

/** The shared memory of a device that keeps it on the heap: more than any guest has. */
export const SOFTWARE_SHARED_BYTES = 1 << 20;

export function pastTimeLimit(milliseconds: number): Error {
  return pastLimit(`the shader was still running after ${milliseconds / 1000} s`, {
    advice: "If it is slow and not endless, raise --time-limit.",
  });
}

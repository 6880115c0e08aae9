/**
 * What jobs need of whatever executes a shader: a small, synchronous slice of Vulkan.
 * A Vulkan driver runs the SPIR-V; the interpreter runs the lowered IR, with the same bindings.
 */

import type { Size3, Stage } from "../guests/state.js";
import type { HostProfile } from "../host/options.js";
import type { Module } from "../ir/module.js";
import { pastLimit } from "../support/errors.js";

/** Something that holds memory or driver objects until it is destroyed. */
export interface Destroyable {
  destroy(): void;
}

export interface DeviceBuffer extends Destroyable {
  readonly size: number;
  /** Its buffer device address. */
  readonly address: bigint;
  write(bytes: Uint8Array, offset?: number): void;
  /** A copy of the whole contents. */
  read(): Uint8Array;
}

export const DIMENSIONS = ["1d", "2d", "3d", "cube", "1d-array", "2d-array", "cube-array"] as const;
export type ImageDimension = (typeof DIMENSIONS)[number];

export interface ImageDescription {
  dimension: ImageDimension;
  /** A VkFormat's name without its prefix: `R8G8B8A8_UNORM`, `D32_SFLOAT`. */
  format: string;
  /** Width, height and depth of level 0. */
  size: Size3;
  /** Array layers, counting each face of a cube. By default 6 for cubes and 1 otherwise. */
  layers?: number;
  levels?: number;
  samples?: number;
  /** What sampling returns for red, green, blue and alpha: four of `rgba01`. */
  swizzle?: string;
}

/** Texels are tightly packed: level by level, and within a level by layer, slice, row. */
export interface DeviceImage extends Destroyable {
  readonly description: ImageDescription;
  write(texels: Uint8Array): void;
  read(): Uint8Array;
}

export type Filter = "nearest" | "linear";

/** In Vulkan's order, as are `COMPARES` and `TOPOLOGIES`. */
export const WRAPS = ["repeat", "mirrored-repeat", "clamp-to-edge", "clamp-to-border", "mirror-clamp-to-edge"] as const;
export type Wrap = (typeof WRAPS)[number];

export const COMPARES = [
  "never",
  "less",
  "equal",
  "less-equal",
  "greater",
  "not-equal",
  "greater-equal",
  "always",
] as const;
export type Compare = (typeof COMPARES)[number];

/** By default: nearest filters, clamped to the edge, normalized, every level. */
export interface SamplerDescription {
  magFilter?: Filter;
  minFilter?: Filter;
  mipFilter?: Filter;
  /** For u, v and w. */
  wrap?: readonly [Wrap, Wrap, Wrap];
  compare?: Compare;
  lodBias?: number;
  minLod?: number;
  maxLod?: number;
  border?: "transparent-black" | "opaque-black" | "opaque-white";
  /** The border is read from an integer image. */
  integerBorder?: boolean;
  unnormalized?: boolean;
}

export interface BufferRange {
  buffer: DeviceBuffer;
  offset?: number;
  /** By default, up to the buffer's end. 0 makes a null descriptor. */
  size?: number;
}

/** A part of an image, or another way to see it. What is left out is the image's own. */
export interface ImageView {
  dimension?: ImageDimension;
  /** Another format whose texels are as large, which sees the same bits. */
  format?: string;
  swizzle?: string;
  baseLevel?: number;
  levels?: number;
  baseLayer?: number;
  layers?: number;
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
  /** The Vulkan features that it needs. A device without one refuses it. */
  features?: readonly string[];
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

export const TOPOLOGIES = [
  "points",
  "lines",
  "line-strip",
  "triangles",
  "triangle-strip",
  "triangle-fan",
  "lines-adjacency",
  "line-strip-adjacency",
  "triangles-adjacency",
  "triangle-strip-adjacency",
  "patches",
] as const;
export type Topology = (typeof TOPOLOGIES)[number];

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
}

/** The fixed-function state and the counts of a draw. */
export interface DrawState {
  /** By default, triangles. */
  topology?: Topology;
  patchVertices?: number;
  /** Vertices, or indices where the draw has them. */
  count: number;
  /** The first vertex, or what is added to each index. */
  firstVertex?: number;
  instances?: number;
  firstInstance?: number;
  /** x, y, width and height; a negative height turns Y over. By default the whole target. */
  viewport?: readonly [number, number, number, number];
  /** Clip-space depth runs from -1 to 1, as in OpenGL, instead of from 0. */
  depthMinusOneToOne?: boolean;
  /** Flat inputs come from a primitive's last vertex, as in OpenGL, instead of its first. */
  provokingLast?: boolean;
  frontFace?: "counter-clockwise" | "clockwise";
  cull?: "none" | "front" | "back";
  /** The depth test, where there is a depth target. By default `less`. */
  depthCompare?: Compare;
  /** Where tessellation coordinates start. By default `upper-left`; OpenGL's is `lower-left`. */
  tessellationOrigin?: "upper-left" | "lower-left";
}

export interface Draw extends Resources, DrawState {
  shaders: readonly DeviceShader[];
  attributes?: readonly VertexAttribute[];
  indices?: { buffer: DeviceBuffer; bits: 16 | 32 };
  /** Colour targets by location, all of one size. With no target at all, the viewport gives the size. */
  colors: readonly RenderTarget[];
  depth?: RenderTarget;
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

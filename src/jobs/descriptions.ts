/** Images, samplers and draws in Vulkan's terms, as both jobs and devices describe them. */
import type { Size3 } from "../guests/state.js";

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

export type Filter = "nearest" | "linear";

/** In Vulkan's order, as are `COMPARES`, `BORDERS` and `TOPOLOGIES`. */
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

export const BORDERS = ["transparent-black", "opaque-black", "opaque-white"] as const;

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
  /** It holds on a Vulkan device with `samplerAnisotropy`, up to its limit. */
  maxAnisotropy?: number;
  border?: (typeof BORDERS)[number];
  /** The border is read from an integer image. */
  integerBorder?: boolean;
  unnormalized?: boolean;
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

/** With those that a geometry stage has to stand in for. Three vertices give a rectangle. */
export const GUEST_TOPOLOGIES = [...TOPOLOGIES, "rectangles", "quads"] as const;
export type GuestTopology = (typeof GUEST_TOPOLOGIES)[number];

/** In Vulkan's order, as are `BLEND_OPERATIONS`. */
export const BLEND_FACTORS = [
  ...(["zero", "one", "src-color", "one-minus-src-color", "dst-color", "one-minus-dst-color"] as const),
  ...(["src-alpha", "one-minus-src-alpha", "dst-alpha", "one-minus-dst-alpha"] as const),
  ...(["constant-color", "one-minus-constant-color", "constant-alpha", "one-minus-constant-alpha"] as const),
  ...(["src-alpha-saturate", "src1-color", "one-minus-src1-color", "src1-alpha", "one-minus-src1-alpha"] as const),
] as const;
export const BLEND_OPERATIONS = ["add", "subtract", "reverse-subtract", "min", "max"] as const;

type BlendFactor = (typeof BLEND_FACTORS)[number];
export type BlendEquation = readonly [source: BlendFactor, target: BlendFactor, (typeof BLEND_OPERATIONS)[number]?];

export interface Blend {
  color: BlendEquation;
  /** By default the same. */
  alpha?: BlendEquation;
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
  /** Several, for shaders that choose among them. Each may go on with the least and the greatest depth. */
  viewports?: readonly (readonly number[])[];
  /** x, y, width and height, by viewport. */
  scissors?: readonly (readonly number[])[];
  primitiveRestart?: boolean;
  /** Nothing is drawn. */
  rasterizerDiscard?: boolean;
  alphaToCoverage?: boolean;
  blendConstants?: readonly number[];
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

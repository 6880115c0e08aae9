/**
 * Maxwell's texture and sampler headers: eight words each, in two pools that a handle indexes. The layouts are those
 * of Mesa's gm107_texture.xml.h and g80_texture.xml.h.
 */

import type { Field } from "../../../host/descriptors.js";
import type { ImageShape, TexelType } from "../../../host/reflection.js";
import type { TexelFormat } from "../../../host/texel-format.js";
import { COMPARES } from "../../../jobs/descriptions.js";
import { unsupported } from "../../../support/errors.js";
import { channelsOf, formatOf, hasAspects } from "./layouts.js";

export const HEADER_WORDS = 8;

/** A handle's low bits are its slot in the texture pool, and the rest its slot in the sampler pool. */
export const TEXTURE_SLOT_BITS = 20;
export const TEXTURE_SLOT_MASK = 2 ** TEXTURE_SLOT_BITS - 1;

export function splitHandle(handle: number): { texture: number; sampler: number } {
  return { texture: handle & TEXTURE_SLOT_MASK, sampler: handle >>> TEXTURE_SLOT_BITS };
}

export const TEXTURE = {
  layout: [0, 0, 7],
  /** Of the first channel, and of all four. */
  numeric: [0, 7, 3],
  numerics: [0, 7, 12],
  swizzle: [0, 19, 12],
  addressHigh: [2, 0, 16],
  version: [2, 21, 3],
  /** Of a pitched image in units of 32 bytes; of a buffer, the upper half of its last index. */
  pitch: [3, 0, 16],
  blockHeight: [3, 3, 3],
  blockDepth: [3, 6, 3],
  lastLevel: [3, 28, 4],
  lastX: [4, 0, 16],
  srgb: [4, 22, 1],
  shape: [4, 23, 4],
  lastY: [5, 0, 16],
  lastZ: [5, 16, 14],
  normalized: [5, 31, 1],
  firstViewLevel: [7, 0, 4],
  lastViewLevel: [7, 4, 4],
  samples: [7, 8, 4],
} as const satisfies Record<string, Field>;

export const SAMPLER = {
  wraps: [0, 0, 9],
  compares: [0, 9, 1],
  compare: [0, 10, 3],
  decodesSrgb: [0, 13, 1],
  anisotropy: [0, 20, 3],
  mag: [1, 0, 2],
  min: [1, 4, 2],
  mip: [1, 6, 2],
  seamless: [1, 9, 1],
  reduction: [1, 10, 2],
  lodBias: [1, 12, 13],
  countsTexels: [1, 25, 1],
  minLod: [2, 0, 12],
  maxLod: [2, 12, 12],
} as const satisfies Record<string, Field>;

export const SHAPES: readonly ImageShape[] = [
  "1d",
  "2d",
  "3d",
  "cube",
  "1d-array",
  "2d-array",
  "buffer",
  "2d",
  "cube-array",
];
export const NUMERICS = [undefined, "SNORM", "UNORM", "SINT", "UINT", "SNORM", "UNORM", "SFLOAT"] as const;
export const SAMPLE_COUNTS = [1, 2, 4, 8, 8, 2, 16];
export const SOURCES = "00rgba11";
export const PITCHED = 2;
export const LOD_ONE = 256;

export const WRAPS = [
  "repeat",
  "mirrored-repeat",
  "clamp-to-edge",
  "clamp-to-border",
  "clamp-to-edge",
  "mirror-clamp-to-edge",
  "mirror-clamp-to-edge",
  "mirror-clamp-to-edge",
] as const;

export function read(words: ArrayLike<number>, [word, at, width]: Field): number {
  return (words[word]! >>> at) & (2 ** width - 1);
}

/** What a shader must be compiled for, since no instruction says it. */
export interface ImageKind {
  shape: ImageShape;
  /** Of the first channel that the swizzle picks. */
  texelType: TexelType;
  /** Present where it picks both depth and stencil. */
  componentTypes?: TexelType[];
  /** A VkFormat's name without its prefix, or one in that style. */
  format: string | undefined;
  /** Coordinates count texels. */
  unnormalized: boolean;
}

const KIND_FIELDS = [TEXTURE.layout, TEXTURE.numeric, TEXTURE.shape, TEXTURE.normalized, TEXTURE.samples];

/** The bits of each word that `readImageKind` reads, given the first word, but for sRGB, which few shaders see. */
export function imageKindMasks(first: number): number[] {
  const layout = read([first], TEXTURE.layout);
  const types: Field = [0, TEXTURE.numerics[1], 3 * channelsOf(layout).length];
  const channels = hasAspects(layout) ? [TEXTURE.numerics, TEXTURE.swizzle] : [types];
  const masks = new Array<number>(HEADER_WORDS).fill(0);
  for (const [word, at, width] of [...KIND_FIELDS, ...channels])
    masks[word] = (masks[word]! | ((2 ** width - 1) << at)) >>> 0;
  return masks;
}

function texelTypeOf(numeric: string | undefined): TexelType {
  return numeric === "UINT" ? "uint" : numeric === "SINT" ? "sint" : "float";
}

function numericIn(words: ArrayLike<number>, channel: number): (typeof NUMERICS)[number] {
  return NUMERICS[(read(words, TEXTURE.numerics) >> (3 * channel)) & 7];
}

/** From channel `first` on. A channel without a type has that of the first. */
export function readFormat(words: ArrayLike<number>, srgb: boolean, first = 0): TexelFormat | undefined {
  const numeric = numericIn(words, first);
  const numbers = numeric && [0, 1, 2, 3].map((channel) => numericIn(words, first + channel) ?? numeric);
  return numbers && formatOf(read(words, TEXTURE.layout), numbers, srgb);
}

export function readImageKind(words: ArrayLike<number>): ImageKind {
  const layout = read(words, TEXTURE.layout);
  const channels = hasAspects(layout) ? [...readSwizzle(words)].map((source) => "rgba".indexOf(source)) : [0];
  const first = channels.find((channel) => channel >= 0) ?? 0;
  const types = channels.map((channel) => texelTypeOf(numericIn(words, channel < 0 ? first : channel)));
  const texelType = texelTypeOf(numericIn(words, first));
  const flat = SHAPES[read(words, TEXTURE.shape)] ?? "2d";
  const multisampled = read(words, TEXTURE.samples) !== 0;
  const isStencil = hasAspects(layout) && texelType !== "float";
  return {
    shape: multisampled ? (flat === "2d-array" ? "2d-ms-array" : "2d-ms") : flat,
    texelType,
    ...(types.some((type) => type !== texelType) && { componentTypes: types }),
    format: isStencil ? undefined : readFormat(words, read(words, TEXTURE.srgb) === 1, first)?.name,
    unnormalized: flat !== "buffer" && read(words, TEXTURE.normalized) === 0,
  };
}

/** The bits of the first word that `readSwizzle` reads. */
export const SWIZZLE_MASK = 0xfff << TEXTURE.swizzle[1];

/** Four of `rgba01`. */
export function readSwizzle(words: ArrayLike<number>): string {
  return [0, 3, 6, 9].map((at) => SOURCES[(read(words, TEXTURE.swizzle) >> at) & 7]).join("");
}

export interface MaxwellImage extends ImageKind {
  format: string;
  address: number;
  /** Width, height and depth of level 0. */
  size: [number, number, number];
  /** Counting each face of a cube. */
  layers: number;
  levels: number;
  /** The first and last level that the shader sees. */
  view: [number, number];
  samples: number;
  /** Four of `rgba01`. */
  swizzle: string;
  /** Bytes from row to row, unless the image lies in blocks. */
  pitch: number | undefined;
  /** The logarithms of a block's height and depth, in tiles of 64 bytes by 8 rows. */
  block: [number, number];
}

export function decodeTextureHeader(words: ArrayLike<number>): MaxwellImage {
  const field = (name: keyof typeof TEXTURE): number => read(words, TEXTURE[name]);
  const { format, ...kind } = readImageKind(words);
  if (!format)
    throw unsupported(`a texture header has the layout ${field("layout")}, which wavelift cannot name in Vulkan`);
  const { shape } = kind;
  const depth = field("lastZ") + 1;
  const width = field("lastX") + 1 + (shape === "buffer" ? field("pitch") * 0x10000 : 0);
  return {
    ...kind,
    format,
    address: field("addressHigh") * 2 ** 32 + (words[1]! >>> 0),
    size: [width, field("lastY") + 1, shape === "3d" ? depth : 1],
    layers: shape === "3d" ? 1 : depth * (shape.startsWith("cube") ? 6 : 1),
    levels: field("lastLevel") + 1,
    view: [field("firstViewLevel"), Math.min(field("lastViewLevel"), field("lastLevel"))],
    samples: SAMPLE_COUNTS[field("samples")] ?? 1,
    swizzle: readSwizzle(words),
    pitch: field("version") === PITCHED ? 32 * field("pitch") : undefined,
    block: [field("blockHeight"), field("blockDepth")],
  };
}

export interface MaxwellSampler {
  magFilter: "nearest" | "linear";
  minFilter: "nearest" | "linear";
  mipFilter: "nearest" | "linear";
  wrap: [(typeof WRAPS)[number], (typeof WRAPS)[number], (typeof WRAPS)[number]];
  compare: (typeof COMPARES)[number] | undefined;
  lodBias: number;
  minLod: number;
  maxLod: number;
  /** The bits of red, green, blue and alpha. */
  borderColor: number[];
}

export function decodeSamplerHeader(words: ArrayLike<number>): MaxwellSampler {
  const field = (name: keyof typeof SAMPLER): number => read(words, SAMPLER[name]);
  const wrap = (axis: number): (typeof WRAPS)[number] => WRAPS[read(words, [0, 3 * axis, 3])]!;
  // Vulkan has no filter that ignores the levels. A clamp just above 0 still tells minification from magnification.
  const levelled = field("mip") > 1;
  return {
    magFilter: field("mag") === 2 ? "linear" : "nearest",
    minFilter: field("min") === 2 ? "linear" : "nearest",
    mipFilter: field("mip") === 3 ? "linear" : "nearest",
    wrap: [wrap(0), wrap(1), wrap(2)],
    compare: field("compares") ? COMPARES[field("compare")] : undefined,
    lodBias: ((field("lodBias") << 19) >> 19) / LOD_ONE,
    minLod: levelled ? field("minLod") / LOD_ONE : 0,
    maxLod: levelled ? field("maxLod") / LOD_ONE : 0.25,
    borderColor: Array.from(words).slice(4, HEADER_WORDS),
  };
}

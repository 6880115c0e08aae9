/** The layouts of RDNA2's buffer (V#), image (T#) and sampler (S#) descriptors. */

import type { DecodedImage, DecodedSampler, Field } from "../../../host/descriptors.js";
import { BORDERS, COMPARES } from "../../../jobs/descriptions.js";
import { unsupported } from "../../../support/errors.js";
import { Formats, texelFormat } from "./formats.js";

/** A field that only the other generation has. It reads 0. */
export const ABSENT: Field = [0, 0, 0];

export const BUFFER_FIELDS = {
  addressHigh: [1, 0, 16],
  stride: [1, 16, 14],
  swizzled: [1, 31, 1],
  channelSelect: [3, 0, 12],
  format: [3, 12, 7],
  /** Where it is 0, the buffer is not bound, for accesses of any kind. */
  dataFormat: ABSENT,
  elementSize: ABSENT,
  indexStride: [3, 21, 2],
  addThreadId: [3, 23, 1],
  rangeCheck: [3, 28, 2],
  type: [3, 30, 2],
} as const satisfies Record<string, Field>;

/** The values of a buffer's `rangeCheck`, OOB_SELECT. */
export const RangeCheck = { IndexAndOffset: 0, Index: 1, NotEmpty: 2, Bytes: 3 } as const;

export const IMAGE_FIELDS = {
  addressHigh: [1, 0, 8],
  minLod: [1, 8, 12],
  format: [1, 20, 9],
  widthLow: [1, 30, 2],
  widthHigh: [2, 0, 12],
  height: [2, 14, 14],
  resourceLevel: [2, 31, 1],
  channelSelect: [3, 0, 12],
  baseLevel: [3, 12, 4],
  lastLevel: [3, 16, 4],
  /** The last two together. */
  levels: [3, 12, 8],
  tiling: [3, 20, 5],
  borderOrder: [3, 25, 3],
  type: [3, 28, 4],
  depth: [4, 0, 13],
  /** In place of the depth, for a linear image of one layer. */
  pitch: [4, 0, 14],
  baseLayer: [4, 16, 13],
  lastLayer: ABSENT,
  /** A 3D image's `baseLayer` and `depth` are the first and the last slice of its first level. */
  sliced: [5, 0, 1],
  maxLevel: [5, 4, 4],
  cornerSamples: [5, 23, 1],
  compressed: [6, 21, 1],
  metadataLow: [6, 24, 8],
} as const satisfies Record<string, Field>;

export const SAMPLER_FIELDS = {
  wrapU: [0, 0, 3],
  wrapV: [0, 3, 3],
  wrapW: [0, 6, 3],
  anisotropy: [0, 9, 3],
  compare: [0, 12, 3],
  unnormalized: [0, 15, 1],
  coarseWeights: [0, 19, 1],
  degamma: [0, 20, 1],
  truncates: [0, 27, 1],
  facesApart: [0, 28, 1],
  reduction: [0, 29, 2],
  skipDegamma: [0, 31, 1],
  minLod: [1, 0, 12],
  maxLod: [1, 12, 12],
  lodBias: [2, 0, 14],
  secondBias: [2, 14, 6],
  magFilter: [2, 20, 2],
  minFilter: [2, 22, 2],
  sliceFilter: [2, 24, 2],
  mipFilter: [2, 26, 2],
  roundsBeforeClamp: [2, 28, 1],
  /** The last word holds an adjustment of derivatives, and the border takes the place of `lodBias`. */
  adjusts: [2, 31, 1],
  adjustedBorderIndex: [2, 0, 12],
  adjustedBorder: [2, 12, 2],
  borderIndex: [3, 0, 12],
  border: [3, 30, 2],
} as const satisfies Record<string, Field>;

/** By word: the bits that are reserved, or that only steer caches, counters and the hardware's own approximations. */
export const UNUSED_BITS = {
  buffer: [0, 0x4000_0000, 0, 0x0f1f_ffff],
  typedBuffer: [0, 0x4000_0000, 0, 0x0f18_0000],
  image: [0, 0x2000_0000, 0x7000_3000, 0, 0xe000_c000, 0xfb7f_ff00, 0x0000_7bff, 0],
  sampler: [0x07e7_0000, 0xff00_0000, 0x6000_0000, 0x3fff_f000],
};

type Fields<Table> = Readonly<Record<keyof Table, Field>>;

/** One generation's descriptors. */
export interface Layouts {
  title: string;
  buffer: Fields<typeof BUFFER_FIELDS>;
  image: Fields<typeof IMAGE_FIELDS>;
  sampler: Fields<typeof SAMPLER_FIELDS>;
  unused: typeof UNUSED_BITS;
  imageFormats: Formats;
  bufferFormats: Formats;
  /** The values of an image's `tiling` under which it lies row by row. */
  linearTilings: readonly number[];
  /** Added to the others, since hosts take 0 for linear. */
  tilingBase: number;
  /** Every image states its pitch, not only a linear one of one layer. */
  hasPitch: boolean;
  /** An image's type decides what the addresses of an instruction are. */
  typeShapesAddresses: boolean;
}

export const RDNA2_LAYOUTS: Layouts = {
  title: "RDNA2",
  buffer: BUFFER_FIELDS,
  image: IMAGE_FIELDS,
  sampler: SAMPLER_FIELDS,
  unused: UNUSED_BITS,
  imageFormats: new Formats(294, texelFormat),
  bufferFormats: new Formats(78, texelFormat),
  linearTilings: [0],
  tilingBase: 0,
  hasPitch: false,
  typeShapesAddresses: false,
};

export function readField(words: readonly number[], [word, offset, bits]: Field): number {
  return ((words[word] ?? 0) >>> offset) & (2 ** bits - 1);
}

function writeFields<Name extends string>(
  words: number[],
  fields: Record<Name, Field>,
  values: Partial<Record<Name, number>>,
): number[] {
  for (const [name, value] of Object.entries(values) as [Name, number][]) {
    const [word, offset, bits] = fields[name];
    words[word] = (words[word]! | ((value & (2 ** bits - 1)) << offset)) >>> 0;
  }
  return words;
}

/** An image's `type` is 8 plus the index here, and a MIMG instruction's DIM is the index. Types below 8 are buffers. */
export const IMAGE_SHAPES = ["1d", "2d", "3d", "cube", "1d-array", "2d-array", "2d-ms", "2d-ms-array"] as const;
export const FIRST_IMAGE_TYPE = 8;
export const CHANNELS = "01??rgba";

export function typeOf(shape: string): number {
  return FIRST_IMAGE_TYPE + (IMAGE_SHAPES as readonly string[]).indexOf(shape === "cube-array" ? "cube" : shape);
}

/** The eight words of a linear image, for hosts that stand in for the guest's driver. */
export function encodeImage(
  image: Pick<DecodedImage, "address" | "shape" | "format" | "size"> & Partial<DecodedImage>,
  layouts = RDNA2_LAYOUTS,
): number[] {
  const { address, size, baseLevel = 0, levels = 1, baseLayer = 0, samples = 1, swizzle = "rgba" } = image;
  const shape = image.shape === "cube-array" ? "cube" : image.shape;
  const { imageFormats } = layouts;
  // GCN's depth is a plain float.
  const format = imageFormats.codeOf(image.format) ?? imageFormats.codeOf(image.format.replace(/^D32_/, "R32_"));
  if (format === undefined) throw unsupported(`${layouts.title} has no format ${image.format}`);
  const lastLevel = samples > 1 ? Math.log2(samples) : baseLevel + levels - 1;
  const last = (shape === "3d" ? size[2] : baseLayer + (image.layers ?? (shape === "cube" ? 6 : 1))) - 1;
  return writeFields([Math.floor(address / 256) >>> 0, 0, 0, 0, 0, 0, 0, 0], layouts.image, {
    addressHigh: Math.floor(address / 2 ** 40),
    format,
    widthLow: size[0] - 1,
    widthHigh: (size[0] - 1) >> 2,
    height: size[1] - 1,
    resourceLevel: 1,
    channelSelect: [...swizzle].reduce((bits, channel, i) => bits | (CHANNELS.indexOf(channel) << (3 * i)), 0),
    baseLevel,
    lastLevel,
    maxLevel: lastLevel,
    type: typeOf(shape),
    tiling: layouts.linearTilings[0],
    depth: last,
    lastLayer: last,
    pitch: layouts.hasPitch ? size[0] - 1 : 0,
    baseLayer,
  });
}

/** Modes 4, 5 and 7 (half border, and mirror once to the border) have no equal in Vulkan: there the shader filters. */
export const WRAPS = [
  "repeat",
  "mirrored-repeat",
  "clamp-to-edge",
  "mirror-clamp-to-edge",
  "clamp-to-border",
  "mirror-clamp-to-edge",
  "clamp-to-border",
  "mirror-clamp-to-edge",
] as const;
export const LOD_ONE = 256;
export const SECOND_BIAS_ONE = 16;
export const BORDER_IN_TABLE = 3;
/** Added to a filter. */
export const ANISOTROPIC = 2;

/** The four words of a sampler. By default it is nearest, clamped to the edge and reaches every level. */
export function encodeSampler(sampler: Partial<DecodedSampler>): number[] {
  const wrapCode = (axis: number) => {
    const wrap = sampler.wrap?.[axis] ?? "clamp-to-edge";
    return wrap === "clamp-to-border" ? WRAPS.lastIndexOf(wrap) : WRAPS.indexOf(wrap);
  };
  const lod = (value: number) => Math.min(Math.max(Math.round(value * LOD_ONE), 0), 0xfff);
  return writeFields([0, 0, 0, 0], SAMPLER_FIELDS, {
    wrapU: wrapCode(0),
    wrapV: wrapCode(1),
    wrapW: wrapCode(2),
    anisotropy: Math.log2(sampler.maxAnisotropy ?? 1),
    compare: COMPARES.indexOf(sampler.compare ?? "never"),
    unnormalized: Number(sampler.unnormalized ?? false),
    minLod: lod(sampler.minLod ?? 0),
    maxLod: lod(sampler.maxLod ?? 15),
    lodBias: Math.round((sampler.lodBias ?? 0) * LOD_ONE),
    magFilter: Number(sampler.magFilter === "linear"),
    minFilter: Number(sampler.minFilter === "linear") + ((sampler.maxAnisotropy ?? 1) > 1 ? ANISOTROPIC : 0),
    mipFilter: sampler.mipFilter === "linear" ? 2 : 1,
    border: BORDERS.indexOf(sampler.border ?? "transparent-black"),
  });
}

export function unknownFormat(chain: string, code: number): Error {
  return unsupported(`the descriptor at ${chain} has the unknown format ${code}`, {
    advice: "Check that the descriptor is of the code's generation, since each numbers formats in its own way.",
  });
}

/** The layouts of RDNA2's buffer (V#), image (T#) and sampler (S#) descriptors. */

import type { DecodedImage, DecodedSampler, DescriptorReader } from "../../../host/descriptors.js";
import { wrongKind } from "../../../host/descriptors.js";
import { texelBytes, texelTypeOf } from "../../../host/texel-format.js";
import { BORDERS, COMPARES } from "../../../jobs/descriptions.js";
import { unsupported } from "../../../support/errors.js";
import { texelFormat, texelFormatCode } from "./formats.js";

export type Field = readonly [word: number, offset: number, bits: number];

export const BUFFER_FIELDS = {
  addressHigh: [1, 0, 16],
  stride: [1, 16, 14],
  swizzled: [1, 31, 1],
  channelSelect: [3, 0, 12],
  format: [3, 12, 7],
  indexStride: [3, 21, 2],
  addThreadId: [3, 23, 1],
  rangeCheck: [3, 28, 2],
  type: [3, 30, 2],
} as const satisfies Record<string, Field>;

/** The values of a buffer's `rangeCheck`, OOB_SELECT. */
export const RangeCheck = { IndexAndOffset: 0, Index: 1, NotEmpty: 2, Bytes: 3 } as const;

export const IMAGE_FIELDS = {
  addressHigh: [1, 0, 8],
  format: [1, 20, 9],
  widthLow: [1, 30, 2],
  widthHigh: [2, 0, 12],
  height: [2, 14, 14],
  resourceLevel: [2, 31, 1],
  channelSelect: [3, 0, 12],
  baseLevel: [3, 12, 4],
  lastLevel: [3, 16, 4],
  tiling: [3, 20, 5],
  type: [3, 28, 4],
  depth: [4, 0, 13],
  baseLayer: [4, 16, 13],
  maxLevel: [5, 4, 4],
} as const satisfies Record<string, Field>;

export const SAMPLER_FIELDS = {
  wrapU: [0, 0, 3],
  wrapV: [0, 3, 3],
  wrapW: [0, 6, 3],
  anisotropy: [0, 9, 3],
  compare: [0, 12, 3],
  unnormalized: [0, 15, 1],
  minLod: [1, 0, 12],
  maxLod: [1, 12, 12],
  lodBias: [2, 0, 14],
  magFilter: [2, 20, 2],
  minFilter: [2, 22, 2],
  mipFilter: [2, 26, 2],
  border: [3, 30, 2],
} as const satisfies Record<string, Field>;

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
const FIRST_IMAGE_TYPE = 8;
const CHANNELS = "01??rgba";

/** Whether the words describe an image of a known format. */
export function isValidImage(words: readonly number[]): boolean {
  return (
    readField(words, IMAGE_FIELDS.type) >= FIRST_IMAGE_TYPE && !!texelFormat(readField(words, IMAGE_FIELDS.format))
  );
}

/** Undefined for the null descriptor. `chain` names the descriptor in errors. */
export function decodeImage(words: readonly number[], chain: string): DecodedImage | undefined {
  if (words.slice(0, 3).every((word) => word === 0)) return undefined;
  const field = (name: keyof typeof IMAGE_FIELDS) => readField(words, IMAGE_FIELDS[name]);
  const shape = IMAGE_SHAPES[field("type") - FIRST_IMAGE_TYPE];
  if (!shape) throw wrongKind(chain, "an image", "a buffer");
  const format = texelFormat(field("format"));
  if (!format) throw unknownFormat(chain, field("format"));
  const multisampled = shape.startsWith("2d-ms");
  const layered = shape === "cube" || shape.endsWith("array");
  return {
    address: (field("addressHigh") * 2 ** 32 + words[0]!) * 256,
    shape,
    format: format.name,
    size: [
      field("widthLow") + 4 * field("widthHigh") + 1,
      field("height") + 1,
      shape === "3d" ? field("depth") + 1 : 1,
    ],
    baseLevel: multisampled ? 0 : field("baseLevel"),
    levels: multisampled ? 1 : field("lastLevel") - field("baseLevel") + 1,
    baseLayer: layered ? field("baseLayer") : 0,
    layers: layered ? field("depth") - field("baseLayer") + 1 : 1,
    samples: multisampled ? 1 << field("lastLevel") : 1,
    swizzle: [0, 3, 6, 9].map((shift) => CHANNELS[(field("channelSelect") >> shift) & 7]).join(""),
    tiling: field("tiling"),
  };
}

/** The eight words of a linear image, for hosts that stand in for the guest's driver. */
export function encodeImage(
  image: Pick<DecodedImage, "address" | "shape" | "format" | "size"> & Partial<DecodedImage>,
): number[] {
  const { address, size, baseLevel = 0, levels = 1, baseLayer = 0, samples = 1, swizzle = "rgba" } = image;
  const shape = image.shape === "cube-array" ? "cube" : image.shape;
  const format = texelFormatCode(image.format);
  if (format === undefined) throw unsupported(`RDNA2 has no format ${image.format}`);
  const lastLevel = samples > 1 ? Math.log2(samples) : baseLevel + levels - 1;
  return writeFields([Math.floor(address / 256) >>> 0, 0, 0, 0, 0, 0, 0, 0], IMAGE_FIELDS, {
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
    type: FIRST_IMAGE_TYPE + (IMAGE_SHAPES as readonly string[]).indexOf(shape),
    depth: (shape === "3d" ? size[2] : baseLayer + (image.layers ?? (shape === "cube" ? 6 : 1))) - 1,
    baseLayer,
  });
}

/** Modes 4, 5 and 7 (half border, and mirror once to the border) have no equal in Vulkan, and get the nearest. */
const WRAPS = [
  "repeat",
  "mirrored-repeat",
  "clamp-to-edge",
  "mirror-clamp-to-edge",
  "clamp-to-border",
  "mirror-clamp-to-edge",
  "clamp-to-border",
  "mirror-clamp-to-edge",
] as const;
const LOD_ONE = 256;

export function decodeSampler(words: readonly number[], comparison: boolean): DecodedSampler {
  const field = (name: keyof typeof SAMPLER_FIELDS) => readField(words, SAMPLER_FIELDS[name]);
  const mipmapped = field("mipFilter") !== 0;
  return {
    magFilter: field("magFilter") & 1 ? "linear" : "nearest",
    minFilter: field("minFilter") & 1 ? "linear" : "nearest",
    mipFilter: field("mipFilter") === 2 ? "linear" : "nearest",
    wrap: [WRAPS[field("wrapU")]!, WRAPS[field("wrapV")]!, WRAPS[field("wrapW")]!],
    compare: comparison ? COMPARES[field("compare")] : undefined,
    lodBias: ((field("lodBias") << 18) >> 18) / LOD_ONE,
    // A quarter of a level keeps to level 0, yet still tells minification from magnification.
    minLod: mipmapped ? field("minLod") / LOD_ONE : 0,
    maxLod: mipmapped ? field("maxLod") / LOD_ONE : 0.25,
    maxAnisotropy: 1 << field("anisotropy"),
    border: BORDERS[field("border")],
    unnormalized: field("unnormalized") === 1,
  };
}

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
    minFilter: Number(sampler.minFilter === "linear"),
    mipFilter: sampler.mipFilter === "linear" ? 2 : 1,
    border: BORDERS.indexOf(sampler.border ?? "transparent-black"),
  });
}

export function unknownFormat(chain: string, code: number): Error {
  return unsupported(`the descriptor at ${chain} has the unknown format ${code}`, {
    advice: "Check that the descriptor is one of RDNA2; other generations number formats differently.",
  });
}

export const DESCRIPTORS: DescriptorReader = {
  isBuffer: (words) => readField(words, BUFFER_FIELDS.type) === 0,
  isImage: isValidImage,
  image: decodeImage,
  sampler: decodeSampler,
  texel(name) {
    const format = texelFormat(texelFormatCode(name)!)!;
    return { texelType: texelTypeOf(format), bytes: texelBytes(format) };
  },
};

/** The layouts of a draw program's output. include/wavelift.h has the same as structures. */
import { f32FromBits } from "../../ir/bits.js";
import { BORDERS, COMPARES, type Filter, WRAPS } from "../../jobs/descriptions.js";
import { formatInfo, isVulkanFormat, vulkanFormatNamed } from "../../jobs/image-layout.js";
import type { DecodedImage, DecodedSampler, DecodingRules } from "../descriptors.js";
import type { ImageShape } from "../reflection.js";
import type { Operand, Value } from "./value.js";

export const SHAPES: readonly ImageShape[] = [
  "1d",
  "2d",
  "3d",
  "cube",
  "1d-array",
  "2d-array",
  "cube-array",
  "2d-ms",
  "2d-ms-array",
  "buffer",
];

/** What a channel of a view gives, in the order of VkComponentSwizzle. The first stands for a reserved choice. */
const CHANNELS = [..."?01rgba"];

/** A record's `swizzle` that changes nothing. */
export const RGBA = 0x0605_0403;

/** A record's `swizzle`, from four choices of three bits among `sources`. */
export function swizzleOf(choices: Value, sources: string): Value {
  return [0, 1, 2, 3]
    .map((channel) =>
      choices.bits(3 * channel, 3).pick([...sources].map((each) => CHANNELS.indexOf(each) << (8 * channel))),
    )
    .reduce((all, channel) => all.or(channel));
}

/** A range is three numbers of two words each. A program writes only those that its source has. */
export const RANGE = { address: 0, size: 2, sizeHint: 4, words: 6 } as const;

/** An element of an image's or a sampler's binding starts with its handle, a count, and that many words. */
export const ELEMENT = { handle: 0, count: 1, descriptor: 2, decoded: 10 } as const;

/** The first is 0 for a null descriptor, and so are then the others. */
export const IMAGE_RECORD = [
  "present",
  "shape",
  "addressLow",
  "addressHigh",
  "metadataLow",
  "metadataHigh",
  "format",
  "width",
  "height",
  "depth",
  "baseLevel",
  "levels",
  "baseLayer",
  "layers",
  "samples",
  /** A byte for each channel, which counts in `CHANNELS`. */
  "swizzle",
  "tiling",
  "pitch",
  "rowBytes",
  "compressed",
] as const;

export const SAMPLER_RECORD = [
  "present",
  "magLinear",
  "minLinear",
  "mipLinear",
  // These count in `WRAPS`, and the next but one in `COMPARES`.
  "wrapU",
  "wrapV",
  "wrapW",
  "compares",
  "compare",
  "lodBias",
  "minLod",
  "maxLod",
  "maxAnisotropy",
  /** It counts in `BORDERS`, or is one of `Border`. */
  "border",
  "integerBorder",
  "borderIndex",
  "borderRed",
  "borderGreen",
  "borderBlue",
  "borderAlpha",
] as const;

/** The border is the guest's table's entry `borderIndex`, or the colour in the record. */
export const Border = { inTable: BORDERS.length, custom: BORDERS.length + 1 } as const;

export const ELEMENT_WORDS = ELEMENT.decoded + IMAGE_RECORD.length;

export type ImageRecord<Word = Operand> = Record<(typeof IMAGE_RECORD)[number], Word>;
export type SamplerRecord<Word = Operand> = Record<(typeof SAMPLER_RECORD)[number], Word>;

/** Added to the guest's number of a format that Vulkan lacks. The others are VkFormats. */
const GUEST_FORMAT = 2 ** 31;

export function formatNumber(name: string | undefined, code = 0): number {
  return name !== undefined && isVulkanFormat(name) ? formatInfo(name).value : GUEST_FORMAT + code;
}

function recordAt<Name extends string>(names: readonly Name[], output: Uint32Array, at: number): Record<Name, number> {
  const record = {} as Record<Name, number>;
  for (let index = 0; index < names.length; index++) record[names[index]!] = output[at + index]!;
  return record;
}

export function readImage(output: Uint32Array, at: number, { formats }: DecodingRules): DecodedImage | undefined {
  if (!output[at]) return undefined;
  const image = recordAt(IMAGE_RECORD, output, at);
  return {
    address: image.addressHigh * 2 ** 32 + image.addressLow,
    shape: SHAPES[image.shape]!,
    format: vulkanFormatNamed(image.format) ?? formats[image.format - GUEST_FORMAT]!.name,
    size: [image.width, image.height, image.depth],
    baseLevel: image.baseLevel,
    levels: image.levels | 0,
    baseLayer: image.baseLayer,
    layers: image.layers | 0,
    samples: image.samples,
    swizzle: [0, 8, 16, 24].map((shift) => CHANNELS[(image.swizzle >> shift) & 0xff]).join(""),
    tiling: image.tiling,
    ...(image.pitch > 0 && { pitch: image.pitch }),
    ...(image.compressed > 0 && { metadata: image.metadataHigh * 2 ** 32 + image.metadataLow }),
  };
}

export function readSampler(output: Uint32Array, at: number): DecodedSampler | undefined {
  if (!output[at]) return undefined;
  const sampler = recordAt(SAMPLER_RECORD, output, at);
  const filter = (isLinear: number): Filter => (isLinear ? "linear" : "nearest");
  return {
    magFilter: filter(sampler.magLinear),
    minFilter: filter(sampler.minLinear),
    mipFilter: filter(sampler.mipLinear),
    wrap: [WRAPS[sampler.wrapU]!, WRAPS[sampler.wrapV]!, WRAPS[sampler.wrapW]!],
    compare: sampler.compares ? COMPARES[sampler.compare] : undefined,
    lodBias: f32FromBits(sampler.lodBias),
    minLod: f32FromBits(sampler.minLod),
    maxLod: f32FromBits(sampler.maxLod),
    maxAnisotropy: sampler.maxAnisotropy,
    border: BORDERS[sampler.border],
    ...(sampler.border === Border.inTable && { borderIndex: sampler.borderIndex }),
    // The shader scales coordinates that count texels.
    unnormalized: false,
    ...(sampler.integerBorder > 0 && { integerBorder: true }),
  };
}

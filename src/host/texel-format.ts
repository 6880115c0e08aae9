/** The layout of a texel, whatever number a guest has for it, and whether a host's images can have it. */

import { unsupported } from "../support/errors.js";
import type { TexelType } from "./reflection.js";

/** `6E4` and `7E3` are unsigned floats of 10 bits, by those of their mantissa and exponent, beside an `UNORM` alpha. */
export type NumberFormat =
  "UNORM" | "SNORM" | "USCALED" | "SSCALED" | "UINT" | "SINT" | "SFLOAT" | "UFLOAT" | "SRGB" | "6E4" | "7E3";

const NAMED_NUMBERS = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SFLOAT", "UFLOAT", "SRGB"];

/** A row of a guest's table of formats. */
export interface TexelFormat {
  /** The matching VkFormat's name without its prefix, or one in the same style where Vulkan has none. */
  name: string;
  /** Bits of each channel from the lowest. Empty where the shader cannot decode the format. */
  channels: readonly number[];
  number: NumberFormat;
  /** Of each channel, where they differ. All give floats. */
  numbers?: readonly NumberFormat[];
  /** The first bit of each channel, where they do not follow one another. Texels that share their bits have a list each. */
  starts?: readonly (readonly number[])[];
  /** Where that is more than the channels take. */
  bytes?: number;
  /** The channels are mantissas, and the five bits after them their exponent. */
  sharedExponent?: boolean;
}

/** The formats that a host's images cannot have, beyond those that some desktop GPU lacks. */
export interface MissingFormats {
  missingFormats?: readonly string[];
  /** Those that it can only sample. */
  missingStorageFormats?: readonly string[];
}

/** The formats that show a texel's bits, by its size. */
export const RAW_FORMATS: Readonly<Record<number, string>> = {
  1: "R8_UINT",
  2: "R16_UINT",
  4: "R32_UINT",
  8: "R32G32_UINT",
  16: "R32G32B32A32_UINT",
};

/** Those that SPIR-V has names for. */
const STORABLE =
  /^(R\d\d?(G\d+(B\d+A\d+)?)?_(UNORM|SNORM|UINT|SINT|SFLOAT)|A2B10G10R10_(UNORM|UINT)_PACK32|B10G11R11_UFLOAT_PACK32)$/;
const ONLY_SAMPLED = /^(R8G8B8A8_SRGB|E5B9G9R9_|B5G6R5_|D16_UNORM$|D32_SFLOAT$|BC\d|R32G32B32_)/;
/** A depth format has the same bits, so a host can compare with them. */
const COMPARABLE = ["D32_SFLOAT", "R32_SFLOAT", "R16_UNORM"];

export function hostHasFormat(name: string, missing: MissingFormats, storage: boolean): boolean {
  if (missing.missingFormats?.includes(name) || (storage && missing.missingStorageFormats?.includes(name)))
    return false;
  return STORABLE.test(name) || (!storage && ONLY_SAMPLED.test(name));
}

export function hostCompares(name: string): boolean {
  return COMPARABLE.includes(name);
}

export function texelTypeOf({ number }: TexelFormat): TexelType {
  if (number === "UINT") return "uint";
  return number === "SINT" ? "sint" : "float";
}

/** Of all the texels that share their bits. 0 for a compressed format. */
export function texelBytes({ channels, bytes }: TexelFormat): number {
  return bytes ?? channels.reduce((sum, bits) => sum + bits, 0) / 8;
}

/** How many texels of a row share their bits. */
export function texelsAcross(format: TexelFormat | undefined): number {
  return format?.starts?.length ?? 1;
}

/** What a name in Vulkan's style says: the channels from the lowest bits on, and which of red, green, blue and alpha each is. */
export function namedFormat(name: string): { layout: TexelFormat; components: number[] } {
  const [, channels = "", number, packed] = /^((?:[RGBADXE]\d+_?)+)_([A-Z]+)(_PACK\d+)?$/.exec(name) ?? [];
  // A packed format names its channels from the highest bits down, any other from the first byte on.
  const parts = [...channels.matchAll(/([A-Z])(\d+)/g)].map(([, letter, bits]) => ({
    letter: letter!,
    bits: Number(bits),
  }));
  if (packed) parts.reverse();
  if (!NAMED_NUMBERS.includes(number!) || parts.some(({ bits }) => bits > 32)) {
    throw unsupported(`texels of ${name} cannot be converted to or from numbers`, {
      advice: "Formats are named as in Vulkan, without VK_FORMAT_. Others can be used only as raw bytes.",
    });
  }
  const bitsBefore = (at: number): number => parts.slice(0, at).reduce((sum, { bits }) => sum + bits, 0);
  const kept = [...parts.keys()].filter((at) => !"XE".includes(parts[at]!.letter));
  const components = kept.map((at) => Math.max("RGBA".indexOf(parts[at]!.letter), 0));
  const layout: TexelFormat = {
    name,
    channels: kept.map((at) => parts[at]!.bits),
    number: number as NumberFormat,
    starts: [kept.map(bitsBefore)],
    bytes: bitsBefore(parts.length) / 8,
    ...(number === "SRGB" && { numbers: components.map((component) => (component === 3 ? "UNORM" : "SRGB")) }),
    ...(channels.startsWith("E") && { sharedExponent: true }),
  };
  return { layout, components };
}

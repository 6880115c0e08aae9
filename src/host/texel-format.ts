/** The layout of a texel, whatever number a guest has for it, and whether a host's images can have it. */

import type { TexelType } from "./reflection.js";

/** `6E4` and `7E3` are unsigned floats of 10 bits, by those of their mantissa and exponent, beside an `UNORM` alpha. */
export type NumberFormat =
  "UNORM" | "SNORM" | "USCALED" | "SSCALED" | "UINT" | "SINT" | "SFLOAT" | "UFLOAT" | "SRGB" | "6E4" | "7E3";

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

/** The layout of a texel, whatever number a guest has for it. */

import type { TexelType } from "./reflection.js";

export type NumberFormat = "UNORM" | "SNORM" | "USCALED" | "SSCALED" | "UINT" | "SINT" | "SFLOAT" | "UFLOAT" | "SRGB";

export interface TexelFormat {
  /** The matching VkFormat's name without its prefix. Vulkan lacks a few of the packed ones. */
  name: string;
  /** Bits of each channel from the lowest. Empty where only images have the format. */
  channels: readonly number[];
  number: NumberFormat;
}

export function texelTypeOf({ number }: TexelFormat): TexelType {
  if (number === "UINT") return "uint";
  return number === "SINT" ? "sint" : "float";
}

export function texelBytes({ channels }: TexelFormat): number {
  return channels.reduce((sum, bits) => sum + bits, 0) / 8;
}

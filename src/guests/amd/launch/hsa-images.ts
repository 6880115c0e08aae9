/** How the HSA runtime describes an image's channels to a kernel. */
import { unsupported } from "../../../support/errors.js";

/** hsa_ext_image_channel_type_t, by a channel's bits and encoding. */
const TYPES: Record<string, number> = {
  "8_SNORM": 0,
  "16_SNORM": 1,
  "8_UNORM": 2,
  "8_SRGB": 2,
  "16_UNORM": 3,
  "8_SINT": 8,
  "16_SINT": 9,
  "32_SINT": 10,
  "8_UINT": 11,
  "16_UINT": 12,
  "32_UINT": 13,
  "16_SFLOAT": 14,
  "32_SFLOAT": 15,
};

/** hsa_ext_image_channel_order_t, and the swizzle that gives missing channels their defaults. */
const ORDERS: Record<string, { order: number; swizzle: string }> = {
  R: { order: 1, swizzle: "r001" },
  RG: { order: 3, swizzle: "rg01" },
  RGBA: { order: 8, swizzle: "rgba" },
};
const SRGBA = 14;

export function hsaChannelLayout(format: string): { type: number; order: number; swizzle: string } {
  const [layout = "", encoding] = format.split("_");
  const type = TYPES[`${/\d+/.exec(layout)?.[0]}_${encoding}`];
  const channels = ORDERS[layout.replace(/\d/g, "")];
  if (type === undefined || !channels) {
    throw unsupported(`a kernel's image cannot have the format ${format}`, {
      advice: "Use R, RG or RGBA channels of 8, 16 or 32 bits.",
    });
  }
  return { type, ...channels, ...(encoding === "SRGB" && { order: SRGBA }) };
}

/** The layouts of texels that a texture header can name, by their numbers in Mesa's g80_defs.xml.h and in deko3d. */
import type { NumberFormat, TexelFormat } from "../../../host/texel-format.js";

const ASTC_BLOCKS: Readonly<Record<number, string>> = {
  64: "4x4",
  65: "5x5",
  66: "6x6",
  68: "8x8",
  69: "10x10",
  70: "12x12",
  80: "5x4",
  81: "6x5",
  82: "8x6",
  83: "10x8",
  84: "12x10",
  85: "8x5",
  86: "10x5",
  87: "10x6",
};

/** `channels` are bits from the lowest, and absent where the shader cannot decode a texel. */
type Layout = [name: string, channels?: number[], more?: Partial<TexelFormat>];

/** Two texels that share red and blue. */
const pairOf = (red: number, greens: number[], blue: number): Partial<TexelFormat> => ({
  bytes: 4,
  starts: greens.map((green) => [red, green, blue]),
});

/** Names are VkFormats', or in their style where Vulkan has none. `*` stands for the numeric type. */
export const LAYOUTS: Readonly<Record<number, Layout>> = {
  1: ["R32G32B32A32_*", [32, 32, 32, 32]],
  2: ["R32G32B32_*", [32, 32, 32]],
  3: ["R16G16B16A16_*", [16, 16, 16, 16]],
  4: ["R32G32_*", [32, 32]],
  6: ["ETC2_R8G8B8_*_BLOCK"],
  7: ["R8G8B8A8_*", [8, 8, 8, 8]],
  8: ["R8G8B8A8_*", [8, 8, 8, 8]],
  9: ["A2B10G10R10_*_PACK32", [10, 10, 10, 2]],
  10: ["ETC2_R8G8B8A1_*_BLOCK"],
  11: ["ETC2_R8G8B8A8_*_BLOCK"],
  12: ["R16G16_*", [16, 16]],
  13: ["X8_D24_UNORM_PACK32", [], { bytes: 4 }],
  15: ["R32_*", [32]],
  16: ["BC6H_SFLOAT_BLOCK"],
  17: ["BC6H_UFLOAT_BLOCK"],
  18: ["A4B4G4R4_*_PACK16", [4, 4, 4, 4]],
  19: ["A5B5G5R1_*_PACK16", [1, 5, 5, 5]],
  20: ["A1B5G5R5_*_PACK16", [5, 5, 5, 1]],
  21: ["B5G6R5_*_PACK16", [5, 6, 5]],
  22: ["B6G5R5_*_PACK16", [5, 5, 6]],
  23: ["BC7_*_BLOCK"],
  24: ["R8G8_*", [8, 8]],
  25: ["EAC_R11_*_BLOCK"],
  26: ["EAC_R11G11_*_BLOCK"],
  27: ["R16_*", [16]],
  28: ["Y8_VIDEO_*"],
  29: ["R8_*", [8]],
  30: ["G4R4_*_PACK8", [4, 4]],
  31: ["R1_*"],
  32: ["E5B9G9R9_UFLOAT_PACK32", [9, 9, 9], { number: "UFLOAT", bytes: 4, sharedExponent: true }],
  33: ["B10G11R11_UFLOAT_PACK32", [11, 11, 10], { number: "UFLOAT" }],
  34: ["R8G8B8G8_422_*", [8, 8, 8], pairOf(0, [8, 24], 16)],
  35: ["G8R8G8B8_422_*", [8, 8, 8], pairOf(8, [0, 16], 24)],
  36: ["BC1_RGBA_*_BLOCK"],
  37: ["BC2_*_BLOCK"],
  38: ["BC3_*_BLOCK"],
  39: ["BC4_*_BLOCK"],
  40: ["BC5_*_BLOCK"],
  42: ["X8_D24_UNORM_PACK32", [], { bytes: 4 }],
  43: ["X8_D24_UNORM_PACK32", [], { bytes: 4 }],
  47: ["D32_SFLOAT", [32]],
  58: ["D16_UNORM", [16]],
  ...Object.fromEntries(Object.entries(ASTC_BLOCKS).map(([layout, size]) => [layout, [`ASTC_${size}_*_BLOCK`]])),
};

/** Names no layout. It stands for a format that only the host has. */
export const HOSTS_LAYOUT = 0;

export function channelsOf(layout: number): number[] {
  return LAYOUTS[layout]?.[1] ?? [];
}

/** `numbers` has the type of each channel. The result has no channels where they are of types that no shader decodes. */
export function formatOf(layout: number, numbers: readonly NumberFormat[], srgb: boolean): TexelFormat | undefined {
  if (!LAYOUTS[layout]) return undefined;
  const [pattern, channels = [], more] = LAYOUTS[layout];
  const own = numbers.slice(0, pattern.includes("*") ? channels.length || 1 : 1);
  const isMixed = new Set(own).size > 1;
  const hasGamma = srgb && own.every((each) => each === "UNORM") && channels.every((bits) => bits <= 8);
  const number = hasGamma ? "SRGB" : own[0]!;
  const name = pattern.replace("*", isMixed ? own.join("_") : number);
  const decodes = (each: NumberFormat, at: number): boolean => {
    const bits = channels[at]!;
    if (each.endsWith("INT")) return !isMixed;
    return each === "SFLOAT" ? bits >= 16 : bits < 32 && (each === "UNORM" || bits > 1);
  };
  if (!more?.number && !own.every(decodes)) {
    return { name, number, channels: [], bytes: channels.reduce((sum, bits) => sum + bits, 0) / 8, ...more };
  }
  // The second of two channels is an alpha, which has no gamma.
  const each = isMixed ? own : hasGamma && channels.length === 2 ? (["SRGB", "UNORM"] as const) : undefined;
  return { name, number, channels, ...(each && { numbers: each }), ...more };
}

/** Whether a layout holds depth beside stencil or coverage, so that its channels have types of their own. */
export function hasAspects(layout: number): boolean {
  return (
    layout === 5 || layout === 13 || layout === 14 || (layout >= 41 && layout <= 62 && layout !== 47 && layout !== 58)
  );
}

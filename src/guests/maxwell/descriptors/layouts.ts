/** The layouts of texels that a texture header can name, by their numbers in Mesa's g80_defs.xml.h and in deko3d. */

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

/** VkFormat names, for those whose bits Vulkan lays out alike. `*` stands for the numeric type. */
export const LAYOUTS: Readonly<Record<number, string>> = {
  1: "R32G32B32A32_*",
  2: "R32G32B32_*",
  3: "R16G16B16A16_*",
  4: "R32G32_*",
  6: "ETC2_R8G8B8_*_BLOCK",
  7: "R8G8B8A8_*",
  8: "R8G8B8A8_*",
  9: "A2B10G10R10_*_PACK32",
  10: "ETC2_R8G8B8A1_*_BLOCK",
  11: "ETC2_R8G8B8A8_*_BLOCK",
  12: "R16G16_*",
  13: "X8_D24_UNORM_PACK32",
  15: "R32_*",
  16: "BC6H_SFLOAT_BLOCK",
  17: "BC6H_UFLOAT_BLOCK",
  18: "A4B4G4R4_*_PACK16",
  20: "A1B5G5R5_*_PACK16",
  21: "B5G6R5_*_PACK16",
  23: "BC7_*_BLOCK",
  24: "R8G8_*",
  25: "EAC_R11_*_BLOCK",
  26: "EAC_R11G11_*_BLOCK",
  27: "R16_*",
  29: "R8_*",
  32: "E5B9G9R9_UFLOAT_PACK32",
  33: "B10G11R11_UFLOAT_PACK32",
  36: "BC1_RGBA_*_BLOCK",
  37: "BC2_*_BLOCK",
  38: "BC3_*_BLOCK",
  39: "BC4_*_BLOCK",
  40: "BC5_*_BLOCK",
  42: "X8_D24_UNORM_PACK32",
  43: "X8_D24_UNORM_PACK32",
  47: "D32_SFLOAT",
  58: "D16_UNORM",
  ...Object.fromEntries(Object.entries(ASTC_BLOCKS).map(([layout, size]) => [layout, `ASTC_${size}_*_BLOCK`])),
};

/** Whether a layout holds depth beside stencil or coverage, so that its channels have types of their own. */
export function hasAspects(layout: number): boolean {
  return (
    layout === 5 || layout === 13 || layout === 14 || (layout >= 41 && layout <= 62 && layout !== 47 && layout !== 58)
  );
}

import type { NumberFormat, TexelFormat } from "../../../host/texel-format.js";

const FIXED: readonly NumberFormat[] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT"];
const WHOLE: readonly NumberFormat[] = ["UINT", "SINT", "SFLOAT"];

/** Formats 1 to 77: each layout in turn, once for each of its number formats. `*` stands for the latter. */
const LAYOUTS: readonly [name: string, channels: number[], numbers: readonly NumberFormat[]][] = [
  ["R8_*", [8], FIXED],
  ["R16_*", [16], [...FIXED, "SFLOAT"]],
  ["R8G8_*", [8, 8], FIXED],
  ["R32_*", [32], WHOLE],
  ["R16G16_*", [16, 16], [...FIXED, "SFLOAT"]],
  ["B10G11R11_*_PACK32", [11, 11, 10], [...FIXED, "UFLOAT"]],
  ["B11G11R10_*_PACK32", [10, 11, 11], [...FIXED, "UFLOAT"]],
  ["A10B10G10R2_*_PACK32", [2, 10, 10, 10], FIXED],
  ["A2B10G10R10_*_PACK32", [10, 10, 10, 2], FIXED],
  ["R8G8B8A8_*", [8, 8, 8, 8], FIXED],
  ["R32G32_*", [32, 32], WHOLE],
  ["R16G16B16A16_*", [16, 16, 16, 16], [...FIXED, "SFLOAT"]],
  ["R32G32B32_*", [32, 32, 32], WHOLE],
  ["R32G32B32A32_*", [32, 32, 32, 32], WHOLE],
];

const IMAGE_ONLY: Readonly<Record<number, [name: string, number: NumberFormat]>> = {
  128: ["R8_*", "SRGB"],
  129: ["R8G8_*", "SRGB"],
  130: ["R8G8B8A8_*", "SRGB"],
  132: ["E5B9G9R9_*_PACK32", "UFLOAT"],
  133: ["B5G6R5_*_PACK16", "UNORM"],
  134: ["A1B5G5R5_*_PACK16", "UNORM"],
  135: ["A5B5G5R1_*_PACK16", "UNORM"],
  136: ["A4B4G4R4_*_PACK16", "UNORM"],
  140: ["D32_*", "SFLOAT"],
  141: ["X8_D24_*_PACK32", "UNORM"],
  169: ["BC1_RGBA_*_BLOCK", "UNORM"],
  170: ["BC1_RGBA_*_BLOCK", "SRGB"],
  171: ["BC2_*_BLOCK", "UNORM"],
  172: ["BC2_*_BLOCK", "SRGB"],
  173: ["BC3_*_BLOCK", "UNORM"],
  174: ["BC3_*_BLOCK", "SRGB"],
  175: ["BC4_*_BLOCK", "UNORM"],
  176: ["BC4_*_BLOCK", "SNORM"],
  177: ["BC5_*_BLOCK", "UNORM"],
  178: ["BC5_*_BLOCK", "SNORM"],
  179: ["BC6H_*_BLOCK", "UFLOAT"],
  180: ["BC6H_*_BLOCK", "SFLOAT"],
  181: ["BC7_*_BLOCK", "UNORM"],
  182: ["BC7_*_BLOCK", "SRGB"],
};

const LAST_FORMAT = 182;

/** Undefined for 0, which marks an unbound resource, and for numbers that name no format we know. */
export function texelFormat(code: number): TexelFormat | undefined {
  let first = 1;
  for (const [name, channels, numbers] of LAYOUTS) {
    const number = numbers[code - first];
    if (number) return { name: name.replace("*", number), channels, number };
    first += numbers.length;
  }
  const other = IMAGE_ONLY[code];
  return other && { name: other[0].replace("*", other[1]), channels: [], number: other[1] };
}

/** The inverse of `texelFormat`. */
export function texelFormatCode(name: string): number | undefined {
  for (let code = 1; code <= LAST_FORMAT; code++) if (texelFormat(code)?.name === name) return code;
  return undefined;
}

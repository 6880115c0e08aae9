/** RDNA2's formats, by the numbers that descriptors and typed instructions have for them. */

import type { NumberFormat, TexelFormat } from "../../../host/texel-format.js";
import { times } from "../../../support/lists.js";

const FIXED: readonly NumberFormat[] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT"];
const WHOLE: readonly NumberFormat[] = ["UINT", "SINT", "SFLOAT"];
const PLAIN: readonly NumberFormat[] = ["UNORM", "UINT"];
const SHARED: readonly NumberFormat[] = ["UNORM", "SNORM", "UINT", "SRGB"];
const COLOR: readonly NumberFormat[] = ["UNORM", "SRGB"];

/** FMASK formats, from 156 on. */
const FRAGMENT_MASKS =
  "8_S2_F1 8_S4_F1 8_S8_F1 8_S2_F2 8_S4_F2 8_S4_F4 16_S16_F1 16_S8_F2 32_S16_F2 32_S8_F4 32_S8_F8 64_S16_F4 64_S16_F8";

type Layout = [
  first: number,
  name: string,
  channels: number[],
  numbers: readonly NumberFormat[],
  more?: Partial<TexelFormat>,
];

/** Each layout once for each of its number formats, for which `*` stands. Buffers have those below 78. */
const LAYOUTS: readonly Layout[] = [
  [1, "R8_*", [8], FIXED],
  [7, "R16_*", [16], [...FIXED, "SFLOAT"]],
  [14, "R8G8_*", [8, 8], FIXED],
  [20, "R32_*", [32], WHOLE],
  [23, "R16G16_*", [16, 16], [...FIXED, "SFLOAT"]],
  [30, "B10G11R11_*_PACK32", [11, 11, 10], [...FIXED, "UFLOAT"]],
  [37, "B11G11R10_*_PACK32", [10, 11, 11], [...FIXED, "UFLOAT"]],
  [44, "A10B10G10R2_*_PACK32", [2, 10, 10, 10], FIXED],
  [50, "A2B10G10R10_*_PACK32", [10, 10, 10, 2], FIXED],
  [56, "R8G8B8A8_*", [8, 8, 8, 8], FIXED],
  [62, "R32G32_*", [32, 32], WHOLE],
  [65, "R16G16B16A16_*", [16, 16, 16, 16], [...FIXED, "SFLOAT"]],
  [72, "R32G32B32_*", [32, 32, 32], WHOLE],
  [75, "R32G32B32A32_*", [32, 32, 32, 32], WHOLE],
  [128, "R8_*", [8], ["SRGB"]],
  [129, "R8G8_*", [8, 8], ["SRGB"]],
  [130, "R8G8B8A8_*", [8, 8, 8, 8], ["SRGB"]],
  [131, "A2B10G10R10_*_PACK32", [10, 10, 10, 2], ["6E4"]],
  [132, "E5B9G9R9_*_PACK32", [9, 9, 9], ["UFLOAT"], { bytes: 4, sharedExponent: true }],
  [133, "B5G6R5_*_PACK16", [5, 6, 5], ["UNORM"]],
  [134, "A1B5G5R5_*_PACK16", [5, 5, 5, 1], ["UNORM"]],
  [135, "A5B5G5R1_*_PACK16", [1, 5, 5, 5], ["UNORM"]],
  [136, "A4B4G4R4_*_PACK16", [4, 4, 4, 4], ["UNORM"]],
  [137, "G4R4_*_PACK8", [4, 4], ["UNORM"]],
  [138, "R1_*", [], ["UNORM"]],
  [139, "R1_REVERSED_*", [], ["UNORM"]],
  [140, "D32_*", [32], ["SFLOAT"]],
  [141, "X8_D24_*_PACK32", [24, 8], ["UNORM"]],
  [142, "G8R24_*_PACK32", [24, 8], ["UINT"]],
  [143, "G24R8_*_PACK32", [8, 24], PLAIN],
  [145, "R32G8X24_*", [32, 8], ["UINT"], { bytes: 8 }],
  [146, "R32X32_*", [32], ["SFLOAT"], { bytes: 8 }],
  [
    147,
    "R8G8B8G8_422_*",
    [8, 8, 8],
    SHARED,
    {
      bytes: 4,
      starts: [
        [0, 8, 16],
        [0, 24, 16],
      ],
    },
  ],
  [
    151,
    "G8R8G8B8_422_*",
    [8, 8, 8],
    SHARED,
    {
      bytes: 4,
      starts: [
        [8, 0, 24],
        [8, 16, 24],
      ],
    },
  ],
  ...FRAGMENT_MASKS.split(" ").map((name, index): Layout => [156 + index, `FMASK${name}`, [], ["UINT"]]),
  [169, "BC1_RGBA_*_BLOCK", [], COLOR],
  [171, "BC2_*_BLOCK", [], COLOR],
  [173, "BC3_*_BLOCK", [], COLOR],
  [175, "BC4_*_BLOCK", [], ["UNORM", "SNORM"]],
  [177, "BC5_*_BLOCK", [], ["UNORM", "SNORM"]],
  [179, "BC6H_*_BLOCK", [], ["UFLOAT", "SFLOAT"]],
  [181, "BC7_*_BLOCK", [], COLOR],
  // Those of video surfaces differ from their namesakes only in how they are compressed.
  [265, "R8_*", [8], PLAIN],
  [267, "R8G8_*", [8, 8], PLAIN],
  [269, "R8G8B8A8_*", [8, 8, 8, 8], PLAIN],
  [271, "VYUY8_*", [], PLAIN],
  [273, "B10G11R11_*_PACK32", [11, 11, 10], PLAIN],
  [275, "A2B10G10R10_*_PACK32", [10, 10, 10, 2], PLAIN],
  [277, "R16G16B16A16_*", [16, 16, 16, 16], PLAIN],
  [279, "R10X6_*_PACK16", [10], PLAIN, { bytes: 2, starts: [[6]] }],
  [281, "R10X6G10X6_*_2PACK16", [10, 10], PLAIN, { bytes: 4, starts: [[6, 22]] }],
  [283, "R10X6G10X6B10X6A10X6_*_4PACK16", [10, 10, 10, 10], PLAIN, { bytes: 8, starts: [[6, 22, 38, 54]] }],
  [285, "A2B10G10R10_*_PACK32", [10, 10, 10, 2], ["7E3"]],
  [286, "YCBCR_*", [], [...FIXED, "SRGB"]],
];

/** A float whose reference is clamped in a comparison, as that of a normalized format is. */
export const CLAMPED_FLOAT = "D32_SFLOAT";

const FORMATS = new Map<number, TexelFormat>(
  LAYOUTS.flatMap(([first, name, channels, numbers, more]) =>
    numbers.map(
      (number, index) => [first + index, { name: name.replace("*", number), channels, number, ...more }] as const,
    ),
  ),
);

/** Undefined for 0, which marks an unbound resource, and for numbers that name no format. */
export function texelFormat(code: number): TexelFormat | undefined {
  return FORMATS.get(code);
}

/** One generation's numbers for the formats of images, or of buffers. Its table is made when it is first needed. */
export class Formats {
  private table: (TexelFormat | undefined)[] | undefined;

  constructor(
    readonly count: number,
    private readonly formatOf: (code: number) => TexelFormat | undefined,
  ) {}

  /** By number. An image's last is undefined, and stands for all later ones. */
  get all(): readonly (TexelFormat | undefined)[] {
    this.table ??= times(this.count, this.formatOf);
    return this.table;
  }

  codeOf(name: string): number | undefined {
    const code = this.all.findIndex((format) => format?.name === name);
    return code < 0 ? undefined : code;
  }
}

export function fragmentMaskOf({ name }: TexelFormat): { samples: number; fragments: number } | undefined {
  const [, samples, fragments] = /^FMASK\d+_S(\d+)_F(\d)$/.exec(name) ?? [];
  return samples === undefined ? undefined : { samples: Number(samples), fragments: Number(fragments) };
}

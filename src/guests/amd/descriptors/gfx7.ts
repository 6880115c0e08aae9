/** GCN's descriptors, as they differ from RDNA2's. A format there is a data format and a number format. */
import type { TexelFormat } from "../../../host/texel-format.js";
import { times } from "../../../support/lists.js";
import { Formats, texelFormat } from "./formats.js";
import { ABSENT, BUFFER_FIELDS, IMAGE_FIELDS, type Layouts, SAMPLER_FIELDS } from "./layouts.js";

/** By data format, from 1: the numbers of RDNA2's formats that lay their bits out alike. */
const DATA_FORMATS = `
  1-6,128 7-13 14-19,129 20-22 23-29 30-36 37-43 44-49 50-55 56-61,130 62-64 65-71 72-74 75-77 -
  133 134 135 136 141-142 143-144 145-146 - - - - - - - - - 147-150 151-154 132
  169-170 171-172 173-174 175-176 177-178 179-180 181-182 - - 156 157 158 159 160 161 162 163 164 165 166 167 168 137`;
const BC6 = 40;
const BC6_NUMBERS = ["UFLOAT", "SFLOAT"];
const NUMBER_FORMATS = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", undefined, "FLOAT", undefined, "SRGB"];
const [SSCALED, SNORM_OGL] = [3, 6];
const BUFFER_DATA_FORMATS = 15;

let rows: string[] | undefined;

function formatOf(data: number, number: number): TexelFormat | undefined {
  rows ??= DATA_FORMATS.trim().split(/\s+/);
  const wanted = (data === BC6 ? BC6_NUMBERS : NUMBER_FORMATS)[number];
  const codes = (rows[data - 1] ?? "-").split(",").flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return times(last - first + 1, (index) => first + index);
  });
  return wanted === undefined ? undefined : codes.map(texelFormat).find((format) => format?.number.endsWith(wanted));
}

/** OpenGL's old signed fractions, which have no zero. They are decoded as whole numbers first. */
export const lacksZero = ({ name }: TexelFormat): boolean => name.includes("SNORM_OGL");

function bufferFormat(code: number): TexelFormat | undefined {
  if ((code & 7) !== SNORM_OGL) return formatOf(code >> 3, code & 7);
  const whole = formatOf(code >> 3, SSCALED);
  return whole && { ...whole, name: whole.name.replace("SSCALED", "SNORM_OGL") };
}

export const GFX7_LAYOUTS: Layouts = {
  title: "GCN",
  buffer: { ...BUFFER_FIELDS, rangeCheck: ABSENT, elementSize: [3, 19, 2], dataFormat: [3, 15, 4] },
  image: {
    ...IMAGE_FIELDS,
    addressHigh: [1, 0, 6],
    format: [1, 20, 10],
    widthLow: [2, 0, 2],
    widthHigh: [2, 2, 12],
    pitch: [4, 13, 14],
    baseLayer: [5, 0, 13],
    lastLayer: [5, 13, 13],
    resourceLevel: ABSENT,
    borderOrder: ABSENT,
    sliced: ABSENT,
    maxLevel: ABSENT,
    cornerSamples: ABSENT,
    compressed: ABSENT,
    metadataLow: ABSENT,
  },
  sampler: { ...SAMPLER_FIELDS, skipDegamma: ABSENT, adjusts: ABSENT },
  unused: {
    buffer: [0, 0x4000_0000, 0, 0x3f00_7fff],
    typedBuffer: [0, 0x4000_0000, 0, 0x3f00_0000],
    image: [0, 0xc000_00c0, 0x7000_0000, 0x0c00_0000, 0xf800_0000, 0xfc00_0000, 0x001f_ffff, 0],
    sampler: [0x87e7_0000, 0xff00_0000, 0xe000_0000, 0x3fff_f000],
  },
  imageFormats: new Formats(641, (code) => formatOf(code & 63, code >> 6)),
  bufferFormats: new Formats(8 * BUFFER_DATA_FORMATS, bufferFormat),
  linearTilings: [8, 31],
  tilingBase: 32,
  hasPitch: true,
  typeShapesAddresses: true,
};

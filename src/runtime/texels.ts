/** Converts between texels and numbers, for any uncompressed format: its Vulkan name spells its layout. */

import { namedFormat } from "../host/texel-format.js";
import { f16FromBits, f16ToBits } from "../ir/bits.js";
import { formatInfo } from "../jobs/image-layout.js";
import { viewOf } from "../support/bytes.js";
import { unsupported } from "../support/errors.js";

interface Channel {
  /** 0 to 3 for red, green, blue and alpha. Depth counts as red. */
  index: number;
  /** The position of its lowest bit in the texel. */
  offset: number;
  bits: number;
  encoding: Encoding;
}

interface Encoding {
  decode(raw: number, bits: number): number;
  encode(value: number, bits: number): number;
}

const floatBits = new DataView(new ArrayBuffer(4));
const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value || 0, least), most);
const signed = (raw: number, bits: number): number => (raw >= 2 ** (bits - 1) ? raw - 2 ** bits : raw);

const UINT: Encoding = { decode: (raw) => raw, encode: (value, bits) => clamp(Math.round(value), 0, 2 ** bits - 1) };
const SINT: Encoding = {
  decode: signed,
  encode: (value, bits) => clamp(Math.round(value), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1),
};
const UNORM: Encoding = {
  decode: (raw, bits) => raw / (2 ** bits - 1),
  encode: (value, bits) => Math.round(clamp(value, 0, 1) * (2 ** bits - 1)),
};

const ENCODINGS: Record<string, Encoding> = {
  UINT,
  SINT,
  USCALED: UINT,
  SSCALED: SINT,
  UNORM,
  SNORM: {
    decode: (raw, bits) => Math.max(signed(raw, bits) / (2 ** (bits - 1) - 1), -1),
    encode: (value, bits) => Math.round(clamp(value, -1, 1) * (2 ** (bits - 1) - 1)),
  },
  SRGB: {
    decode(raw, bits) {
      const value = UNORM.decode(raw, bits);
      return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    },
    encode: (value, bits) =>
      UNORM.encode(value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055, bits),
  },
  SFLOAT: {
    decode(raw, bits) {
      floatBits.setUint32(0, raw);
      return bits === 16 ? f16FromBits(raw) : floatBits.getFloat32(0);
    },
    encode(value, bits) {
      floatBits.setFloat32(0, value);
      return bits === 16 ? f16ToBits(value) : floatBits.getUint32(0);
    },
  },
  // Floats of 10 and 11 bits are halves without the sign and the last digits.
  UFLOAT: {
    decode: (raw, bits) => f16FromBits(raw << (15 - bits)),
    encode: (value, bits) => (f16ToBits(Math.max(value, 0)) & 0x7fff) >> (15 - bits),
  },
};

/** Reads and writes the texels of one format as red, green, blue and alpha. Missing channels read as 0, 0, 0, 1. */
export class TexelCodec {
  readonly texelBytes: number;
  private readonly sharesExponent: boolean;
  private readonly channels: readonly Channel[];

  constructor(format: string) {
    this.texelBytes = formatInfo(format).blockBytes;
    this.sharesExponent = format.startsWith("E5B9G9R9");
    this.channels = this.sharesExponent ? [] : channelsOf(format);
  }

  /** Four numbers for each texel. */
  decode(texels: Uint8Array): Float64Array {
    const count = Math.floor(texels.length / this.texelBytes);
    const values = new Float64Array(4 * count);
    const view = viewOf(texels);
    for (let texel = 0; texel < count; texel++) {
      values[4 * texel + 3] = 1;
      if (this.sharesExponent) {
        const word = view.getUint32(4 * texel, true);
        values.set(
          [0, 9, 18].map((start) => ((word >>> start) & 511) * 2 ** ((word >>> 27) - 24)),
          4 * texel,
        );
      }
      for (const { index, offset, bits, encoding } of this.channels) {
        values[4 * texel + index] = encoding.decode(readBits(view, texel * this.texelBytes, offset, bits), bits);
      }
    }
    return values;
  }

  encode(values: ArrayLike<number>): Uint8Array {
    if (this.sharesExponent) throw noNumbers("E5B9G9R9_UFLOAT_PACK32");
    const texels = new Uint8Array((values.length / 4) * this.texelBytes);
    for (let texel = 0; texel < values.length / 4; texel++) {
      for (const { index, offset, bits, encoding } of this.channels) {
        const raw = encoding.encode(values[4 * texel + index]!, bits) & (2 ** bits - 1);
        const shifted = raw << (offset % 8);
        for (let byte = 0; 8 * byte < (offset % 8) + bits; byte++) {
          texels[texel * this.texelBytes + (offset >> 3) + byte]! |= shifted >>> (8 * byte);
        }
      }
    }
    return texels;
  }
}

function noNumbers(format: string): Error {
  return unsupported(`texels of ${format} cannot be converted to or from numbers`, {
    advice: "Use them as raw bytes.",
  });
}

/** No channel spans more than four bytes. */
function readBits(view: DataView, texel: number, offset: number, bits: number): number {
  let word = 0;
  for (let byte = 0; 8 * byte < (offset % 8) + bits; byte++)
    word |= view.getUint8(texel + (offset >> 3) + byte) << (8 * byte);
  return ((word >>> (offset % 8)) & (2 ** bits - 1)) >>> 0;
}

function channelsOf(format: string): Channel[] {
  const { layout, components } = namedFormat(format);
  return components.map((index, at) => ({
    index,
    offset: layout.starts![0]![at]!,
    bits: layout.channels[at]!,
    encoding: ENCODINGS[layout.numbers?.[at] ?? layout.number]!,
  }));
}

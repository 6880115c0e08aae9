/** Converts the texels of typed buffers, in the shader: Vulkan's texel buffers have neither strides nor swizzles. */

import type { TexelType } from "../host/reflection.js";
import type { NumberFormat, TexelFormat } from "../host/texel-format.js";
import { texelBytes } from "../host/texel-format.js";
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { F32, U32, vectorType } from "../ir/types.js";
import { times } from "../support/lists.js";
import { bitField, withLiteral } from "./context.js";

const PAIR = vectorType(F32, 2);
/** The 10- and 11-bit floats are halves without their sign and their last bits. */
const HALF_MAGNITUDE_BITS = 15;

/** The values of a descriptor's channel selects. */
const Select = { One: 1, FirstChannel: 4 } as const;

function channelStarts({ channels }: TexelFormat): number[] {
  return channels.map((_, index) => channels.slice(0, index).reduce((sum, bits) => sum + bits, 0));
}

function halfToFloat(b: Builder, word: Inst): Inst {
  return b.extract(b.convert(op.unpackHalf2x16, PAIR, word), 0);
}

function floatToHalf(b: Builder, value: Inst): Inst {
  return b.convert(op.packHalf2x16, U32, b.construct(PAIR, [value, b.f32(0)]));
}

/** A component as the 16-bit forms of instructions hold it. */
export function narrowed(b: Builder, word: Inst, isFloat: boolean): Inst {
  return isFloat ? floatToHalf(b, b.bitcast(F32, word)) : withLiteral(b, op.bitAnd, word, 0xffff);
}

export function widened(b: Builder, half: Inst, type: TexelType): Inst {
  if (type === "float") return b.bitcast(U32, halfToFloat(b, half));
  return b.op(type === "sint" ? op.sbfe : op.ubfe, half, b.u32(0), b.u32(16));
}

/** The channels of a texel, as words. */
export function decodeTexel(b: Builder, format: TexelFormat, words: readonly Inst[]): Inst[] {
  return channelStarts(format).map((start, index) => {
    const bits = format.channels[index]!;
    const word = words[start >> 5]!;
    return bits === 32 ? word : b.bitcast(U32, decodeChannel(b, format.number, word, start & 31, bits));
  });
}

function decodeChannel(b: Builder, number: NumberFormat, word: Inst, start: number, bits: number): Inst {
  const unsigned = () => bitField(b, word, start, bits);
  const signed = () => b.op(op.sbfe, word, b.u32(start), b.u32(bits));
  switch (number) {
    case "UNORM":
      return b.op(op.fdiv, b.convert(op.utof, F32, unsigned()), b.f32(2 ** bits - 1));
    case "SNORM":
      return b.op(op.fmax, b.op(op.fdiv, b.convert(op.stof, F32, signed()), b.f32(2 ** (bits - 1) - 1)), b.f32(-1));
    case "USCALED":
      return b.convert(op.utof, F32, unsigned());
    case "SSCALED":
      return b.convert(op.stof, F32, signed());
    case "SINT":
      return signed();
    case "SFLOAT":
      return halfToFloat(b, unsigned());
    case "UFLOAT":
      return halfToFloat(b, withLiteral(b, op.shl, unsigned(), HALF_MAGNITUDE_BITS - bits));
    default:
      return unsigned();
  }
}

/** The words of a texel. Channels that are not given are 0. */
export function encodeTexel(b: Builder, format: TexelFormat, channels: readonly Inst[]): Inst[] {
  const words = times(Math.ceil(texelBytes(format) / 4), () => b.u32(0));
  for (const [index, start] of channelStarts(format).entries()) {
    const bits = format.channels[index]!;
    const channel = channels[index] ?? b.u32(0);
    const encoded = bits === 32 ? channel : bitField(b, encodeChannel(b, format.number, channel, bits), 0, bits);
    words[start >> 5] = b.op(op.bitOr, words[start >> 5]!, withLiteral(b, op.shl, encoded, start & 31));
  }
  return words;
}

function encodeChannel(b: Builder, number: NumberFormat, word: Inst, bits: number): Inst {
  const value = b.bitcast(F32, word);
  const [top, signedTop] = [2 ** bits - 1, 2 ** (bits - 1) - 1];
  const rounded = (scale: number, low: number, high: number) => {
    const scaled = b.select(b.op(op.isNan, value), b.f32(0), b.op(op.fmul, value, b.f32(scale)));
    return b.convert(op.ftos, U32, b.op(op.roundEven, b.op(op.fclamp, scaled, b.f32(low), b.f32(high))));
  };
  switch (number) {
    case "UNORM":
      return rounded(top, 0, top);
    case "SNORM":
      return rounded(signedTop, -signedTop, signedTop);
    case "USCALED":
      return rounded(1, 0, top);
    case "SSCALED":
      return rounded(1, -signedTop - 1, signedTop);
    case "SINT":
      return b.op(op.sclamp, word, b.u32(-signedTop - 1), b.u32(signedTop));
    case "SFLOAT":
      return floatToHalf(b, value);
    case "UFLOAT": {
      const positive = b.select(b.op(op.folt, value, b.f32(0)), b.f32(0), value);
      return withLiteral(b, op.lshr, floatToHalf(b, positive), HALF_MAGNITUDE_BITS - bits);
    }
    default:
      return withLiteral(b, op.umin, word, top);
  }
}

/** The four components that a descriptor's channel selects make of a texel's channels. */
export function selectChannels(b: Builder, type: TexelType, channels: readonly Inst[], selects: Inst): Inst[] {
  const one = type === "float" ? b.bitcast(U32, b.f32(1)) : b.u32(1);
  const four = [0, 1, 2, 3].map((index) => channels[index] ?? (index === 3 ? one : b.u32(0)));
  return four.map((_, component) => {
    const select = bitField(b, selects, 3 * component, 3);
    const constant = b.select(withLiteral(b, op.ieq, select, Select.One), one, b.u32(0));
    const pick = (other: Inst, channel: Inst, index: number) =>
      b.select(withLiteral(b, op.ieq, select, Select.FirstChannel + index), channel, other);
    return four.reduce(pick, constant);
  });
}

/** The inverse, for a store: each channel takes the first component that selects it. */
export function unselectChannels(b: Builder, components: readonly Inst[], selects: Inst): Inst[] {
  return [0, 1, 2, 3].map((channel) =>
    components.reduceRight((other, component, index) => {
      const selected = withLiteral(b, op.ieq, bitField(b, selects, 3 * index, 3), Select.FirstChannel + channel);
      return b.select(selected, component, other);
    }, b.u32(0)),
  );
}

/** Channel selects that pass red, green, blue and alpha through. */
export const IDENTITY_SELECTS = 0xfac;

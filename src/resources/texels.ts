/**
 * Converts texels in the shader: those of typed buffers, since Vulkan's texel buffers have neither strides nor swizzles,
 * and those of images whose format the host lacks.
 */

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

/** The bias and the bits of the mantissa of the floats that are not cut from a half. */
const SMALL_FLOATS = { "6E4": [7, 6], "7E3": [3, 7] } as const;
const SHARED_EXPONENT = { start: 27, bits: 5, bias: 15, mantissaBits: 9, greatest: 65408 } as const;
const F32_MANTISSA_BITS = 23;
const F32_BIAS = 127;
const ALPHA = 3;

function numberOf({ number, numbers }: TexelFormat, channel: number): NumberFormat {
  if (numbers) return numbers[channel]!;
  return channel === ALPHA && (number === "SRGB" || number in SMALL_FLOATS) ? "UNORM" : number;
}

/** 2 to the power of a word plus a literal. */
function powerOfTwo(b: Builder, exponent: Inst, more: number): Inst {
  return b.bitcast(F32, withLiteral(b, op.shl, withLiteral(b, op.iadd, exponent, F32_BIAS + more), F32_MANTISSA_BITS));
}

function exponentOf(b: Builder, positive: Inst, bias: number): Inst {
  return withLiteral(b, op.iadd, withLiteral(b, op.lshr, b.bitcast(U32, positive), F32_MANTISSA_BITS), bias - F32_BIAS);
}

function channelStarts({ channels, starts }: TexelFormat, which = 0): readonly number[] {
  return starts?.[which] ?? channels.map((_, index) => channels.slice(0, index).reduce((sum, bits) => sum + bits, 0));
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

/** The channels of a texel, as words. `which` chooses among texels that share their bits. */
export function decodeTexel(b: Builder, format: TexelFormat, words: readonly Inst[], which = 0): Inst[] {
  return channelStarts(format, which).map((start, index) => {
    const bits = format.channels[index]!;
    const word = words[start >> 5]!;
    if (bits === 32) return word;
    if (!format.sharedExponent)
      return b.bitcast(U32, decodeChannel(b, numberOf(format, index), word, start & 31, bits));
    const exponent = bitField(b, word, SHARED_EXPONENT.start, SHARED_EXPONENT.bits);
    const scale = powerOfTwo(b, exponent, -SHARED_EXPONENT.bias - bits);
    return b.bitcast(U32, b.op(op.fmul, b.convert(op.utof, F32, bitField(b, word, start, bits)), scale));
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
    case "SRGB": {
      const encoded = decodeChannel(b, "UNORM", word, start, bits);
      const curved = b.op(op.pow, b.op(op.fdiv, b.op(op.fadd, encoded, b.f32(0.055)), b.f32(1.055)), b.f32(2.4));
      const linear = b.select(b.op(op.fole, encoded, b.f32(0.04045)), b.op(op.fdiv, encoded, b.f32(12.92)), curved);
      return b.select(withLiteral(b, op.ieq, unsigned(), 2 ** bits - 1), b.f32(1), linear);
    }
    case "6E4":
    case "7E3": {
      const [bias, mantissaBits] = SMALL_FLOATS[number];
      const exponent = withLiteral(b, op.umax, withLiteral(b, op.lshr, unsigned(), mantissaBits), 1);
      const mantissa = b.op(
        op.isub,
        unsigned(),
        withLiteral(b, op.shl, withLiteral(b, op.isub, exponent, 1), mantissaBits),
      );
      return b.op(op.fmul, b.convert(op.utof, F32, mantissa), powerOfTwo(b, exponent, -bias - mantissaBits));
    }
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
  if (format.sharedExponent) return [withSharedExponent(b, channels.slice(0, 3))];
  const words = times(Math.ceil(texelBytes(format) / 4), () => b.u32(0));
  for (const [index, start] of channelStarts(format).entries()) {
    const bits = format.channels[index]!;
    const channel = channels[index] ?? b.u32(0);
    const encoded =
      bits === 32 ? channel : bitField(b, encodeChannel(b, numberOf(format, index), channel, bits), 0, bits);
    words[start >> 5] = b.op(op.bitOr, words[start >> 5]!, withLiteral(b, op.shl, encoded, start & 31));
  }
  return words;
}

/** As Vulkan's "RGB to Shared Exponent Conversion" has it. */
function withSharedExponent(b: Builder, channels: readonly Inst[]): Inst {
  const { start, bias, mantissaBits, greatest } = SHARED_EXPONENT;
  const values = channels.map((word) => b.op(op.nclamp, b.bitcast(F32, word), b.f32(0), b.f32(greatest)));
  const largest = values.reduce((x, y) => b.op(op.fmax, x, y), b.f32(2 ** (-bias - 1)));
  const mantissa = (value: Inst, exponent: Inst): Inst => {
    const scale = powerOfTwo(b, b.op(op.isub, b.u32(0), exponent), bias + mantissaBits);
    return b.convert(op.ftou, U32, b.op(op.fadd, b.op(op.fmul, value, scale), b.f32(0.5)));
  };
  const least = exponentOf(b, largest, bias + 1);
  const exponent = b.op(op.iadd, least, withLiteral(b, op.lshr, mantissa(largest, least), mantissaBits));
  return values.reduce(
    (word, value, index) =>
      b.op(op.bitOr, word, withLiteral(b, op.shl, mantissa(value, exponent), index * mantissaBits)),
    withLiteral(b, op.shl, exponent, start),
  );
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
    case "SRGB": {
      const linear = b.op(op.nclamp, value, b.f32(0), b.f32(1));
      const curved = b.op(op.fsub, b.op(op.fmul, b.op(op.pow, linear, b.f32(1 / 2.4)), b.f32(1.055)), b.f32(0.055));
      const encoded = b.select(b.op(op.fole, linear, b.f32(0.0031308)), b.op(op.fmul, linear, b.f32(12.92)), curved);
      return encodeChannel(b, "UNORM", encoded, bits);
    }
    case "6E4":
    case "7E3": {
      const [bias, mantissaBits] = SMALL_FLOATS[number];
      const positive = b.op(op.nclamp, value, b.f32(0), b.f32(2 ** (2 ** (bits - mantissaBits) - bias)));
      const exponent = exponentOf(b, b.op(op.fmax, positive, b.f32(2 ** (1 - bias))), bias);
      const scale = powerOfTwo(b, b.op(op.isub, b.u32(0), exponent), bias + mantissaBits);
      const mantissa = b.convert(op.ftou, U32, b.op(op.roundEven, b.op(op.fmul, positive, scale)));
      const sum = b.op(op.iadd, mantissa, withLiteral(b, op.shl, withLiteral(b, op.isub, exponent, 1), mantissaBits));
      return withLiteral(b, op.umin, sum, top);
    }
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

export function oneIn(b: Builder, type: TexelType): Inst {
  return type === "float" ? b.bitcast(U32, b.f32(1)) : b.u32(1);
}

/** The four components that a descriptor's channel selects make of a texel's channels. */
export function selectChannels(b: Builder, type: TexelType, channels: readonly Inst[], selects: Inst): Inst[] {
  const one = oneIn(b, type);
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

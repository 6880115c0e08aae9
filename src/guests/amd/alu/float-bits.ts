/** Floats taken apart with integer operations, which no host flushes or rounds. */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, F64, type Type, U32, U64 } from "../../../ir/types.js";
import { type Arithmetic, constantOf, widthOf } from "../lift/arithmetic.js";
import { leadingZeros } from "./bit-ops.js";

export interface FloatFormat {
  readonly width: number;
  readonly fractionBits: number;
  readonly bias: number;
}

export const FORMATS: Record<number, FloatFormat> = {
  16: { width: 16, fractionBits: 10, bias: 15 },
  32: { width: 32, fractionBits: 23, bias: 127 },
  64: { width: 64, fractionBits: 52, bias: 1023 },
};

export function formatOf(x: Inst): FloatFormat {
  return FORMATS[widthOf(x)]!;
}

export function bitsOf(b: Arithmetic, x: Inst): Inst {
  return b.bitcast(x.type === F64 ? U64 : U32, x);
}

function magnitudeOf(b: Arithmetic, bits: Inst, { width }: FloatFormat): Inst {
  return b.bitAnd(bits, b.int(bits.type, (1n << BigInt(width - 1)) - 1n));
}

/** The exponent field, as a word. */
export function biasedExponent(b: Arithmetic, x: Inst): Inst {
  return x.type === F64 ? b.field(b.high32(bitsOf(b, x)), 20, 11) : b.field(bitsOf(b, x), 23, 8);
}

/** `magnitude` with the sign bit of `signs`, which is an integer as wide as it. */
export function withSignOf(b: Arithmetic, magnitude: Inst, signs: Inst): Inst {
  const format = formatOf(magnitude);
  const sign = b.bitAnd(signs, 2 ** (format.width - 1));
  return b.bitcast(magnitude.type, b.bitOr(magnitudeOf(b, bitsOf(b, magnitude), format), sign));
}

/** 2 to the power of an exponent in the normal range. */
function powerOfTwo(b: Arithmetic, type: Type, exponent: Inst): Inst {
  if (type === F32) return b.bitcast(F32, b.shl(b.add(exponent, 127), 23));
  return b.bitcast(F64, b.pack64(b.u32(0), b.shl(b.add(exponent, 1023), 20)));
}

/**
 * x × 2^exponent for any exponent, where the host's `Ldexp` takes only those of its format. The factor nearest to 1
 * comes first, so that only the last product can round.
 */
export function ldexp(b: Arithmetic, x: Inst, exponent: Inst): Inst {
  const { bias } = formatOf(x);
  const isNormal = (choice: Inst): boolean => Math.abs((constantOf(choice) ?? bias) | 0) < bias;
  const choices = exponent.args.slice(1);
  if (exponent.op === op.select && choices.every(isNormal)) {
    const [first, second] = choices.map((choice) => powerOfTwo(b, x.type, choice));
    return b.fmul(x, b.select(exponent.args[0]!, first!, second!));
  }
  const steps: Inst[] = [];
  for (let rest = exponent; steps.length < 3 && constantOf(rest) !== 0; rest = b.sub(rest, steps[0]!)) {
    steps.unshift(b.sclamp(rest, 1 - bias, bias));
  }
  return steps.reduce((product, step) => b.fmul(product, powerOfTwo(b, x.type, step)), x);
}

/** How far a denormal must move left to become normal, and whether the value is finite and not zero. */
function normalization(b: Arithmetic, x: Inst): { magnitude: Inst; shift: Inst; isNumber: Inst } {
  const format = formatOf(x);
  const { width, fractionBits, bias } = format;
  const magnitude = magnitudeOf(b, bitsOf(b, x), format);
  const shift = b.on(op.smax, b.add(leadingZeros(b, magnitude), fractionBits + 1 - width), 0);
  const isNumber = b.and(b.ne(magnitude, 0), b.ult(magnitude, (2 * bias + 1) * 2 ** fractionBits));
  return { magnitude, shift, isNumber };
}

/** In [0.5, 1), with the sign of `x`. Zero, infinity and NaN stay as they are. */
export function frexpMantissa(b: Arithmetic, x: Inst): Inst {
  const { fractionBits, bias } = formatOf(x);
  const { magnitude, shift, isNumber } = normalization(b, x);
  const fraction = b.bitAnd(b.shl(magnitude, shift), 2 ** fractionBits - 1);
  const mantissa = b.bitcast(x.type, b.bitOr(fraction, (bias - 1) * 2 ** fractionBits));
  return b.select(isNumber, withSignOf(b, mantissa, bitsOf(b, x)), x);
}

export function frexpExponent(b: Arithmetic, x: Inst): Inst {
  const { shift, isNumber } = normalization(b, x);
  const exponent = b.sub(b.on(op.umax, biasedExponent(b, x), 1), shift);
  return b.pick(isNumber, b.add(exponent, 1 - formatOf(x).bias), 0);
}

/**
 * Whether a float, given by its bits, is in one of the classes of `mask`. From bit 0 they are signalling NaN, quiet
 * NaN, the negative infinity, normals, denormals and zero, then the positive ones in the opposite order.
 */
export function isInClass(b: Arithmetic, bits: Inst, format: FloatFormat, mask: Inst): Inst {
  const magnitude = magnitudeOf(b, bits, format);
  const normal = 1n << BigInt(format.fractionBits);
  const infinity = BigInt(2 * format.bias + 1) * normal;
  const classes = [
    { negative: 5, positive: 6, from: 0n, to: 1n },
    { negative: 4, positive: 7, from: 1n, to: normal },
    { negative: 3, positive: 8, from: normal, to: infinity },
    { negative: 2, positive: 9, from: infinity, to: infinity + 1n },
    { negative: 0, positive: 0, from: infinity + 1n, to: infinity + normal / 2n },
    { negative: 1, positive: 1, from: infinity + normal / 2n, to: infinity + normal },
  ];
  const isNegative = b.ne(magnitude, bits);
  const known = constantOf(mask);
  let result = b.bool(false);
  for (let index = 0; index < classes.length; index++) {
    const { negative, positive, from } = classes[index]!;
    const wanted = b.select(isNegative, b.testBit(mask, negative), b.testBit(mask, positive));
    // With a constant mask, neighbouring classes that are wanted alike are one range.
    const signs = (at: number): number =>
      ((known! >> classes[at]!.negative) & 1) + 2 * ((known! >> classes[at]!.positive) & 1);
    while (known !== undefined && index + 1 < classes.length && signs(index + 1) === signs(index)) index++;
    if (constantOf(wanted) === 0) continue;
    const inRange = b.ult(b.sub(magnitude, b.int(bits.type, from)), b.int(bits.type, classes[index]!.to - from));
    result = b.or(result, b.and(wanted, inRange));
  }
  return result;
}

/** A fused multiply-add from plain operations, by rounding to odd (Boldo and Melquiond, 2008). */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { sumToOdd, twoSum } from "../../../ir/two-sum.js";
import { F16, F32, F64, type ScalarType, U32, U64 } from "../../../ir/types.js";

/**
 * By width: the bits that splitting leaves to the low part, the exponent by which values near either end of their range
 * are scaled, and the exponents where those ends start. A `faint` addend lies below the last digit of any huge product
 * even when that is scaled.
 */
const FORMATS = {
  32: { lowBits: 12, shift: 80, huge: 120, faint: -16, tiny: -74, small: -46, smallestNormal: -126 },
  64: { lowBits: 27, shift: 256, huge: 1000, faint: 0, tiny: -900, small: -800, smallestNormal: -1022 },
};

const formatOf = ({ type }: Inst): (typeof FORMATS)[32] => FORMATS[type === F64 ? 64 : 32];
const bitsTypeOf = ({ type }: Inst): ScalarType => (type === F64 ? U64 : U32);

/** Two parts of at most half the digits each, so that their products are exact. */
function split(b: Builder, x: Inst): [high: Inst, low: Inst] {
  const [type, { lowBits }] = [bitsTypeOf(x), formatOf(x)];
  const rounded = b.op(op.iadd, b.bitcast(type, x), b.int(type, 2 ** (lowBits - 1)));
  const high = b.bitcast(x.type, b.op(op.bitAnd, rounded, b.int(type, -(2 ** lowBits))));
  return [high, b.op(op.fsub, x, high)];
}

/** x × y + z as a rounded sum and what that lacks. It is exact while no product of parts overflows or underflows. */
function sumAndRest(b: Builder, x: Inst, y: Inst, z: Inst): [sum: Inst, rest: Inst] {
  const product = b.op(op.fmul, x, y);
  const ys = split(b, y);
  const partials = split(b, x).flatMap((part) => ys.map((other) => b.op(op.fmul, part, other)));
  const productError = partials.reduce((sum, partial) => b.op(op.fadd, sum, partial), b.op(op.fneg, product));
  const [sum, sumError] = twoSum(b, product, z);
  return [sum, sumToOdd(b, sumError, productError)];
}

/** With no wider type to help. */
export function fuseInPlace(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  const { shift, huge, faint, tiny, small, smallestNormal } = formatOf(x);
  const power = (exponent: number): Inst => b.float(x.type, 2 ** exponent);
  const isBelow = (value: Inst, bound: Inst): Inst => b.op(op.folt, b.op(op.fabs, value), b.op(op.fabs, bound));
  const scaled = (value: Inst, condition: Inst, exponent: number): Inst =>
    b.op(op.fmul, value, b.select(condition, power(exponent), power(0)));

  const product = b.op(op.fmul, x, y);
  const [larger, smaller] = [b.select(isBelow(x, y), y, x), b.select(isBelow(x, y), x, y)];
  const isHuge = isBelow(power(huge), product);
  const isTiny = b.and(isBelow(product, power(tiny)), isBelow(z, power(small)));
  // Splitting would overflow on the largest values, even where their product does not.
  const isLopsided = b.and(isBelow(power(huge), larger), b.not(b.or(isHuge, isTiny)));
  const [sum, rest] = sumAndRest(
    b,
    scaled(larger, b.or(isHuge, isLopsided), -shift),
    scaled(smaller, b.or(isTiny, isLopsided), shift),
    // Beside a huge product a faint addend only breaks ties, and must not vanish.
    scaled(scaled(z, b.and(isHuge, isBelow(power(faint), z)), -shift), isTiny, shift),
  );
  // The rest is NaN where something was infinite, and adding a zero could change the sign of one.
  const matters = b.and(b.op(op.fone, rest, b.float(x.type, 0)), b.not(b.op(op.isInf, rest)));
  const rounded = b.select(matters, b.op(op.fadd, sum, rest), sum);
  const isDenormal = b.and(b.and(isTiny, matters), isBelow(rounded, power(smallestNormal + shift)));
  const result = b.select(isDenormal, roundAsDenormal(b, sum, rest, rounded), rounded);
  const productIsNumber = b.op(op.foeq, b.op(op.fadd, b.op(op.fsub, x, x), b.op(op.fsub, y, y)), b.float(x.type, 0));
  return b.select(b.and(b.op(op.isInf, z), productIsNumber), z, scaled(scaled(result, isHuge, shift), isTiny, -shift));
}

/** A denormal has fewer digits, and must be rounded to those at once. Beside the smallest normal, a sum has just those. */
function roundAsDenormal(b: Builder, sum: Inst, rest: Inst, rounded: Inst): Inst {
  const [type, { shift, smallestNormal }] = [bitsTypeOf(sum), formatOf(sum)];
  const sign = b.op(op.bitAnd, b.bitcast(type, rounded), b.int(type, 2 ** (type.bits - 1)));
  const signed = (value: Inst): Inst => b.bitcast(sum.type, b.op(op.bitOr, b.bitcast(type, value), sign));
  const anchor = signed(b.float(sum.type, 2 ** (smallestNormal + shift)));
  const [anchored, error] = twoSum(b, anchor, sum);
  return signed(b.op(op.fsub, b.op(op.fadd, anchored, sumToOdd(b, error, rest)), anchor));
}

export function fuse(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  if (x.type === F64) return fuseInPlace(b, x, y, z);
  const widen = (value: Inst): Inst => b.convert(op.fconvert, x.type === F16 ? F32 : F64, value);
  return b.convert(op.fconvert, x.type, sumToOdd(b, b.op(op.fmul, widen(x), widen(y)), widen(z)));
}

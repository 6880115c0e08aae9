/** A fused multiply-add from plain operations, by rounding to odd (Boldo and Melquiond, 2008). */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { sumToOdd, twoSum } from "../../../ir/two-sum.js";
import { F16, F32, F64, U64 } from "../../../ir/types.js";

/** Two parts of at most 26 bits each, so that their products are exact. */
function split(b: Builder, x: Inst): [high: Inst, low: Inst] {
  const rounded = b.op(op.iadd, b.bitcast(U64, x), b.u64(2 ** 26));
  const high = b.bitcast(F64, b.op(op.bitAnd, rounded, b.u64(-(2 ** 27))));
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

/** The exponent by which doubles near either end of their range are scaled, and the exponents where those ends start. */
const SHIFT = 256;
const [HUGE, TINY, SMALL] = [1000, -900, -800];
const SMALLEST_NORMAL = -1022;

function fuseDoubles(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  const power = (exponent: number): Inst => b.float(F64, 2 ** exponent);
  const isBelow = (value: Inst, bound: Inst): Inst => b.op(op.folt, b.op(op.fabs, value), b.op(op.fabs, bound));
  const scaled = (value: Inst, condition: Inst, exponent: number): Inst =>
    b.op(op.fmul, value, b.select(condition, power(exponent), power(0)));

  const product = b.op(op.fmul, x, y);
  const [larger, smaller] = [b.select(isBelow(x, y), y, x), b.select(isBelow(x, y), x, y)];
  const isHuge = isBelow(power(HUGE), product);
  const isTiny = b.and(isBelow(product, power(TINY)), isBelow(z, power(SMALL)));
  // Splitting would overflow on the largest doubles, even where their product does not.
  const isLopsided = b.and(isBelow(power(HUGE), larger), b.not(b.or(isHuge, isTiny)));
  const [sum, rest] = sumAndRest(
    b,
    scaled(larger, b.or(isHuge, isLopsided), -SHIFT),
    scaled(smaller, b.or(isTiny, isLopsided), SHIFT),
    // Beside a huge product a tiny addend only breaks ties, and must not vanish.
    scaled(scaled(z, b.and(isHuge, isBelow(power(0), z)), -SHIFT), isTiny, SHIFT),
  );
  // The rest is NaN where something was infinite, and adding a zero could change the sign of one.
  const matters = b.and(b.op(op.fone, rest, b.float(F64, 0)), b.not(b.op(op.isInf, rest)));
  const rounded = b.select(matters, b.op(op.fadd, sum, rest), sum);
  const isDenormal = b.and(b.and(isTiny, matters), isBelow(rounded, power(SMALLEST_NORMAL + SHIFT)));
  const result = b.select(isDenormal, roundAsDenormal(b, sum, rest, rounded), rounded);
  const productIsNumber = b.op(op.foeq, b.op(op.fadd, b.op(op.fsub, x, x), b.op(op.fsub, y, y)), b.float(F64, 0));
  return b.select(b.and(b.op(op.isInf, z), productIsNumber), z, scaled(scaled(result, isHuge, SHIFT), isTiny, -SHIFT));
}

/** A denormal has fewer digits, and must be rounded to those at once. Beside the smallest normal, a sum has just those. */
function roundAsDenormal(b: Builder, sum: Inst, rest: Inst, rounded: Inst): Inst {
  const sign = b.op(op.bitAnd, b.bitcast(U64, rounded), b.u64(1n << 63n));
  const signed = (value: Inst): Inst => b.bitcast(F64, b.op(op.bitOr, b.bitcast(U64, value), sign));
  const anchor = signed(b.float(F64, 2 ** (SMALLEST_NORMAL + SHIFT)));
  const [anchored, error] = twoSum(b, anchor, sum);
  return signed(b.op(op.fsub, b.op(op.fadd, anchored, sumToOdd(b, error, rest)), anchor));
}

export function fuse(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  if (x.type === F64) return fuseDoubles(b, x, y, z);
  const widen = (value: Inst): Inst => b.convert(op.fconvert, x.type === F16 ? F32 : F64, value);
  return b.convert(op.fconvert, x.type, sumToOdd(b, b.op(op.fmul, widen(x), widen(y)), widen(z)));
}

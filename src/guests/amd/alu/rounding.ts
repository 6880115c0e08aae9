/** Directed rounding, in a mode that is a value: the shader may change it as it runs. */

import type { Inst } from "../../../ir/inst.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { op } from "../../../ir/ops/index.js";
import { twoSum } from "../../../ir/two-sum.js";
import { F32, F64 } from "../../../ir/types.js";
import { fmaError, twoProduct } from "../../shared/rounding.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import { legacy } from "./float.js";
import { bitsOf, ldexp } from "./float-bits.js";
import { packHalves, unpackHalf } from "./halves.js";
import { floatRow } from "./meaning.js";

export type RoundedMeaning = (b: Arithmetic, mode: Inst, x: Inst, y: Inst, z: Inst) => Inst;

/** The bits of the rounded result, given those of the nearest one and the exact result less that. */
function moved(b: Arithmetic, mode: Inst, bits: Inst, isNegative: Inst, error: Inst): Inst {
  const [isBelow, isAbove] = [b.on(op.fogt, error, 0), b.on(op.folt, error, 0)];
  const roundsAway = b.eq(mode, b.pick(isNegative, Rounding.down, Rounding.up));
  const roundsToward = b.and(b.ne(mode, Rounding.nearest), b.not(roundsAway));
  const grows = b.and(roundsAway, b.select(isNegative, isAbove, isBelow));
  const shrinks = b.and(roundsToward, b.select(isNegative, isBelow, isAbove));
  return b.select(grows, b.add(bits, 1), b.select(shrinks, b.add(bits, -1), bits));
}

function rounded(b: Arithmetic, mode: Inst, nearest: Inst, error: Inst): Inst {
  const bits = bitsOf(b, nearest);
  return b.bitcast(nearest.type, moved(b, mode, bits, b.slt(bits, 0), error));
}

/** `nearest` may come from a cheaper operation. */
function roundedFma(b: Arithmetic, mode: Inst, nearest: Inst, x: Inst, y: Inst, z: Inst): Inst {
  const [product, productError] = twoProduct(b, x, y);
  const error = fmaError(b, nearest, [product, productError], z);
  const overflowed = b.and(b.op(op.isInf, nearest), b.and(b.isFinite(x), b.and(b.isFinite(y), b.isFinite(z))));
  const result = rounded(b, mode, nearest, b.select(overflowed, b.fneg(nearest), error));
  // Terms that cancel give -0 when rounding down.
  const cancels = b.and(b.on(op.foeq, result, 0), b.slt(b.bitXor(bitsOf(b, product), bitsOf(b, z)), 0));
  return b.pick(b.and(b.eq(mode, Rounding.down), cancels), -0, result);
}

const add: RoundedMeaning = (b, mode, x, y) => roundedFma(b, mode, b.fadd(x, y), x, b.float(x.type, 1), y);
const fused: RoundedMeaning = (b, mode, x, y, z) => roundedFma(b, mode, b.fma(x, y, z), x, y, z);

const multiply: RoundedMeaning = (b, mode, x, y) => {
  const product = b.fmul(x, y);
  const overflowed = b.and(b.op(op.isInf, product), b.and(b.isFinite(x), b.isFinite(y)));
  return rounded(b, mode, product, b.select(overflowed, b.fneg(product), b.fma(x, y, b.fneg(product))));
};

const unfused: RoundedMeaning = (b, mode, x, y, z) => add(b, mode, multiply(b, mode, x, y, z), z, z);

function asLegacy(meaning: RoundedMeaning): RoundedMeaning {
  return (b, mode, x, y, z) => legacy((_, left, right) => meaning(b, mode, left, right, z))(b, x, y, z);
}

/** Scaling back is exact, and shows what an overflow or a denormal result has lost. */
const scale: RoundedMeaning = (b, mode, x, exponent) => {
  const nearest = ldexp(b, x, exponent);
  return rounded(b, mode, nearest, b.fsub(x, ldexp(b, nearest, b.sub(0, exponent))));
};

/** Each half of a word converts exactly. */
function fromWord(signed: boolean): RoundedMeaning {
  return (b, mode, x) => {
    const high = b.convert(signed ? op.stof : op.utof, F32, b.bitAnd(x, 0xffff0000));
    const [sum, error] = twoSum(b, high, b.convert(op.utof, F32, b.bitAnd(x, 0xffff)));
    return rounded(b, mode, sum, error);
  };
}

/** Named as in `float.ts`. A half is rounded to f32 first, which does no harm when both go the same way. */
const MEANINGS: Record<string, RoundedMeaning> = {
  v_add: add,
  v_sub: (b, mode, x, y) => add(b, mode, x, b.fneg(y), y),
  v_subrev: (b, mode, x, y) => add(b, mode, y, b.fneg(x), y),
  v_mul: multiply,
  v_fma: fused,
  v_mad: unfused,
  v_mul_legacy: asLegacy(multiply),
  v_fma_legacy: asLegacy(fused),
  v_mad_legacy: asLegacy(unfused),
  v_ldexp: scale,
  v_ldexp_f16: (b, mode, x, exponent, z) => scale(b, mode, x, b.signedField(exponent, 0, 16), z),
  v_cvt_f32_i32: fromWord(true),
  v_cvt_f32_u32: fromWord(false),
  v_cvt_f32_f64: (b, mode, x) => {
    const nearest = b.convert(op.fconvert, F32, x);
    return rounded(b, mode, nearest, b.fsub(x, b.convert(op.fconvert, F64, nearest)));
  },
};

/** The meaning of an instruction that rounds, for when the mode may be other than to nearest. */
export function roundedMeaning(name: string): RoundedMeaning | undefined {
  return floatRow(MEANINGS, name);
}

/** An f32 as a half, in the low bits of a word. */
export function roundedHalf(b: Arithmetic, mode: Inst, value: Inst): Inst {
  const nearest = packHalves(b, value);
  return moved(b, mode, nearest, b.testBit(nearest, 15), b.fsub(value, unpackHalf(b, nearest, 0, false)));
}

/** The meanings of the vector instructions on floats. */

import { f32ToBits, floatReader } from "../../../ir/bits.js";
import { isConstant } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { fmaOfHalves } from "../../../ir/two-sum.js";
import { F32, U32 } from "../../../ir/types.js";
import { INLINE_FLOATS } from "../isa/operands.js";
import { type Arithmetic, widthOf } from "../lift/arithmetic.js";
import { amdOp, CubePart } from "../ops.js";
import { bitsOf, frexpExponent, frexpMantissa, ldexp, withSignOf } from "./float-bits.js";
import { binary, constantsLast, floatRow, type Meaning, type Meanings, reversed, twice, unary } from "./meaning.js";

const TURNS_PER_RADIAN = f32ToBits(INLINE_FLOATS[8]);
export const LARGEST_F32 = 2 ** 128 - 2 ** 104;

const fused: Meaning = (b, x, y, z) => b.fma(x, y, z);
const unfused: Meaning = (b, x, y, z) => (b.fusesMultiplyAdd ? b.fma(x, y, z) : b.fadd(b.fmul(x, y), z));
const reciprocal: Meaning = (b, x) => b.on(op.fdiv, b.float(x.type, 1), x);

/** The multiplies of Direct3D 9, in which zero times anything is zero. */
export function legacy(meaning: Meaning): Meaning {
  return (b, x, y, z) => {
    const isZero = b.or(b.on(op.foeq, x, 0), b.on(op.foeq, y, 0));
    return meaning(b, b.pick(isZero, 0, x), b.pick(isZero, 0, y), z);
  };
}

const legacyProduct = legacy(binary(op.fmul));

function isNumber(value: Inst): boolean {
  return isConstant(value) && !Number.isNaN(floatReader(widthOf(value))(value.data as number | bigint));
}

/** With a NaN among its sources it is their minimum. */
const median: Meaning = (b, x, y, z) => {
  const [low, high] = [b.on(op.nmin, y, z), b.on(op.nmax, y, z)];
  if (isNumber(y) && isNumber(z)) return b.fclamp(x, low, high);
  return b.on(op.nmin, b.select(b.or(b.isNan(y), b.isNan(z)), x, b.on(op.nmax, x, low)), high);
};

const heldBelowOne = new WeakSet<Inst>();

/** Never 1, which x - floor(x) rounds to for a small negative x. */
function fraction(precision: number): Meaning {
  return (b, x) => {
    const result = b.op(op.fract, x);
    const belowOne = 1 - 2 ** -precision;
    if (x.op === op.fabs) return result;
    const held = b.pick(b.on(op.fogt, result, belowOne), belowOne, result);
    if (held.op === op.select) heldBelowOne.add(held);
    return held;
  };
}

/** Whether `v_fract` gave the value. */
export const isFraction = (x: Inst): boolean => x.op === op.fract || heldBelowOne.has(x);

/** The radians that a compiler turned into `turns` by a multiply, and perhaps by a `v_fract` after it. */
function radiansOf(turns: Inst): Inst | undefined {
  const fraction = turns.op === op.select ? turns.args[2]! : turns;
  const product = isFraction(turns) ? fraction.args[0]! : turns;
  const factor = product.op === op.fmul ? product.args[1]! : undefined;
  return factor && isConstant(factor) && factor.data === TURNS_PER_RADIAN ? product.args[0] : undefined;
}

/** The angle is in turns, and the host's in radians. */
function ofTurns(opcode: Op): Meaning {
  return (b, x) => b.op(opcode, radiansOf(x) ?? b.fmul(b.fsub(x, b.op(op.roundEven, x)), 2 * Math.PI));
}

function cube(part: number): Meaning {
  return (b, x, y, z) => b.emit(amdOp.cubeProject, F32, [x, y, z], part);
}

/** The last step of Direct3D 9's `lit`. */
function multiplyForLighting(b: Arithmetic, x: Inst, y: Inst, z: Inst): Inst {
  const isLit = b.and(b.on(op.fogt, y, -LARGEST_F32), b.on(op.fogt, z, 0));
  return b.pick(isLit, legacyProduct(b, x, y, z), -LARGEST_F32);
}

const MEANINGS: Meanings = {
  v_add: binary(op.fadd),
  v_sub: binary(op.fsub),
  v_subrev: reversed(binary(op.fsub)),
  v_mul: binary(op.fmul),
  v_fma: fused,
  v_fma_f16: (b, x, y, z) => (x.type === F32 ? fmaOfHalves(b, x, y, z) : b.fma(x, y, z)),
  v_mad: unfused,
  v_mul_legacy: legacyProduct,
  v_fma_legacy: legacy(fused),
  v_mad_legacy: legacy(unfused),
  v_mullit: multiplyForLighting,

  v_min: binary(op.nmin),
  v_max: binary(op.nmax),
  v_min3: twice(op.nmin),
  v_max3: twice(op.nmax),
  v_med3: constantsLast(median),

  v_floor: unary(op.floor),
  v_ceil: unary(op.ceil),
  v_trunc: unary(op.trunc),
  // lavapipe drops the sign of a zero here.
  v_trunc_f64: (b, x) => withSignOf(b, b.op(op.trunc, x), bitsOf(b, x)),
  v_rndne: unary(op.roundEven),
  v_fract_f16: fraction(11),
  v_fract_f32: fraction(24),
  v_fract_f64: fraction(53),

  v_rcp: reciprocal,
  v_rcp_iflag: reciprocal,
  v_rsq: unary(op.rsqrt),
  v_sqrt: unary(op.sqrt),
  v_exp: unary(op.exp2),
  v_log: unary(op.log2),
  v_sin: ofTurns(op.sin),
  v_cos: ofTurns(op.cos),

  v_ldexp_f16: (b, x, exponent) => ldexp(b, x, b.signedField(exponent, 0, 16)),
  v_ldexp_f32: (b, x, exponent) => b.op(amdOp.scale, x, exponent),
  v_frexp_mant_f32: unary(amdOp.mantissa),
  v_frexp_exp_i32_f32: (b, x) => b.convert(amdOp.exponent, U32, x),
  v_ldexp: ldexp,
  v_frexp_mant: frexpMantissa,
  v_frexp_exp_i32: frexpExponent,
  v_frexp_exp_i16: frexpExponent,

  v_cubeid: cube(CubePart.Face),
  v_cubesc: cube(CubePart.S),
  v_cubetc: cube(CubePart.T),
  v_cubema: cube(CubePart.TwiceMajor),
};

export function floatMeaning(name: string): Meaning | undefined {
  // Its sources may be f32, whatever its result is.
  return name.startsWith("v_fma_mix") ? fused : floatRow(MEANINGS, name);
}

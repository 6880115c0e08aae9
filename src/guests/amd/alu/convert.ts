/** The meanings of the conversions. */

import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { F32, F64, type Type, U32 } from "../../../ir/types.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Meaning, Meanings } from "./meaning.js";

type Conversion = (b: Arithmetic, x: Inst) => Inst;

function to(opcode: Op, type: Type): Conversion {
  return (b, x) => b.convert(opcode, type, x);
}

/** Truncates to an integer from `low` to `high`, with NaN as 0. SPIR-V leaves all that undefined. */
function saturating(low: number, high: number): Conversion {
  const opcode = low < 0 ? op.ftos : op.ftou;
  return (b, x) => {
    const highIsFloat = x.type === F64 || high < 2 ** 24;
    if (!highIsFloat && b.features.saturatingConversions) return b.convert(opcode, U32, x);
    const number = low < 0 ? b.pick(b.isNan(x), 0, x) : x;
    if (highIsFloat) return b.convert(opcode, U32, b.fclamp(number, low, high));
    return b.pick(b.on(op.foge, x, high + 1), high, b.convert(opcode, U32, b.on(op.nmax, number, low)));
  };
}

const toI32 = saturating(-(2 ** 31), 2 ** 31 - 1);
const toU32 = saturating(0, 2 ** 32 - 1);
const toI16 = saturating(-0x8000, 0x7fff);
const toU16 = saturating(0, 0xffff);
const toU8 = saturating(0, 0xff);

const toSnorm16: Conversion = (b, x) => saturating(-0x7fff, 0x7fff)(b, b.op(op.roundEven, b.fmul(x, 0x7fff)));
const toUnorm16: Conversion = (b, x) => toU16(b, b.op(op.roundEven, b.fmul(x, 0xffff)));

function fromByte(index: number): Conversion {
  return (b, x) => b.convert(op.utof, F32, b.field(x, index * 8, 8));
}

function packed(conversion: Conversion): Meaning {
  return (b, x, y) => b.pack16(conversion(b, x), conversion(b, y));
}

/** floor(x + 0.5), without rounding the sum. */
const roundHalfUp: Conversion = (b, x) => {
  const floor = b.op(op.floor, x);
  return b.select(b.on(op.foge, b.fsub(x, floor), 0.5), b.fadd(floor, 1), floor);
};

/** A 16-bit float arrives as an f32, and a 16-bit result is rounded or cut as it is written. */
export const CONVERSIONS: Meanings = {
  v_cvt_f32_i32: to(op.stof, F32),
  v_cvt_f32_u32: to(op.utof, F32),
  v_cvt_f64_i32: to(op.stof, F64),
  v_cvt_f64_u32: to(op.utof, F64),
  v_cvt_f16_i16: to(op.stof, F32),
  v_cvt_f16_u16: to(op.utof, F32),
  v_cvt_f32_ubyte0: fromByte(0),
  v_cvt_f32_ubyte1: fromByte(1),
  v_cvt_f32_ubyte2: fromByte(2),
  v_cvt_f32_ubyte3: fromByte(3),
  v_cvt_off_f32_i4: (b, x) => b.fmul(b.convert(op.stof, F32, b.signedField(x, 0, 4)), 1 / 16),

  v_cvt_f32_f64: to(op.fconvert, F32),
  v_cvt_f64_f32: to(op.fconvert, F64),
  v_cvt_f32_f16: (_, x) => x,
  v_cvt_f16_f32: (_, x) => x,

  v_cvt_i32_f32: toI32,
  v_cvt_i32_f64: toI32,
  v_cvt_u32_f32: toU32,
  v_cvt_u32_f64: toU32,
  v_cvt_i16_f16: toI16,
  v_cvt_u16_f16: toU16,
  v_cvt_flr_i32_f32: (b, x) => toI32(b, b.op(op.floor, x)),
  v_cvt_rpi_i32_f32: (b, x) => toI32(b, roundHalfUp(b, x)),
  v_cvt_pk_u8_f32: (b, x, index, word) =>
    b.op(op.bfi, word, toU8(b, b.op(op.roundEven, x)), b.shl(b.bitAnd(index, 3), 3), b.u32(8)),

  v_cvt_norm_i16_f16: toSnorm16,
  v_cvt_norm_u16_f16: toUnorm16,
  v_cvt_pknorm_i16_f16: packed(toSnorm16),
  v_cvt_pknorm_i16_f32: packed(toSnorm16),
  v_cvt_pknorm_u16_f16: packed(toUnorm16),
  v_cvt_pknorm_u16_f32: packed(toUnorm16),
};

/** The meanings of the vector instructions on integers and bits. */

import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { type Arithmetic, constantOf } from "../lift/arithmetic.js";
import * as bits from "./bit-ops.js";
import { binary, constantsLast, type Meaning, type Meanings, reversed, twice } from "./meaning.js";

const BYTES = [0, 8, 16, 24];

const mad: Meaning = (b, x, y, z) => b.add(b.mul(x, y), z);

function on24Bits(signed: boolean, meaning: Meaning): Meaning {
  return (b, x, y, z) => meaning(b, b.extend(x, 0, 24, signed), b.extend(y, 0, 24, signed), z);
}

function median(min: Op, max: Op): Meaning {
  return (b, x, y, z) => {
    const [low, high] = [b.on(min, y, z), b.on(max, y, z)];
    return b.on(min, b.on(max, x, low), high);
  };
}

function bitField(signed: boolean): Meaning {
  return (b, x, y, z) => bits.extractField(b, x, b.bitAnd(y, 31), b.bitAnd(z, 31), signed);
}

/** The low word of {high, low} shifted right by less than 32. */
function funnel(b: Arithmetic, high: Inst, low: Inst, count: Inst): Inst {
  const known = constantOf(b.bitAnd(count, 31));
  if (known === 0) return low;
  const upper = known === undefined ? b.shl(b.shl(high, 1), b.bitNot(count)) : b.shl(high, 32 - known);
  return b.bitOr(b.lshr(low, count), upper);
}

/** Selectors 0 to 7 take a byte of {high, low}, 8 to 11 spread the sign of an odd byte, 12 is 0 and the rest 255. */
function permutedByte(b: Arithmetic, high: Inst, low: Inst, selector: Inst): Inst {
  const known = constantOf(selector);
  if (known !== undefined && known < 8) return b.field(known < 4 ? low : high, (known & 3) * 8, 8);
  const isSign = b.testBit(selector, 3);
  const index = b.select(isSign, b.bitOr(b.shl(selector, 1), 1), selector);
  const byte = b.bitAnd(b.lshr(b.select(b.testBit(index, 2), high, low), b.shl(index, 3)), 255);
  const taken = b.select(isSign, b.pick(b.testBit(byte, 7), 255, 0), byte);
  return b.select(b.ult(selector, 12), taken, b.pick(b.eq(selector, 12), 0, 255));
}

function fromBytes(b: Arithmetic, byteAt: (offset: number) => Inst): Inst {
  return BYTES.map((offset) => b.shl(byteAt(offset), offset)).reduce((word, byte) => b.bitOr(word, byte));
}

const absoluteDifference = (b: Arithmetic, x: Inst, y: Inst): Inst => b.sub(b.on(op.umax, x, y), b.on(op.umin, x, y));

/** The sum of `term` over the fields of two words. */
function sumOfFields(width: number, signed: boolean, term: (b: Arithmetic, x: Inst, y: Inst) => Inst) {
  return (b: Arithmetic, x: Inst, y: Inst): Inst => {
    let sum = b.u32(0);
    for (let at = 0; at < 32; at += width) {
      sum = b.add(sum, term(b, b.extend(x, at, width, signed), b.extend(y, at, width, signed)));
    }
    return sum;
  };
}

export const byteDifferences = sumOfFields(8, false, absoluteDifference);

/** A reference byte of zero counts for nothing. */
export const maskedByteDifferences = sumOfFields(8, false, (b, x, y) =>
  b.pick(b.eq(y, 0), 0, absoluteDifference(b, x, y)),
);

const product = binary(op.imul);

/** The instructions that add a sum over fields, which cannot overflow, to their third source. */
const ACCUMULATED: Record<string, (b: Arithmetic, x: Inst, y: Inst) => Inst> = {
  v_sad_u8: byteDifferences,
  v_sad_hi_u8: (b, x, y) => b.shl(byteDifferences(b, x, y), 16),
  v_sad_u16: sumOfFields(16, false, absoluteDifference),
  v_sad_u32: absoluteDifference,
  v_msad_u8: maskedByteDifferences,
  v_dot4c_i32_i8: sumOfFields(8, true, product),
  v_dot4_i32_i8: sumOfFields(8, true, product),
  v_dot4_u32_u8: sumOfFields(8, false, product),
  v_dot8_i32_i4: sumOfFields(4, true, product),
  v_dot8_u32_u4: sumOfFields(4, false, product),
  v_mad_u32_u16: product,
  v_mad_i32_i16: product,
};

/** A row for 32 bits also serves 16 and 64, where those have none: 16-bit sources come extended. */
const MEANINGS: Meanings = {
  v_mov_b32: (_, x) => x,
  v_cndmask_b32: (b, x, y, condition) => b.select(condition, y, x),

  v_add_nc_u32: binary(op.iadd),
  v_add_nc_i32: binary(op.iadd),
  v_sub_nc_u32: binary(op.isub),
  v_sub_nc_i32: binary(op.isub),
  v_subrev_nc_u32: reversed(binary(op.isub)),
  v_add3_u32: twice(op.iadd),
  v_xad_u32: (b, x, y, z) => b.add(b.bitXor(x, y), z),
  v_lshl_add_u32: (b, x, y, z) => b.add(b.shl(x, y), z),
  v_add_lshl_u32: (b, x, y, z) => b.shl(b.add(x, y), z),

  v_mul_lo_u32: binary(op.imul),
  v_mul_lo_i32: binary(op.imul),
  v_mul_hi_u32: binary(op.umulHigh),
  v_mul_hi_i32: binary(op.smulHigh),
  v_mul_u32_u24: on24Bits(false, binary(op.imul)),
  v_mul_i32_i24: on24Bits(true, binary(op.imul)),
  v_mul_hi_u32_u24: on24Bits(false, binary(op.umulHigh)),
  v_mul_hi_i32_i24: on24Bits(true, binary(op.smulHigh)),
  v_mad_u32_u24: on24Bits(false, mad),
  v_mad_i32_i24: on24Bits(true, mad),
  v_mad_u16: mad,
  v_mad_i16: mad,

  v_min_u32: binary(op.umin),
  v_min_i32: binary(op.smin),
  v_max_u32: binary(op.umax),
  v_max_i32: binary(op.smax),
  v_min3_u32: twice(op.umin),
  v_min3_i32: twice(op.smin),
  v_max3_u32: twice(op.umax),
  v_max3_i32: twice(op.smax),
  v_med3_u32: constantsLast(median(op.umin, op.umax)),
  v_med3_i32: constantsLast(median(op.smin, op.smax)),

  v_not_b32: (b, x) => b.bitNot(x),
  v_and_b32: binary(op.bitAnd),
  v_or_b32: binary(op.bitOr),
  v_xor_b32: binary(op.bitXor),
  v_xnor_b32: (b, x, y) => b.bitNot(b.bitXor(x, y)),
  v_or3_b32: twice(op.bitOr),
  v_xor3_b32: twice(op.bitXor),
  v_and_or_b32: (b, x, y, z) => b.bitOr(b.bitAnd(x, y), z),
  v_lshl_or_b32: (b, x, y, z) => b.bitOr(b.shl(x, y), z),
  v_bfi_b32: (b, mask, y, z) => b.bitOr(b.bitAnd(mask, y), b.bitAnd(b.bitNot(mask), z)),

  v_lshlrev_b32: (b, count, x) => b.shl(x, count),
  v_lshlrev_b16: (b, count, x) => b.shl(x, b.bitAnd(count, 15)),
  v_lshrrev_b32: (b, count, x) => b.lshr(x, count),
  v_lshrrev_b16: (b, count, x) => b.lshr(x, b.bitAnd(count, 15)),
  v_ashrrev_i32: (b, count, x) => b.ashr(x, count),
  v_ashrrev_i16: (b, count, x) => b.ashr(x, b.bitAnd(count, 15)),
  v_alignbit_b32: funnel,
  v_alignbyte_b32: (b, x, y, z) => funnel(b, x, y, b.shl(z, 3)),

  v_bfe_u32: bitField(false),
  v_bfe_i32: bitField(true),
  v_bfm_b32: (b, x, y) => bits.fieldMask(b, b.u32(1), x, y),
  v_bfrev_b32: bits.reverseBits,
  v_bcnt_u32_b32: (b, x, y) => b.add(bits.countOnes(b, x), y),
  v_ffbl_b32: bits.trailingZeros,
  v_ffbh_u32: bits.leadingZeros,
  v_ffbh_i32: bits.leadingSignBits,
  v_mbcnt_lo_u32_b32: (b, x, y) => b.add(b.emit(op.countBelow, x.type, [x], 0), y),
  v_mbcnt_hi_u32_b32: (b, x, y) => b.add(b.emit(op.countBelow, x.type, [x], 1), y),

  v_perm_b32: (b, x, y, z) => fromBytes(b, (at) => permutedByte(b, x, y, b.field(z, at, 8))),
  v_lerp_u8: (b, x, y, z) =>
    fromBytes(b, (at) => b.lshr(b.add(b.add(b.field(x, at, 8), b.field(y, at, 8)), b.field(z, at, 1)), 1)),
  v_cvt_pk_u16_u32: (b, x, y) => b.pack16(b.on(op.umin, x, 0xffff), b.on(op.umin, y, 0xffff)),
  v_cvt_pk_i16_i32: (b, x, y) => b.pack16(b.sclamp(x, -0x8000, 0x7fff), b.sclamp(y, -0x8000, 0x7fff)),
  v_sat_pk_u8_i16: (b, x) => {
    const [low, high] = [0, 16].map((at) => b.sclamp(b.signedField(x, at, 16), 0, 255));
    return b.bitOr(low!, b.shl(high!, 8));
  },
};

export function saturatingAdd(b: Arithmetic, x: Inst, y: Inst, signed: boolean): Inst {
  if (!signed) return b.add(b.on(op.umin, x, b.bitNot(y)), y);
  const sum = b.add(x, y);
  return b.select(bits.addOverflows(b, x, y, sum), limitOnSideOf(b, x), sum);
}

function limitOnSideOf(b: Arithmetic, x: Inst): Inst {
  return b.bitXor(b.ashr(x, 31), 0x7fffffff);
}

/** x × y + z, held to the range of a word. */
function saturatingMad(signed: boolean): Meaning {
  return (b, x, y, z) => {
    const [low, high] = [b.mul(x, y), b.on(signed ? op.smulHigh : op.umulHigh, x, y)];
    const sum = b.add(low, z);
    const top = b.add(b.add(high, signed ? b.ashr(z, 31) : 0), b.pick(b.ult(sum, z), 1, 0));
    return signed ? b.select(b.eq(top, b.ashr(sum, 31)), sum, limitOnSideOf(b, top)) : b.pick(b.eq(top, 0), sum, -1);
  };
}

const saturatingSub: Meaning = (b, x, y) => b.sub(b.on(op.umax, x, y), y);

const withoutAddend =
  (meaning: Meaning): Meaning =>
  (b, x, y) =>
    meaning(b, x, y, b.u32(0));

const toSigned16 =
  (meaning: Meaning): Meaning =>
  (b, x, y, z) =>
    b.sclamp(meaning(b, x, y, z), -0x8000, 0x7fff);

const toUnsigned16 =
  (meaning: Meaning): Meaning =>
  (b, x, y, z) =>
    b.on(op.umin, meaning(b, x, y, z), 0xffff);

/** What the `clamp` bit makes of an integer instruction. It does nothing to the others. */
const SATURATING: Meanings = {
  v_add_nc_u32: (b, x, y) => saturatingAdd(b, x, y, false),
  v_add_nc_i32: (b, x, y) => saturatingAdd(b, x, y, true),
  v_sub_nc_u32: saturatingSub,
  v_sub_nc_u16: saturatingSub,
  v_subrev_nc_u32: reversed(saturatingSub),
  v_sub_nc_i32: (b, x, y) => {
    const difference = b.sub(x, y);
    return b.select(bits.addOverflows(b, x, b.bitNot(y), difference), limitOnSideOf(b, x), difference);
  },
  v_add_nc_u16: toUnsigned16(binary(op.iadd)),
  v_add_nc_i16: toSigned16(binary(op.iadd)),
  v_sub_nc_i16: toSigned16(binary(op.isub)),
  v_mad_u16: toUnsigned16(mad),
  v_mad_i16: toSigned16(mad),
  v_mul_u32_u24: withoutAddend(on24Bits(false, saturatingMad(false))),
  v_mul_i32_i24: withoutAddend(on24Bits(true, saturatingMad(true))),
  v_mad_u32_u24: on24Bits(false, saturatingMad(false)),
  v_mad_i32_i24: on24Bits(true, saturatingMad(true)),
};

export function integerMeaning(name: string, clamps: boolean): Meaning | undefined {
  const term = ACCUMULATED[name];
  const plain = MEANINGS[name] ?? MEANINGS[name.replace(/(16|64)$/, "32")];
  if (term === undefined) return (clamps ? SATURATING[name] : undefined) ?? plain;
  const signed = name.includes("_i32");
  return (b, x, y, z) => (clamps ? saturatingAdd(b, term(b, x, y), z, signed) : b.add(term(b, x, y), z));
}

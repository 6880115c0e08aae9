/** The vector instructions whose operands do not fit a plain meaning. */

import type { Inst } from "../../../ir/inst.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { op } from "../../../ir/ops/index.js";
import { U32, U64 } from "../../../ir/types.js";
import type { Instruction } from "../isa/instruction.js";
import { isVgpr } from "../isa/operands.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { byteDifferences, maskedByteDifferences, saturatingAdd } from "./integer.js";
import { readHalfBits, readSource, withOutputModifiers, writeResult } from "./modifiers.js";
import { liftTrigPreop } from "./trig-preop.js";

function widened(b: Arithmetic, x: Inst, signed: boolean): Inst {
  return b.convert(signed ? op.sconvert : op.uconvert, U64, x);
}

/** The mask gets bit 64 of the exact sum. */
function multiplyAdd64(signed: boolean): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const [x, y] = [0, 1].map((index) => widened(b, readSource(cx, inst, index), signed));
    const [product, addend] = [b.mul(x!, y!), readSource(cx, inst, 2)];
    const sum = b.add(product, addend);
    let carry = b.ult(sum, addend);
    if (signed) carry = b.op(op.xor, carry, b.slt(b.bitXor(product, addend), 0));
    if (inst.clamp) {
      const limit = signed ? b.select(carry, b.u64(1n << 63n), b.u64((1n << 63n) - 1n)) : b.u64(-1);
      writeResult(cx, inst, b.select(signed ? b.op(op.xor, carry, b.slt(sum, 0)) : carry, limit, sum));
    } else {
      writeResult(cx, inst, sum);
    }
    cx.writeLaneBit(inst.carryOut, carry);
  };
}

/** The low halves of the first two sources, then the high ones. */
function halfPairs(cx: Lifter, inst: Instruction, signed: boolean): [Inst, Inst][] {
  const read = (index: number, half: number): Inst => readSource(cx, inst, index, { signed, native: false }, half);
  return [0, 1].map((half) => [read(0, half), read(1, half)]);
}

const floatDot: Lift = (cx, inst) => {
  // The product of two halves is exact in f32.
  const [low, high] = halfPairs(cx, inst, false).map(([x, y]) => cx.b.fmul(x, y));
  writeResult(cx, inst, cx.b.fadd(cx.b.fadd(low!, high!), readSource(cx, inst, 2)));
};

function integerDot(signed: boolean): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const terms = [...halfPairs(cx, inst, signed).map(([x, y]) => b.mul(x, y)), readSource(cx, inst, 2)];
    const total = (values: Inst[]): Inst => values.reduce((sum, value) => b.add(sum, value));
    if (!inst.clamp) return writeResult(cx, inst, total(terms));
    const exact = total(terms.map((term) => widened(b, term, signed)));
    const clamped = signed ? b.sclamp(exact, -(2 ** 31), 2 ** 31 - 1) : b.sclamp(exact, 0, 2 ** 32 - 1);
    writeResult(cx, inst, b.low32(clamped));
  };
}

/** Compares a word with the four that start at the first four bytes of a pair. */
function quadDifferences(differences: typeof byteDifferences): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const [bytes, reference] = [readSource(cx, inst, 0), readSource(cx, inst, 1)];
    const sums = [0, 8, 16, 24].map((at) => differences(b, b.low32(b.lshr(bytes, at)), reference));
    if (inst.opcode.results[0] === "b128") {
      const addends = cx.readWords(inst.src2, 4);
      const add = (sum: Inst, addend: Inst): Inst =>
        inst.clamp ? saturatingAdd(b, sum, addend, false) : b.add(sum, addend);
      return cx.writeWords(
        inst.dst,
        sums.map((sum, index) => add(sum, addends[index]!)),
      );
    }
    const addends = readSource(cx, inst, 2);
    const [s0, s1, s2, s3] = sums.map((sum, index) => {
      const total = b.add(sum, b.field(b.low32(b.lshr(addends, index * 16)), 0, 16));
      return inst.clamp ? b.on(op.umin, total, 0xffff) : total;
    });
    writeResult(cx, inst, b.pack64(b.pack16(s0!, s1!), b.pack16(s2!, s3!)));
  };
}

export const IRREGULAR: Record<string, Lift> = {
  v_mad_u64_u32: multiplyAdd64(false),
  v_mad_i64_i32: multiplyAdd64(true),
  v_dot2_f32_f16: floatDot,
  v_dot2c_f32_f16: floatDot,
  v_dot2_i32_i16: integerDot(true),
  v_dot2_u32_u16: integerDot(false),
  v_qsad_pk_u16_u8: quadDifferences(byteDifferences),
  v_mqsad_pk_u16_u8: quadDifferences(maskedByteDifferences),
  v_mqsad_u32_u8: quadDifferences(maskedByteDifferences),
  v_trig_preop_f64: liftTrigPreop,
  v_pack_b32_f16: (cx, inst) =>
    writeResult(cx, inst, cx.b.pack16(readHalfBits(cx, inst, 0), readHalfBits(cx, inst, 1))),
  v_cvt_pkrtz_f16_f32: (cx, inst) => {
    const values = [0, 1].map((index) => withOutputModifiers(cx, inst, readSource(cx, inst, index)));
    writeResult(cx, inst, cx.b.emit(op.packHalves, U32, values, Rounding.towardZero));
  },
  v_swap_b32: (cx, inst) => {
    if (!isVgpr(inst.src0)) throw cx.invalid("it swaps VGPRs only");
    const [first, second] = [cx.read(inst.dst), cx.read(inst.src0)];
    cx.write(inst.dst, second);
    cx.write(inst.src0, first);
  },
};

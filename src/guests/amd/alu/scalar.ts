/** The scalar ALU, but for the additions that carry. */

import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { U64 } from "../../../ir/types.js";
import type { Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import { type Arithmetic, widthOf } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import * as bits from "./bit-ops.js";
import { conditionTest } from "./conditions.js";
import { binary } from "./meaning.js";

type Meaning = (b: Arithmetic, x: Inst, y: Inst) => Inst;
type Flag = (b: Arithmetic, result: Inst, x: Inst, y: Inst) => Inst;

/** The result, and SCC where the instruction sets it. */
type Row = readonly [result: Meaning, scc?: Flag];

const nonZero: Flag = (b, result) => b.ne(result, 0);
const addOverflows: Flag = (b, sum, x, y) => bits.addOverflows(b, x, y, sum);

const compared =
  (opcode: Op): Flag =>
  (b, _, x, y) =>
    b.on(opcode, x, y);

const bitField =
  (signed: boolean): Meaning =>
  (b, x, y) =>
    bits.extractField(b, x, b.bitAnd(y, widthOf(x) - 1), b.field(y, 16, 7), signed);

function shiftAndAdd(count: number): Row {
  return [
    (b, x, y) => b.add(b.shl(x, count), y),
    (b, sum, x, y) => b.or(b.ult(sum, y), b.ne(b.lshr(x, 32 - count), 0)),
  ];
}

/** The bitwise operations, by the name that they have in `s_NAME_b32`, `s_NAME_saveexec_b64` and their kin. */
const BITWISE: Record<string, Meaning> = {
  and: (b, x, y) => b.bitAnd(x, y),
  or: (b, x, y) => b.bitOr(x, y),
  xor: (b, x, y) => b.bitXor(x, y),
  andn1: (b, x, y) => b.bitAnd(b.bitNot(x), y),
  andn2: (b, x, y) => b.bitAnd(x, b.bitNot(y)),
  orn1: (b, x, y) => b.bitOr(b.bitNot(x), y),
  orn2: (b, x, y) => b.bitOr(x, b.bitNot(y)),
  nand: (b, x, y) => b.bitNot(b.bitAnd(x, y)),
  nor: (b, x, y) => b.bitNot(b.bitOr(x, y)),
  xnor: (b, x, y) => b.bitNot(b.bitXor(x, y)),
  not: (b, x) => b.bitNot(x),
};

/** By mnemonic; one without its last `_b32` or `_b64` stands for both. */
const ROWS: Record<string, Row> = {
  s_mov: [(_, x) => x],
  s_movk_i32: [(_, x) => x],
  s_add_i32: [binary(op.iadd), addOverflows],
  s_addk_i32: [binary(op.iadd), addOverflows],
  s_sub_i32: [binary(op.isub), (b, result, x, y) => bits.addOverflows(b, x, b.bitNot(y), result)],
  s_mul_i32: [binary(op.imul)],
  s_mulk_i32: [binary(op.imul)],
  s_mul_hi_u32: [binary(op.umulHigh)],
  s_mul_hi_i32: [binary(op.smulHigh)],
  s_min_i32: [binary(op.smin), compared(op.slt)],
  s_min_u32: [binary(op.umin), compared(op.ult)],
  s_max_i32: [binary(op.smax), compared(op.sgt)],
  s_max_u32: [binary(op.umax), compared(op.ugt)],
  s_abs_i32: [(b, x) => b.op(op.iabs, x), nonZero],
  s_absdiff_i32: [(b, x, y) => b.op(op.iabs, b.sub(x, y)), nonZero],
  s_lshl: [(b, x, y) => b.shl(x, y), nonZero],
  s_lshr: [(b, x, y) => b.lshr(x, y), nonZero],
  s_ashr_i32: [(b, x, y) => b.ashr(x, y), nonZero],
  s_ashr_i64: [(b, x, y) => b.ashr(x, y), nonZero],
  s_lshl1_add_u32: shiftAndAdd(1),
  s_lshl2_add_u32: shiftAndAdd(2),
  s_lshl3_add_u32: shiftAndAdd(3),
  s_lshl4_add_u32: shiftAndAdd(4),
  s_bfm_b32: [(b, x, y) => bits.fieldMask(b, b.u32(1), x, y)],
  s_bfm_b64: [(b, x, y) => bits.fieldMask(b, b.int(U64, 1), x, y)],
  s_bfe_u32: [bitField(false), nonZero],
  s_bfe_u64: [bitField(false), nonZero],
  s_bfe_i32: [bitField(true), nonZero],
  s_bfe_i64: [bitField(true), nonZero],
  s_pack_ll_b32_b16: [(b, x, y) => b.pack16(x, y)],
  s_pack_lh_b32_b16: [(b, x, y) => b.insert(y, x, 0, 16)],
  s_pack_hh_b32_b16: [(b, x, y) => b.insert(y, b.lshr(x, 16), 0, 16)],
  s_sext_i32_i8: [(b, x) => b.signedField(x, 0, 8)],
  s_sext_i32_i16: [(b, x) => b.signedField(x, 0, 16)],
  s_wqm: [bits.wholeQuads, nonZero],
  s_quadmask: [bits.quadMask, nonZero],
  s_brev: [bits.reverseBits],
  s_bitreplicate_b64_b32: [bits.replicateBits],
  s_bcnt0_i32: [(b, x) => bits.countOnes(b, b.bitNot(x)), nonZero],
  s_bcnt1_i32: [bits.countOnes, nonZero],
  s_ff0_i32: [(b, x) => bits.trailingZeros(b, b.bitNot(x))],
  s_ff1_i32: [bits.trailingZeros],
  s_flbit_i32_b32: [bits.leadingZeros],
  s_flbit_i32_b64: [bits.leadingZeros],
  s_flbit_i32: [bits.leadingSignBits],
  s_flbit_i32_i64: [bits.leadingSignBits],
  s_bitset0: [(b, x, y) => b.bitAnd(x, b.bitNot(b.shl(b.int(x.type, 1), y)))],
  s_bitset1: [(b, x, y) => b.bitOr(x, b.shl(b.int(x.type, 1), y))],
};

/** These take their destination as a first source. */
const READS_DESTINATION = /^s_(addk|mulk|bitset)/;

export function scalarLift(opcode: Opcode): Lift | undefined {
  const { name, encoding } = opcode;
  if (!encoding.startsWith("SOP")) return undefined;
  const stem = name.replace(/_b(32|64)$/, "");
  const [, operation = "", variant] = stem.split("_");
  const bitwise = BITWISE[operation];
  if (bitwise !== undefined) {
    return variant === undefined ? rowLift(opcode, [bitwise, nonZero]) : execLift(bitwise, variant === "saveexec");
  }
  if (operation.includes("cmp")) return compareLift(opcode);
  if (operation === "cselect" || operation.startsWith("cmov")) return liftSelect;
  const row = ROWS[name] ?? ROWS[stem];
  return row && rowLift(opcode, row);
}

function readSource(cx: Lifter, inst: Instruction, index: number): Inst {
  const kind = inst.opcode.sources[index];
  if (kind === "imm") return cx.b.u32(inst.name.endsWith("u32") ? inst.simm16 & 0xffff : inst.simm16);
  if (kind !== "b64") return cx.read(inst.source(index));
  return cx.readPair(inst.source(index));
}

function readDestination(cx: Lifter, inst: Instruction): Inst {
  return inst.opcode.results[0] === "b64" ? cx.readPair(inst.dst) : cx.read(inst.dst);
}

function rowLift({ name, sources }: Opcode, [meaning, flag]: Row): Lift {
  const readsDestination = READS_DESTINATION.test(name);
  return (cx, inst) => {
    const first = readSource(cx, inst, 0);
    const x = readsDestination ? readDestination(cx, inst) : first;
    const y = sources.length > 1 ? readSource(cx, inst, 1) : first;
    const result = meaning(cx.b, x, y);
    if (flag !== undefined) cx.scalars.writeScc(() => flag(cx.b, result, x, y));
    cx.writeValue(inst.dst, result);
  };
}

/** EXEC = source ∘ EXEC. The destination gets the old EXEC, or for `wrexec` the new one. */
function execLift(meaning: Meaning, savesOld: boolean): Lift {
  return (cx, inst) => {
    const source = readSource(cx, inst, 0);
    const old = source.type === U64 ? cx.readPair(Operand.execLo) : cx.read(Operand.execLo);
    const exec = meaning(cx.b, source, old);
    cx.writeValue(inst.dst, savesOld ? old : exec);
    cx.writeValue(Operand.execLo, exec);
    cx.scalars.writeScc(() => cx.b.ne(exec, 0));
  };
}

function compareLift({ name }: Opcode): Lift {
  const [, operation, condition, type] = name.split("_");
  let test: Meaning = (b, x, y) => b.testBit(x, y);
  if (operation === "bitcmp0") test = (b, x, y) => b.not(b.testBit(x, y));
  else if (operation !== "bitcmp1") test = conditionTest(condition!, type!);
  return (cx, inst) => cx.scalars.writeScc(test(cx.b, readSource(cx, inst, 0), readSource(cx, inst, 1)));
}

/** `s_cselect`, and `s_cmov`, whose other choice is its destination. */
const liftSelect: Lift = (cx, inst) => {
  const chosen = readSource(cx, inst, 0);
  const other = inst.opcode.sources.length > 1 ? readSource(cx, inst, 1) : readDestination(cx, inst);
  cx.writeValue(inst.dst, cx.b.select(cx.scalars.readScc(), chosen, other));
};

/**
 * Integer additions, with the carry flag. A pair that passes a carry comes back as one wide addition:
 *
 *   IADD.CC R4, R0, c[0][0]
 *   IADD.X  R5, RZ, c[0][4]     →   R5:R4 = RZ:R0 + c[0][4]:c[0][0]
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { setIntegerFlags } from "./conditions.js";
import type { Context, Lifts, Term } from "./context.js";
import { Flag } from "./registers.js";

export function term(cx: Context, operand: Operand, value = cx.word(operand)): Term {
  return { value, negated: operand.negate };
}

function fromBit(b: Builder, bit: Inst): Inst {
  return b.select(bit, b.u32(1), b.u32(0));
}

/** Negating both operands encodes `.PO`: plus one. */
export function plainSum(b: Builder, x: Term, y: Term): Inst {
  if (x.negated !== y.negated) return x.negated ? b.op(op.isub, y.value, x.value) : b.op(op.isub, x.value, y.value);
  const sum = b.op(op.iadd, x.value, y.value);
  return x.negated ? b.op(op.iadd, sum, b.int(sum.type, 1)) : sum;
}

/** The upper word of a wide addition, where the carry in comes from its lower word. */
function upperSum(cx: Context, x: Term, y: Term, carry: Inst): Inst | undefined {
  const { b, registers } = cx;
  const lower = cx.lowerSums.get(carry);
  if (!lower || lower.x.negated !== x.negated || lower.y.negated !== y.negated) return undefined;
  const widen = (low: Term, high: Term): Term => ({ value: b.pack64(low.value, high.value), negated: low.negated });
  const wide = plainSum(b, widen(lower.x, x), widen(lower.y, y));
  if (registers.peek(lower.register) === lower.sum) registers.setWord(lower.register, b.low32(wide));
  return b.high32(wide);
}

/** Adds two terms as `.X`, `.SAT` and `.CC` say, and writes the result. */
export function setSum(cx: Context, instruction: Instruction, x: Term, y: Term): void {
  const { b } = cx;
  const extended = instruction.has("X");
  if (!extended && !instruction.has("CC") && !instruction.has("SAT")) {
    cx.setResult(instruction, plainSum(b, x, y));
    return;
  }
  const first = x.negated && !y.negated ? b.op(op.bitNot, x.value) : x.value;
  const second = y.negated && !x.negated ? b.op(op.bitNot, y.value) : y.value;
  const carryIn = extended ? cx.registers.flag(Flag.Carry) : b.bool(x.negated || y.negated);
  const sum = extended
    ? (upperSum(cx, x, y, carryIn) ?? b.op(op.iadd, b.op(op.iadd, first, second), fromBit(b, carryIn)))
    : plainSum(b, x, y);
  const saturates = instruction.has("SAT");
  if (!saturates && !instruction.has("CC")) {
    cx.setResult(instruction, sum);
    return;
  }
  const carry = b.select(carryIn, b.op(op.ule, sum, first), b.op(op.ult, sum, first));
  const overflow = b.op(op.slt, b.op(op.bitAnd, b.op(op.bitXor, sum, first), b.op(op.bitXor, sum, second)), b.u32(0));
  const limit = saturates && b.op(op.bitXor, b.op(op.ashr, first, b.u32(31)), b.u32(0x7fffffff));
  const result = limit ? b.select(overflow, limit, sum) : sum;
  if (!extended && carry.op !== op.constant) {
    cx.lowerSums.set(carry, { x, y, sum, register: instruction.operands[0]!.register });
  }
  setIntegerFlags(cx, instruction, result, carry, overflow);
  cx.setResult(instruction, result);
}

function add(cx: Context, instruction: Instruction): void {
  setSum(cx, instruction, term(cx, instruction.operands[1]!), term(cx, instruction.operands[2]!));
}

function scaledAdd(cx: Context, instruction: Instruction): void {
  const [, x, y, shift] = instruction.operands;
  setSum(cx, instruction, term(cx, x!, cx.b.op(op.shl, cx.word(x!), cx.word(shift!))), term(cx, y!));
}

/**
 * The first two operands are added in 33 bits, which `.RS` and `.LS` shift by 16 before the third joins them. The carry
 * of the first addition goes to the overflow flag, so a wide sum passes two carries on.
 */
function addThree(cx: Context, instruction: Instruction): void {
  const { b, registers } = cx;
  const extended = instruction.has("X");
  const [x, y, z] = instruction.operands.slice(1).map((operand) => {
    const word = cx.word(operand);
    const part = operand.whole ? word : b.op(op.ubfe, word, b.u32(operand.part === "H1" ? 16 : 0), b.u32(16));
    return term(cx, operand, part);
  }) as [Term, Term, Term];
  const [first, second] = [x, y].map(({ value, negated }) =>
    negated ? b.op(extended ? op.bitNot : op.ineg, value) : value,
  ) as [Inst, Inst];
  const carryIn = extended ? registers.flag(Flag.FirstCarry) : b.bool(false);
  const sum = b.op(op.iadd, b.op(op.iadd, first, second), fromBit(b, carryIn));
  const carry = b.select(carryIn, b.op(op.ule, sum, first), b.op(op.ult, sum, first));
  const shift = instruction.choice("shift");
  let partial = shift === "LS" ? b.op(op.shl, sum, b.u32(16)) : sum;
  if (shift === "RS")
    partial = b.op(op.bitOr, b.op(op.lshr, sum, b.u32(16)), b.select(carry, b.u32(0x10000), b.u32(0)));
  setSum(cx, instruction, { value: partial, negated: false }, z);
  if (!instruction.has("CC")) return;
  // Negating zero carries by itself.
  const firstCarry = [x, y]
    .filter(({ negated }) => negated && !extended)
    .reduce((any, { value }) => b.or(any, b.op(op.ieq, value, b.u32(0))), carry);
  registers.setFlag(Flag.Overflow, firstCarry);
  registers.setFlag(Flag.FirstCarry, firstCarry);
}

/** Adds a shifted index to a base. `.HI` takes the upper word of a 64-bit index after the shift. */
function loadEffectiveAddress(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const [, window, index, base, shift, upper] = instruction.operands;
  cx.refusePredicate(instruction, window!, "whether an address lies in the shared window");
  let scaled = b.op(op.shl, cx.word(index!), cx.word(shift!));
  if (upper) {
    const carried = shift!.value === 0 ? b.u32(0) : b.op(op.lshr, cx.word(index!), b.u32(32 - shift!.value));
    scaled = b.op(op.bitOr, b.op(op.shl, cx.word(upper), cx.word(shift!)), carried);
  }
  setSum(cx, instruction, term(cx, index!, scaled), term(cx, base!));
}

export const additionLifts: Lifts = {
  IADD: add,
  IADD32I: add,
  IADD3: addThree,
  ISCADD: scaledAdd,
  ISCADD32I: scaledAdd,
  LEA: loadEffectiveAddress,
};

/** Integer comparisons and choices, and the instructions on predicates. */
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { type Instruction, PT } from "../isa/instruction.js";
import {
  combine,
  compareIntegers,
  setBoolean,
  setIntegerResult,
  setPredicates,
  testFlags,
  testOrder,
} from "./conditions.js";
import type { Context, Lifts } from "./context.js";
import { Flag } from "./registers.js";

function isSigned(instruction: Instruction): boolean {
  return instruction.choice("sign") === "S32";
}

/** Under `.X` the difference is x - y - 1 + C, which does not wrap, and only the zero flag can make it equal. */
function comparison(cx: Context, instruction: Instruction): Inst {
  const { b, registers } = cx;
  const name = instruction.choice("integerCompare")!;
  const x = cx.word(instruction.operands.at(-3)!);
  const y = cx.word(instruction.operands.at(-2)!);
  const compare = (how: string): Inst => compareIntegers(b, how, isSigned(instruction), x, y);
  if (!instruction.has("X")) return compare(name);
  const [carry, zero] = [registers.flag(Flag.Carry), registers.flag(Flag.Zero)];
  const less = b.select(carry, compare("LT"), compare("LE"));
  const lower = cx.lowerSums.get(carry);
  // A subtraction that gives zero always carries.
  const zeroCarries = lower && lower.x.negated !== lower.y.negated && zero.op === op.ieq && zero.args[0] === lower.sum;
  const same = zeroCarries
    ? compare("EQ")
    : b.select(carry, compare("EQ"), b.and(compare("GT"), b.op(op.ieq, b.op(op.isub, x, y), b.u32(1))));
  return testOrder(b, name, less, b.and(same, zero));
}

function selectByComparison(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const [, x, y, z] = instruction.operands;
  const test = compareIntegers(b, instruction.choice("integerCompare")!, isSigned(instruction), cx.word(z!), b.u32(0));
  cx.setResult(instruction, b.select(test, cx.word(x!), cx.word(y!)));
}

/** A wide minimum goes from `.XHI` down to `.XLO`. The flags pass on whether the words above were equal or less. */
function minMax(cx: Context, instruction: Instruction): void {
  const { b, registers } = cx;
  const x = cx.word(instruction.operands[1]!);
  const y = cx.word(instruction.operands[2]!);
  const isMinimum = cx.predicate(instruction.operands[3]!);
  const word = instruction.choice("extended");
  if (word === "NONE") {
    const [least, greatest] = isSigned(instruction) ? [op.smin, op.smax] : [op.umin, op.umax];
    setIntegerResult(cx, instruction, b.select(isMinimum, b.op(least, x, y), b.op(greatest, x, y)));
    return;
  }
  const undecided = word === "XHI" ? b.bool(true) : registers.flag(Flag.Zero);
  const lessHere = compareIntegers(b, "LT", word === "XHI" && isSigned(instruction), x, y);
  const less = b.select(undecided, lessHere, registers.flag(Flag.Sign));
  if (instruction.has("CC")) {
    registers.setFlag(Flag.Zero, b.and(undecided, b.op(op.ieq, x, y)));
    registers.setFlag(Flag.Sign, less);
  }
  cx.setResult(instruction, b.select(b.op(op.xor, less, isMinimum), y, x));
}

function predicatePair(cx: Context, instruction: Instruction, invertFirst: boolean): Inst {
  const x = cx.predicate(instruction.operands.at(-3)!);
  const y = cx.predicate(instruction.operands.at(-2)!);
  return combine(cx.b, instruction.choice("first")!, invertFirst ? cx.b.not(x) : x, y);
}

/** Copies the predicates or flags that a mask names into a byte of a register. */
function predicatesToRegister(cx: Context, instruction: Instruction): void {
  const { b, registers } = cx;
  const ofFlags = instruction.choice("file") === "CC";
  const shift = b.u32(8 * Number(instruction.choice("byte")![1]));
  let bits = b.u32(0);
  for (let index = 0; index < (ofFlags ? 4 : PT); index++) {
    const bit = ofFlags ? registers.flag(index as Flag) : registers.predicate(index);
    bits = b.op(op.bitOr, bits, b.select(bit, b.u32(1 << index), b.u32(0)));
  }
  const mask = b.op(op.bitAnd, cx.word(instruction.operands[2]!), b.u32(0xff));
  const kept = b.op(op.bitAnd, cx.word(instruction.operands[1]!), b.op(op.bitNot, b.op(op.shl, mask, shift)));
  cx.setResult(instruction, b.op(op.bitOr, kept, b.op(op.shl, b.op(op.bitAnd, bits, mask), shift)));
}

function registerToPredicates(cx: Context, instruction: Instruction): void {
  const { b, registers } = cx;
  const [source, mask] = instruction.operands;
  const ofFlags = instruction.choice("file") === "CC";
  const bitOf = (word: Inst, index: number): Inst => b.op(op.ine, b.op(op.bitAnd, word, b.u32(1 << index)), b.u32(0));
  for (let index = 0; index < (ofFlags ? 4 : PT); index++) {
    const old = ofFlags ? registers.flag(index as Flag) : registers.predicate(index);
    const value = b.select(
      bitOf(cx.word(mask!), index),
      bitOf(cx.word(source!), index + 8 * Number(source!.part![1])),
      old,
    );
    if (ofFlags) registers.setFlag(index as Flag, value);
    else registers.setPredicate(index, value);
  }
}

function select(cx: Context, instruction: Instruction): void {
  const [, x, y, condition] = instruction.operands;
  cx.setResult(instruction, cx.b.select(cx.predicate(condition!), cx.word(x!), cx.word(y!)));
}

export const comparisonLifts: Lifts = {
  ISET: (cx, instruction) => setBoolean(cx, instruction, comparison(cx, instruction)),
  ISETP: (cx, instruction) => setPredicates(cx, instruction, comparison(cx, instruction)),
  ICMP: selectByComparison,
  IMNMX: minMax,
  SEL: select,
  PSET: (cx, instruction) => setBoolean(cx, instruction, predicatePair(cx, instruction, false)),
  PSETP: (cx, instruction) =>
    setPredicates(cx, instruction, predicatePair(cx, instruction, false), predicatePair(cx, instruction, true)),
  CSET: (cx, instruction) => setBoolean(cx, instruction, testFlags(cx, instruction.choice("condition")!)),
  CSETP: (cx, instruction) => setPredicates(cx, instruction, testFlags(cx, instruction.choice("condition")!)),
  P2R: predicatesToRegister,
  R2P: registerToPredicates,
};

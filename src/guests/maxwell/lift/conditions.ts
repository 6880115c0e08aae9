/** Comparisons, the condition flags, and the predicates that instructions combine them with. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { floatTest, integerTest } from "../../shared/compare.js";
import { FLOAT_CODES, INTEGER_CODES } from "../isa/choices.js";
import { type Instruction, PT } from "../isa/instruction.js";
import type { Context } from "./context.js";
import { Flag } from "./registers.js";

export function compareFloats(b: Builder, instruction: Instruction, x: Inst, y: Inst): Inst {
  return floatTest(b, FLOAT_CODES.indexOf(instruction.choice("floatCompare")!), x, y);
}

export function compareIntegers(b: Builder, name: string, signed: boolean, x: Inst, y: Inst): Inst {
  return integerTest(b, INTEGER_CODES.indexOf(name), signed, x, y);
}

/** An ordering's test, given whether the first value is less than the second and whether they are equal. */
export function testOrder(b: Builder, name: string, less: Inst, equal: Inst): Inst {
  if (name === "F" || name === "T") return b.bool(name === "T");
  const base = name === "LT" || name === "GE" ? less : name === "EQ" || name === "NE" ? equal : b.or(less, equal);
  return name === "GE" || name === "NE" || name === "GT" ? b.not(base) : base;
}

export function combine(b: Builder, name: string, x: Inst, y: Inst): Inst {
  return b.op(name === "AND" ? op.and : name === "OR" ? op.or : op.xor, x, y);
}

/** The flags of an integer result. Under `.X` the zero flag covers the lower words too. */
export function setIntegerFlags(
  cx: Context,
  instruction: Instruction,
  result: Inst,
  carry?: Inst,
  overflow?: Inst,
): void {
  if (!instruction.has("CC")) return;
  const { b, registers } = cx;
  const zero = b.op(op.ieq, result, b.u32(0));
  registers.setFlag(Flag.Zero, instruction.has("X") ? b.and(zero, registers.flag(Flag.Zero)) : zero);
  registers.setFlag(Flag.Sign, b.op(op.slt, result, b.u32(0)));
  registers.setFlag(Flag.Carry, carry ?? b.bool(false));
  registers.setFlag(Flag.Overflow, overflow ?? b.bool(false));
  if (cx.uses("IADD3")) registers.setFlag(Flag.FirstCarry, b.bool(false));
}

export function setIntegerResult(cx: Context, instruction: Instruction, result: Inst): void {
  setIntegerFlags(cx, instruction, result);
  cx.setResult(instruction, result);
}

/** The flags of a float result. A NaN sets both zero and sign, which no number does. */
export function setFloatFlags(cx: Context, instruction: Instruction, result: Inst): void {
  if (!instruction.has("CC")) return;
  const { b, registers } = cx;
  registers.setFlag(Flag.Zero, b.op(op.fueq, result, b.float(result.type, 0)));
  registers.setFlag(Flag.Sign, b.op(op.fult, result, b.float(result.type, 0)));
  registers.setFlag(Flag.Carry, b.bool(false));
  registers.setFlag(Flag.Overflow, b.bool(false));
}

/** Each test of the flags, and its opposite. */
const OPPOSITES: Readonly<Record<string, string>> = {
  GEU: "LT",
  NEU: "EQ",
  GTU: "LE",
  LEU: "GT",
  EQU: "NE",
  LTU: "GE",
  NUM: "NAN",
  OFF: "OFT",
  LO: "HS",
  SFF: "SFT",
  LS: "HI",
  RGT: "RLE",
};

/** A condition code, as branches and CSET test it. */
export function testFlags(cx: Context, name: string): Inst {
  const { b, registers } = cx;
  if (name === "T") return b.bool(true);
  if (name in OPPOSITES) return b.not(testFlags(cx, OPPOSITES[name]!));
  // The clip state machine lets a vertex shader stop early. "Mixed" is the answer that skips no work.
  if (name === "F" || name.includes("CSM")) return b.bool(name.endsWith("MX"));
  const zero = registers.flag(Flag.Zero);
  const sign = registers.flag(Flag.Sign);
  const carry = registers.flag(Flag.Carry);
  const overflow = registers.flag(Flag.Overflow);
  switch (name) {
    case "LT":
      return b.op(op.xor, b.and(sign, b.not(zero)), overflow);
    case "EQ":
      return b.and(zero, b.not(sign));
    case "LE":
      return b.op(op.xor, sign, b.or(zero, overflow));
    case "GT":
      return b.and(b.op(op.xnor, sign, overflow), b.not(zero));
    case "NE":
      return b.not(zero);
    case "GE":
      return b.op(op.xnor, sign, overflow);
    case "NAN":
      return b.and(sign, zero);
    case "HI":
      return b.and(carry, b.not(zero));
    case "RLE":
      return b.or(sign, zero);
    default:
      return name === "HS" ? carry : name === "SFT" ? sign : overflow;
  }
}

/** Ends a SETP: the first predicate gets the test and the second its opposite, each combined with the last operand. */
export function setPredicates(cx: Context, instruction: Instruction, test: Inst, second?: Inst): void {
  const { operands } = instruction;
  const how = instruction.choice("combine")!;
  const other = cx.predicate(operands.at(-1)!);
  cx.registers.setPredicate(operands[0]!.register, combine(cx.b, how, test, other));
  if (operands[1]!.register === PT) return;
  cx.registers.setPredicate(operands[1]!.register, combine(cx.b, how, second ?? cx.b.not(test), other));
}

/** Ends a SET: true is all ones, or 1.0 under `.BF`. */
export function setBoolean(cx: Context, instruction: Instruction, test: Inst): void {
  const { b } = cx;
  const holds = combine(b, instruction.choice("combine")!, test, cx.predicate(instruction.operands.at(-1)!));
  setIntegerResult(cx, instruction, b.select(holds, b.u32(instruction.has("BF") ? 0x3f800000 : -1), b.u32(0)));
}

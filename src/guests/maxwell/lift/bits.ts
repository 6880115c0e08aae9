/** Logic, shifts and bit fields. Counts past the word's end are defined here, and undefined in SPIR-V. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { setIntegerResult } from "./conditions.js";
import type { Context, Lift, Lifts } from "./context.js";

/** For each of PRMT's fixed modes, the selector that the low two bits of its operand stand for. */
const PERMUTATIONS: Readonly<Record<string, readonly number[]>> = {
  F4E: [0x3210, 0x4321, 0x5432, 0x6543],
  B4E: [0x5670, 0x6701, 0x7012, 0x0123],
  RC8: [0x0000, 0x1111, 0x2222, 0x3333],
  ECL: [0x3210, 0x3211, 0x3222, 0x3333],
  ECR: [0x0000, 0x1110, 0x2210, 0x3210],
  RC16: [0x1010, 0x3232, 0x1010, 0x3232],
};

function inverted(cx: Context, operand: Operand): Inst {
  return operand.invert ? cx.b.op(op.bitNot, cx.word(operand)) : cx.word(operand);
}

/** An instruction that computes one word, and perhaps a predicate that tests it. */
function bitwise(compute: (cx: Context, instruction: Instruction) => Inst): Lift {
  return (cx, instruction) => {
    const { b } = cx;
    const result = compute(cx, instruction);
    const test = instruction.choice("test");
    if (test !== undefined) {
      const holds =
        test === "F" || test === "T" ? b.bool(test === "T") : b.op(test === "Z" ? op.ieq : op.ine, result, b.u32(0));
      cx.registers.setPredicate(instruction.operands[1]!.register, holds);
    }
    setIntegerResult(cx, instruction, result);
  };
}

function logic(cx: Context, instruction: Instruction): Inst {
  const name = instruction.choice("logic");
  const y = inverted(cx, instruction.operands.at(-1)!);
  if (name === "PASS_B") return y;
  const opcode = name === "AND" ? op.bitAnd : name === "OR" ? op.bitOr : op.bitXor;
  return cx.b.op(opcode, inverted(cx, instruction.operands.at(-2)!), y);
}

/** A truth table as an expression, split on its first input, which indexes the table's upper half. */
function expand(b: Builder, table: number, inputs: readonly Inst[]): Inst {
  if (inputs.length === 0) return b.u32(-table);
  const [x, ...rest] = inputs as [Inst, ...Inst[]];
  const size = 1 << rest.length;
  const all = (1 << size) - 1;
  const whenClear = table & all;
  const whenSet = table >> size;
  if (whenClear === whenSet) return expand(b, whenSet, rest);
  if (whenSet === all) return b.op(op.bitOr, x, expand(b, whenClear, rest));
  if (whenSet === 0) return b.op(op.bitAnd, b.op(op.bitNot, x), expand(b, whenClear, rest));
  return b.op(op.bitXor, b.op(op.bitAnd, x, expand(b, whenClear ^ whenSet, rest)), expand(b, whenClear, rest));
}

function lookUp(cx: Context, { operands }: Instruction): Inst {
  const inputs = operands.slice(-4, -1).map((operand) => cx.word(operand));
  return expand(cx.b, operands.at(-1)!.value, inputs);
}

/** Shifts by a count that wraps at the value's width under `.W`, and else stops there. */
function shifted(cx: Context, instruction: Instruction, opcode: typeof op.shl, value: Inst, width: number): Inst {
  const { b } = cx;
  if (instruction.has("X")) throw cx.unsupported(instruction, "how a shift takes in the carry flag is not known");
  const count = cx.word(instruction.operands[2]!);
  if (opcode === op.ashr && !instruction.has("W")) return b.op(opcode, value, b.op(op.umin, count, b.u32(width - 1)));
  const wrapped = b.op(opcode, value, b.op(op.bitAnd, count, b.u32(width - 1)));
  return instruction.has("W") ? wrapped : b.select(b.op(op.ult, count, b.u32(width)), wrapped, b.int(value.type, 0));
}

function reversed(cx: Context, instruction: Instruction): Inst {
  const value = cx.word(instruction.operands[1]!);
  return instruction.has("BREV") ? cx.b.op(op.bitReverse, value) : value;
}

function shiftRight(cx: Context, instruction: Instruction): Inst {
  return shifted(
    cx,
    instruction,
    instruction.choice("sign") === "S32" ? op.ashr : op.lshr,
    reversed(cx, instruction),
    32,
  );
}

/** Shifts a pair. A left shift always gives the upper word. */
function funnelShift(cx: Context, instruction: Instruction): Inst {
  const { b } = cx;
  const [, low, count, high] = instruction.operands;
  const pair = b.pack64(cx.word(low!), cx.word(high!));
  const width = instruction.choice("funnel");
  const opcode = instruction.has("L") ? op.shl : width === "S64" ? op.ashr : op.lshr;
  const shortCount = instruction.has("W")
    ? b.op(op.bitAnd, cx.word(count!), b.u32(31))
    : b.op(op.umin, cx.word(count!), b.u32(32));
  const result =
    width === "32" && !instruction.has("X")
      ? b.op(opcode, pair, shortCount)
      : shifted(cx, instruction, opcode, pair, 64);
  return instruction.has("L") || instruction.has("HI") ? b.high32(result) : b.low32(result);
}

/** The offset and length in the low two bytes of operand B, cut to fit in a word. */
function fieldOf(cx: Context, instruction: Instruction, lastOffset: number): [Inst, Inst] {
  const { b } = cx;
  const control = cx.word(instruction.operands[2]!);
  const offset = b.op(op.umin, b.op(op.bitAnd, control, b.u32(0xff)), b.u32(lastOffset));
  return [offset, b.op(op.umin, b.op(op.ubfe, control, b.u32(8), b.u32(8)), b.op(op.isub, b.u32(32), offset))];
}

/** A signed field that starts past the end repeats the top bit. */
function extractField(cx: Context, instruction: Instruction): Inst {
  const signed = instruction.choice("sign") === "S32";
  return cx.b.op(signed ? op.sbfe : op.ubfe, reversed(cx, instruction), ...fieldOf(cx, instruction, signed ? 31 : 32));
}

function insertField(cx: Context, instruction: Instruction): Inst {
  const [, insert, , base] = instruction.operands;
  return cx.b.op(op.bfi, cx.word(base!), cx.word(insert!), ...fieldOf(cx, instruction, 32));
}

function findLeadingOne(cx: Context, instruction: Instruction): Inst {
  const { b } = cx;
  const position = b.op(
    instruction.choice("sign") === "S32" ? op.findSMsb : op.findUMsb,
    inverted(cx, instruction.operands[1]!),
  );
  if (!instruction.has("SH")) return position;
  return b.select(b.op(op.slt, position, b.u32(0)), position, b.op(op.bitXor, position, b.u32(31)));
}

/** A fixed selector as runs of neighbouring bytes, each followed by any copies of its sign. */
function moveByteRuns(b: Builder, selector: number, words: readonly Inst[]): Inst {
  const nibbles = [0, 4, 8, 12].map((at) => (selector >> at) & 15);
  let result = b.u32(0);
  for (let start = 0, end = 0; start < 4; start = end) {
    const first = nibbles[start]!;
    let bytes = 1;
    while (first < 8 && (first + bytes) % 4 !== 0 && nibbles[start + bytes] === first + bytes) bytes++;
    for (end = start + bytes; nibbles[end] === ((first + bytes - 1) | 8); ) end++;
    const isSigned = nibbles[end - 1]! >= 8;
    const [offset, count] = first < 8 ? [8 * (first & 3), 8 * bytes] : [8 * (first & 3) + 7, 1];
    let run = b.op(isSigned ? op.sbfe : op.ubfe, words[(first >> 2) & 1]!, b.u32(offset), b.u32(count));
    if (isSigned && end < 4) run = b.op(op.bitAnd, run, b.u32(256 ** (end - start) - 1));
    result = b.op(op.bitOr, result, b.op(op.shl, run, b.u32(8 * start)));
  }
  return result;
}

/** Each nibble of the selector picks one of eight bytes; its top bit asks for the byte's sign instead. */
function permuteBytes(cx: Context, instruction: Instruction): Inst {
  const { b } = cx;
  const [, low, control, high] = instruction.operands;
  const field = (word: Inst, offset: number, length: number): Inst => b.op(op.ubfe, word, b.u32(offset), b.u32(length));
  const isSet = (word: Inst, bit: number): Inst => b.op(op.ine, field(word, bit, 1), b.u32(0));
  let selector = cx.word(control!);
  const fixed = PERMUTATIONS[instruction.choice("permute")!];
  if (fixed) {
    const pick = (first: number): Inst => b.select(isSet(selector, 0), b.u32(fixed[first + 1]!), b.u32(fixed[first]!));
    selector = b.select(isSet(selector, 1), pick(2), pick(0));
  }
  if (selector.op === op.constant) return moveByteRuns(b, Number(selector.data), [cx.word(low!), cx.word(high!)]);
  let result = b.u32(0);
  for (let index = 0; index < 4; index++) {
    const word = b.select(isSet(selector, 4 * index + 2), cx.word(high!), cx.word(low!));
    const byte = b.op(op.ubfe, word, b.op(op.shl, field(selector, 4 * index, 2), b.u32(3)), b.u32(8));
    const sign = b.select(isSet(byte, 7), b.u32(0xff), b.u32(0));
    result = b.op(
      op.bitOr,
      result,
      b.op(op.shl, b.select(isSet(selector, 4 * index + 3), sign, byte), b.u32(8 * index)),
    );
  }
  return result;
}

export const bitLifts: Lifts = {
  LOP: bitwise(logic),
  LOP32I: bitwise(logic),
  LOP3: bitwise(lookUp),
  SHL: bitwise((cx, instruction) => shifted(cx, instruction, op.shl, cx.word(instruction.operands[1]!), 32)),
  SHR: bitwise(shiftRight),
  SHF: bitwise(funnelShift),
  BFE: bitwise(extractField),
  BFI: bitwise(insertField),
  FLO: bitwise(findLeadingOne),
  POPC: bitwise((cx, instruction) => cx.b.op(op.bitCount, inverted(cx, instruction.operands[1]!))),
  PRMT: bitwise(permuteBytes),
};

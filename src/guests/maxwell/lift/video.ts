/**
 * The video instructions: an operation on bytes, halves or words, then saturation, then a second stage with operand C.
 * That stage sees 32 bits. The first is computed in 64 only where 32 could lose something that shows.
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32, U64 } from "../../../ir/types.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { plainSum } from "./add.js";
import { compareIntegers, setIntegerResult, setPredicates } from "./conditions.js";
import type { Context, Lift, Lifts } from "./context.js";

/** The offset and width of what each merge replaces in operand C. */
const MERGES: Readonly<Record<string, readonly [number, number]>> = {
  MRG_16H: [16, 16],
  MRG_16L: [0, 16],
  MRG_8B0: [0, 8],
  MRG_8B2: [16, 8],
};

function widen(b: Builder, word: Inst, signed: boolean): Inst {
  return b.convert(signed ? op.sconvert : op.uconvert, U64, word);
}

function narrow(b: Builder, value: Inst): Inst {
  return b.convert(op.uconvert, U32, value);
}

/** An immediate is a half. */
function readPart(cx: Context, operand: Operand, signed: boolean): Inst {
  const { b } = cx;
  const part = operand.part ?? "H0";
  if (part === "32") return cx.word(operand);
  const width = part[0] === "B" ? 8 : 16;
  return b.op(signed ? op.sbfe : op.ubfe, cx.word(operand), b.u32(width * Number(part[1])), b.u32(width));
}

/** Operands A and B, extended so that both can be read as signed. */
function readSources(cx: Context, instruction: Instruction, first: number, wide: boolean): [Inst, Inst] {
  const [x, y] = ["signA", "signB"].map((key, index) => {
    const signed = instruction.choice(key) === "S";
    const word = readPart(cx, instruction.operands[first + index]!, signed);
    return wide ? widen(cx.b, word, signed) : word;
  });
  return [x!, y!];
}

function hasWholeWord(instruction: Instruction): boolean {
  return instruction.operands.some((operand) => operand.part === "32");
}

function saturated(b: Builder, value: Inst, signed: boolean, bits: number): Inst {
  const end = 2 ** (signed ? bits - 1 : bits);
  const highest = value.type === U64 ? end - 1 : Math.min(end, 2 ** 31) - 1;
  return b.op(op.sclamp, value, b.int(value.type, signed ? -end : 0), b.int(value.type, highest));
}

type Operation = (b: Builder, instruction: Instruction, x: Inst, y: Inst) => Inst;

function twoStage(operation: Operation, alwaysWide = false): Lift {
  return (cx, instruction) => {
    const { b } = cx;
    const stage = instruction.choice("videoStage")!;
    const signed = instruction.choice("signD") === "S";
    const third = cx.word(instruction.operands[3]!);
    const wide = alwaysWide || hasWholeWord(instruction);
    let value = operation(b, instruction, ...readSources(cx, instruction, 1, wide));
    const merge = MERGES[stage];
    if (instruction.has("SAT")) value = saturated(b, value, signed, merge?.[1] ?? 32);
    value = narrow(b, value);
    if (stage === "MIN") value = b.op(signed ? op.smin : op.umin, value, third);
    if (stage === "MAX") value = b.op(signed ? op.smax : op.umax, value, third);
    if (merge) value = b.op(op.bfi, third, value, b.u32(merge[0]), b.u32(merge[1]));
    setIntegerResult(cx, instruction, stage === "ACC" ? b.op(op.iadd, value, third) : value);
  };
}

function shiftCount(b: Builder, instruction: Instruction, count: Inst): Inst {
  const word = narrow(b, count);
  return instruction.has("W") ? b.op(op.bitAnd, word, b.u32(31)) : b.op(op.umin, word, b.u32(32));
}

function multiplyAdd(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const third = instruction.operands[3]!;
  const scale = instruction.choice("videoScale")!;
  const wide = instruction.has("SAT") || scale !== "NONE";
  const negated = instruction.has("NEG_A");
  const signed = instruction.choice("signA") === "S" || instruction.choice("signB") === "S" || negated !== third.negate;
  const addend = wide ? widen(b, cx.word(third), signed) : cx.word(third);
  const product = b.op(op.imul, ...readSources(cx, instruction, 1, wide));
  let value = plainSum(b, { value: product, negated }, { value: addend, negated: third.negate });
  if (scale !== "NONE") value = b.op(signed ? op.ashr : op.lshr, value, b.u32(scale === "SHR_7" ? 7 : 15));
  if (instruction.has("SAT")) value = signed ? saturated(b, value, true, 32) : b.op(op.umin, value, b.u64(2 ** 32 - 1));
  setIntegerResult(cx, instruction, narrow(b, value));
}

const compare: Operation = (b, instruction, x, y) =>
  compareIntegers(b, instruction.choice("integerCompare")!, true, x, y);

export const videoLifts: Lifts = {
  VADD: twoStage((b, instruction, x, y) =>
    plainSum(b, { value: x, negated: instruction.has("NEG_A") }, { value: y, negated: instruction.has("NEG_B") }),
  ),
  VABSDIFF: twoStage((b, _, x, y) => b.op(op.iabs, b.op(op.isub, x, y))),
  VMNMX: twoStage((b, instruction, x, y) => b.op(instruction.has("MX") ? op.smax : op.smin, x, y)),
  VSHL: twoStage((b, instruction, x, y) => b.op(op.shl, x, shiftCount(b, instruction, y)), true),
  VSHR: twoStage((b, instruction, x, y) => b.op(op.ashr, x, shiftCount(b, instruction, y)), true),
  VSET: twoStage((b, instruction, x, y) => b.select(compare(b, instruction, x, y), b.int(x.type, 1), b.int(x.type, 0))),
  VSETP: (cx, instruction) =>
    setPredicates(
      cx,
      instruction,
      compare(cx.b, instruction, ...readSources(cx, instruction, 2, hasWholeWord(instruction))),
    ),
  VMAD: multiplyAdd,
};

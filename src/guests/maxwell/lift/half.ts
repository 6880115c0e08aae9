/** Arithmetic on pairs of halves. It is done in single precision where an operand has that, or the host has no halves. */
import type { Inst } from "../../../ir/inst.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { op } from "../../../ir/ops/index.js";
import { F16, F32, type ScalarType, U32, vectorType } from "../../../ir/types.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { combine, compareFloats, setPredicates } from "./conditions.js";
import type { Context, Lift, Lifts } from "./context.js";
import { multiplyAdd, saturate } from "./float.js";

/** The low and the high half. */
type Pair = [Inst, Inst];

/** A constant bank always gives one float. */
function isSingle(operand: Operand): boolean {
  return operand.part === "F32" || operand.kind === "constant";
}

export function unpackHalves(cx: Context, word: Inst, type: ScalarType = F32): Pair {
  const vector = cx.b.convert(type === F16 ? op.bitcast : op.unpackHalf2x16, vectorType(type, 2), word);
  return [cx.b.extract(vector, 0), cx.b.extract(vector, 1)];
}

export function packHalves(cx: Context, low: Inst, high: Inst): Inst {
  const { b } = cx;
  if (low.type === F16) return b.bitcast(U32, b.construct(vectorType(F16, 2), [low, high]));
  return b.emit(op.packHalves, U32, [low, high], Rounding.nearest);
}

function readPair(cx: Context, operand: Operand, type: ScalarType): Pair {
  if (isSingle(operand)) {
    const single = cx.float(operand, F32);
    return [single, single];
  }
  const [low, high] = unpackHalves(cx, cx.flushed(cx.word(operand)), type).map((half) => cx.signed(operand, half));
  return [operand.part === "H1_H1" ? high! : low!, operand.part === "H0_H0" ? low! : high!];
}

/** Applies `each` to the low halves of the operands, then to the high ones. */
function onHalves(cx: Context, operands: readonly Operand[], each: (x: Inst, y: Inst, z?: Inst) => Inst): Pair {
  const type = cx.host.profile.features.shaderFloat16 && !operands.some(isSingle) ? F16 : F32;
  const [x, y, z] = operands.map((operand) => readPair(cx, operand, type));
  return [each(x![0], y![0], z?.[0]), each(x![1], y![1], z?.[1])];
}

function arithmetic(each: (cx: Context, instruction: Instruction, x: Inst, y: Inst, z?: Inst) => Inst): Lift {
  return (cx, instruction) => {
    const { b } = cx;
    const [low, high] = onHalves(cx, instruction.operands.slice(1), (x, y, z) =>
      saturate(b, instruction, each(cx, instruction, x, y, z)),
    );
    const form = instruction.choice("halfResult") ?? "F16_V2";
    if (form === "F32") {
      cx.setResult(instruction, b.convert(op.fconvert, F32, low));
      return;
    }
    const packed = cx.flushed(packHalves(cx, low, high));
    if (form === "F16_V2") {
      cx.setResult(instruction, packed);
      return;
    }
    const written = form === "MRG_H0" ? 0xffff : 0xffff0000;
    const kept = b.op(op.bitAnd, cx.word(instruction.operands[0]!), b.u32(~written));
    cx.setResult(instruction, b.op(op.bitOr, kept, b.op(op.bitAnd, packed, b.u32(written))));
  };
}

function compareHalves(cx: Context, instruction: Instruction): Pair {
  return onHalves(cx, instruction.operands.slice(-3, -1), (x, y) => compareFloats(cx.b, instruction, x, y));
}

function setHalves(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const other = cx.predicate(instruction.operands[3]!);
  const truth = instruction.has("BF") ? 0x3c00 : 0xffff;
  const [low, high] = compareHalves(cx, instruction).map((test, half) =>
    b.select(combine(b, instruction.choice("combine")!, test, other), b.u32(truth << (16 * half)), b.u32(0)),
  );
  cx.setResult(instruction, b.op(op.bitOr, low!, high!));
}

function setHalfPredicates(cx: Context, instruction: Instruction): void {
  const [low, high] = compareHalves(cx, instruction);
  if (instruction.has("H_AND")) setPredicates(cx, instruction, cx.b.and(low, high));
  else setPredicates(cx, instruction, low, high);
}

const add = arithmetic((cx, _, x, y) => cx.b.op(op.fadd, x, y));
const multiply = arithmetic((cx, instruction, x, y, z) => {
  const areWidened = x.type === F32 && !instruction.operands.some(isSingle);
  return multiplyAdd(cx.b, instruction, x, y, z, areWidened);
});

export const halfLifts: Lifts = {
  HADD2: add,
  HADD2_32I: add,
  HMUL2: multiply,
  HMUL2_32I: multiply,
  HFMA2: multiply,
  HFMA2_32I: multiply,
  HSET2: setHalves,
  HSETP2: setHalfPredicates,
};

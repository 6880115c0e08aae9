/**
 * Instructions that cross the lanes of a warp. In a fragment shader, a shuffle and a swizzled add come back as the
 * derivative that they compute:
 *
 *   SHFL.BFLY R0, PT, R5, 0x1, 0x1c03
 *   FSWZADD   R0, R0, R5, 0x99            →   R0 = dPdxFine(R5)
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import { BUDGETS } from "../../../support/budgets.js";
import { times } from "../../../support/lists.js";
import type { Instruction } from "../isa/instruction.js";
import type { Context, Lifts } from "./context.js";
import { setFloatResult } from "./float.js";
import { roundedArithmetic } from "./rounding.js";

export const WARP_SIZE = 32;

/** What FSWZADD does in one lane of a quad. Its pattern holds lane 0's in the top two bits. */
const Swizzle = { Add: 0, SecondMinusFirst: 1, FirstMinusSecond: 2, Second: 3 } as const;

/** The patterns that take the right or lower pixel less the other, by the lane distance, with the neighbour first. */
const DIFFERENCES = [undefined, 0x99, 0xa5];

function laneId(b: Builder): Inst {
  return b.emit(op.laneId, U32, []);
}

function laneInQuad(b: Builder): Inst {
  return b.op(op.bitAnd, laneId(b), b.u32(3));
}

function vote(cx: Context, instruction: Instruction): void {
  // VOTE.VTG only feeds the clip state machine, which never rejects here.
  if (instruction.has("VTG")) return;
  const { b, registers } = cx;
  const [, verdict, source] = instruction.operands;
  const yes = b.and(registers.guard, cx.predicate(source!));
  const no = b.and(registers.guard, b.not(cx.predicate(source!)));
  const mode = instruction.choice("vote");
  const any = b.op(op.anyLane, yes);
  const all = b.not(b.op(op.anyLane, no));
  registers.setPredicate(verdict!.register, mode === "ANY" ? any : mode === "ALL" ? all : b.or(all, b.not(any)));
  cx.setResult(instruction, b.convert(op.ballot, U32, yes));
}

/** The lane that a shuffle reads, and whether that lies in the lane's own segment. Otherwise it reads itself. */
function sourceLane(b: Builder, mode: string, lane: Inst, operand: Inst, control: Inst): [Inst, Inst] {
  const distance = b.op(op.bitAnd, operand, b.u32(31));
  const segment = b.op(op.ubfe, control, b.u32(8), b.u32(5));
  const within = b.op(op.bitXor, segment, b.u32(31));
  const first = b.op(op.bitAnd, lane, segment);
  const bound = b.op(op.bitOr, first, b.op(op.bitAnd, control, within));
  const source =
    mode === "IDX"
      ? b.op(op.bitOr, first, b.op(op.bitAnd, distance, within))
      : b.op(mode === "UP" ? op.isub : mode === "DOWN" ? op.iadd : op.bitXor, lane, distance);
  const valid = b.op(mode === "UP" ? op.sge : op.sle, source, bound);
  return [b.select(valid, source, lane), valid];
}

/** Whether a lane's number is computed from a ballot alone, as the first active lane's is, and so is the same for all. */
function comesFromVote(value: Inst, depth: number = BUDGETS.votedLaneDepth): boolean {
  if (value.op === op.ballot) return true;
  const inputs = value.args.filter((arg) => arg.op !== op.constant);
  return (
    depth > 0 &&
    value.op.effects === Effect.None &&
    inputs.length > 0 &&
    inputs.every((arg) => comesFromVote(arg, depth - 1))
  );
}

function shuffle(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const [value, operand, control] = instruction.operands.slice(2).map((each) => cx.word(each)) as [Inst, Inst, Inst];
  const sourceOf = (lane: Inst): [Inst, Inst] => sourceLane(b, instruction.choice("shuffle")!, lane, operand, control);
  const [source, valid] = sourceOf(laneId(b));
  cx.registers.setPredicate(instruction.operands[1]!.register, valid);
  if (operand.op !== op.constant || control.op !== op.constant) {
    const broadcasts =
      instruction.choice("shuffle") === "IDX" && control === b.u32(WARP_SIZE - 1) && comesFromVote(operand);
    cx.setResult(
      instruction,
      broadcasts ? b.op(op.readLane, value, b.op(op.bitAnd, operand, control)) : b.op(op.shuffle, value, source),
    );
    return;
  }
  const pattern = times(WARP_SIZE, (lane) => Number(sourceOf(b.u32(lane))[0].data));
  cx.setResult(instruction, b.emit(op.permute, U32, [value], pattern));
}

/** The derivative that a pattern takes of `own`, where `neighbour` is `own` from the next pixel. */
function derivative(b: Builder, neighbour: Inst, own: Inst, pattern: number): Inst | undefined {
  if (neighbour.op !== op.permute || neighbour.args[0] !== own) return undefined;
  const sources = op.permute.of(neighbour);
  const distance = sources[0]!;
  const forward = DIFFERENCES[distance];
  if (!forward || sources.some((source, lane) => source !== (lane ^ distance))) return undefined;
  if (pattern !== forward && pattern !== (forward ^ 0xff)) return undefined;
  const slope = b.op(distance === 1 ? op.dPdxFine : op.dPdyFine, b.bitcast(F32, own));
  return pattern === forward ? slope : b.op(op.fneg, slope);
}

function laneSum(b: Builder, mode: string, first: Inst, second: Inst, pattern: number): Inst {
  const shift = b.op(op.isub, b.u32(6), b.op(op.shl, laneInQuad(b), b.u32(1)));
  const swizzle = b.op(op.ubfe, b.u32(pattern), shift, b.u32(2));
  const is = (value: number): Inst => b.op(op.ieq, swizzle, b.u32(value));
  const x = b.select(is(Swizzle.SecondMinusFirst), b.op(op.fneg, first), first);
  const y = b.select(is(Swizzle.FirstMinusSecond), b.op(op.fneg, second), second);
  return b.select(is(Swizzle.Second), second, roundedArithmetic(b, mode, x, undefined, y));
}

function swizzledAdd(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const first = cx.word(instruction.operands[1]!);
  const second = cx.word(instruction.operands[2]!);
  const pattern = instruction.operands[3]!.value;
  const mode = instruction.choice("round")!;
  const slope =
    cx.stage === "fragment" && mode === "RN"
      ? (derivative(b, first, second, pattern) ?? derivative(b, second, first, pattern ^ 0xff))
      : undefined;
  setFloatResult(cx, instruction, slope ?? laneSum(b, mode, b.bitcast(F32, first), b.bitcast(F32, second), pattern));
}

/** A move writes only the lanes of each quad that its mask names. */
function move(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const [destination, source, lanes] = instruction.operands;
  if (lanes!.value === 0xf) {
    cx.setResult(instruction, cx.word(source!));
    return;
  }
  const named = b.op(op.ine, b.op(op.ubfe, cx.word(lanes!), laneInQuad(b), b.u32(1)), b.u32(0));
  cx.setResult(instruction, b.select(named, cx.word(source!), cx.word(destination!)));
}

export const warpLifts: Lifts = { MOV: move, MOV32I: move, VOTE: vote, SHFL: shuffle, FSWZADD: swizzledAdd };

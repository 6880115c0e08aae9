/** How operations read their operands, where the types alone do not say. */
import type { Inst } from "../ir/inst.js";
import type { Op } from "../ir/op.js";
import { op } from "../ir/ops/index.js";

/** The comparisons that are true for a NaN, each with the one that it is the opposite of. */
export const UNORDERED_COMPARISONS: ReadonlyMap<Op, Op> = new Map<Op, Op>([
  [op.fune, op.foeq],
  [op.fueq, op.fone],
  [op.fult, op.foge],
  [op.fule, op.fogt],
  [op.fugt, op.fole],
  [op.fuge, op.folt],
]);

/** The operations that read their integer operands as signed. */
export const SIGNED_OPERATIONS: ReadonlySet<Op> = new Set<Op>([
  ...[op.ineg, op.iabs, op.isign, op.sdiv, op.srem, op.smod, op.smin, op.smax, op.sclamp, op.ashr, op.sbfe],
  ...[op.findSMsb, op.slt, op.sle, op.sgt, op.sge, op.stof, op.sconvert, op.smulHigh],
]);

/** Those that read them as unsigned. To the rest, the sign makes no difference. */
export const UNSIGNED_OPERATIONS: ReadonlySet<Op> = new Set<Op>([
  ...[op.udiv, op.umod, op.umin, op.umax, op.uclamp, op.lshr, op.ubfe, op.findUMsb],
  ...[op.ult, op.ule, op.ugt, op.uge, op.utof, op.uconvert, op.umulHigh],
]);

/** Whether an operand is a shift's count, or a bit field's offset or width. */
export function isCount({ op: row }: Inst, index: number): boolean {
  if (row === op.bfi) return index >= 2;
  return index >= 1 && (row === op.shl || row === op.lshr || row === op.ashr || row === op.ubfe || row === op.sbfe);
}

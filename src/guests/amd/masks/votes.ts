/**
 * A barrier under a branch on "any lane" is passed by the whole wave or by none of it, so a lane cannot take that branch
 * as if it were alone. Such a test stays a vote, which per-thread code takes through shared memory.
 *
 *   while (anyLane(i < n)) { barrier }   →   while (waveVote(i < n)) { barrier }
 */
import { shapeOf } from "../../../analysis/shape.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";

/** Keeps the vote of a branch if a barrier depends on it, and returns whether it did. */
export function keepBarrierVote(fn: Func, branch: Inst): boolean {
  const test = branch.args[0];
  if (branch.op !== op.branch || test!.op !== op.anyLane) return false;
  const join = shapeOf(fn).postDominators.parent[branch.block!.id];
  const under = new Set(branch.block!.successors);
  for (const { id, successors, insts } of under) {
    if (id === join) continue;
    for (const next of successors) under.add(next);
    if (insts.some((inst) => inst.op === op.waveBarrier)) fn.changeOp(test!, op.waveVote);
  }
  return test!.op !== op.anyLane;
}

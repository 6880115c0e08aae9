/**
 * A barrier under a branch on "any lane" is passed by the whole wave or by none of it, so a lane cannot take that branch
 * as if it were alone. Such a test stays a vote, which per-thread code takes through shared memory.
 *
 *   while (anyLane(i < n)) { barrier }   →   while (waveVote(i < n)) { barrier }
 */
import { postDominators } from "../../../analysis/dominators.js";
import type { Func } from "../../../ir/func.js";
import { op } from "../../../ir/ops/index.js";

/** Keeps the vote of the branch at a guest offset if a barrier depends on it, and returns whether it did. */
export function keepBarrierVote(fn: Func, offset: number | undefined): boolean {
  const joins = postDominators(fn.blocks).parent;
  let kept = false;
  for (const block of fn.blocks) {
    const test = block.terminator!.args[0];
    if (block.terminator!.offset !== offset || test?.op !== op.anyLane) continue;
    const under = new Set(block.successors);
    for (const { id, successors, insts } of under) {
      if (id === joins[block.id]) continue;
      for (const next of successors) under.add(next);
      if (!insts.some((inst) => inst.op === op.waveBarrier)) continue;
      fn.changeOp(test, op.waveVote);
      kept = true;
    }
  }
  return kept;
}

/** Which values of the wave's own code are scalar. Every branch there is, so only operands can make a value differ. */
import { flagForward, Spread, spreadRule } from "../../analysis/forward.js";
import type { Func } from "../../ir/func.js";
import { Effect, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { truncate } from "../../lists.js";

const DIFFERS = spreadRule((opcode) => {
  if (opcode.effects & Effect.Varies || opcode === op.masked) return Spread.Always;
  return opcode.effects & Effect.Convergent ? Spread.Never : Spread.FromOperands;
});

const READS = new OpSet([op.anyLane, op.readLane, op.readFirstLane]);

/** Flags, by id, the values that may differ between lanes. The blocks must be in reverse postorder. */
export function valuesThatDifferByLane(fn: Func): Uint8Array {
  return flagForward(fn, DIFFERS);
}

/**
 * A vote on a scalar, or a lane's copy of one, is that scalar.
 *
 *   anyLane(s), readLane(s, i)   →   s
 */
export function foldScalarReads(fn: Func, differs: Uint8Array): void {
  for (const read of fn.withOp(READS)) {
    if (differs[read.args[0]!.id]) continue;
    fn.changeOp(read, op.copy);
    truncate(read.args, 1);
  }
}

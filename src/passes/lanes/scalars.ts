/** Which values of the wave's own code are scalar. Every branch there is, so only operands can make a value differ. */
import { flagForward } from "../../analysis/forward.js";
import type { Func } from "../../ir/func.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

/** Flags, by id, the values that may differ between lanes. The blocks must be in reverse postorder. */
export function valuesThatDifferByLane(fn: Func): Uint8Array {
  return flagForward(fn, ({ op: opcode }, fromOperand) => {
    if (opcode.effects & Effect.Varies || opcode === op.masked) return true;
    return fromOperand && (opcode.effects & Effect.Convergent) === 0;
  });
}

/**
 * A vote on a scalar, or a lane's copy of one, is that scalar.
 *
 *   anyLane(s), readLane(s, i)   →   s
 */
export function foldScalarReads(fn: Func): void {
  const differs = valuesThatDifferByLane(fn);
  fn.forEachInst((inst) => {
    const isRead = inst.op === op.anyLane || inst.op === op.readLane || inst.op === op.readFirstLane;
    if (!isRead || differs[inst.args[0]!.id]) return;
    fn.changeOp(inst, op.copy);
    inst.args.length = 1;
  });
}

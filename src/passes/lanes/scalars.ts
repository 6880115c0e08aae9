/** Which values of the wave's own code are scalar. Every branch there is, so only operands can make a value differ. */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

/** Flags, by id, the values that may differ between lanes. The blocks must be in reverse postorder. */
export function valuesThatDifferByLane(fn: Func): Uint8Array {
  const differs = new Uint8Array(fn.idBound);
  const isFlagged = (value: Inst): boolean => differs[value.id] === 1;
  let again = true;
  const visit = (inst: Inst): void => {
    const { effects } = inst.op;
    if (differs[inst.id]) return;
    if (effects & Effect.Varies || inst.op === op.masked) differs[inst.id] = 1;
    else if (!(effects & Effect.Convergent) && inst.args.some(isFlagged)) differs[inst.id] = 1;
  };
  while (again) {
    fn.forEachInst(visit);
    again = fn.blocks.some((block) => block.phis.some((phi) => !isFlagged(phi) && phi.args.some(isFlagged)));
  }
  return differs;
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
    inst.op = op.copy;
    inst.args.length = 1;
  });
}

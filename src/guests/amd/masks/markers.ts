/**
 * Finishes code that stays the wave's: the markers go, and masked writes become plain selects.
 *
 *   mask(c);  v = masked(c, a, v)   →   v = select(c, a, v)
 */
import type { Func } from "../../../ir/func.js";
import { InstFlag } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";

const WRITES_UNDER_MASK = Effect.Predicated | Effect.Writes;

/** Lanes that are off in the first mask write no memory, even after the code has filled EXEC. */
export function confineToPresent(fn: Func): void {
  const present = fn.withOp(op.mask)[0]!.args[0]!;
  rewrite(fn, (inst, b) => {
    if ((inst.op.effects & WRITES_UNDER_MASK) === WRITES_UNDER_MASK) inst.args[0] = b.and(inst.args[0]!, present);
    return undefined;
  });
}

export function dropMarkers(fn: Func): void {
  for (const block of fn.blocks) {
    if (block.successors.length > 1) block.terminator!.flags |= InstFlag.WholeWave;
  }
  rewrite(fn, (inst, b) => {
    if (inst.op === op.mask) return null;
    return inst.op === op.masked ? b.select(inst.args[0]!, inst.args[1]!, inst.args[2]!) : undefined;
  });
}

/**
 * Finishes code that stays the wave's: the markers go, and masked writes become plain selects.
 *
 *   mask(c);  v = masked(c, a, v)   →   v = select(c, a, v)
 */
import type { Func } from "../../../ir/func.js";
import { InstFlag, resolve } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";

const WRITES_UNDER_MASK = Effect.Predicated | Effect.Writes;

/** With `threadLimit`, lanes that are off in the first mask write no memory even after the code has filled EXEC. */
export function dropMarkers(fn: Func, threadLimit: boolean): void {
  const present = threadLimit ? fn.withOp(op.mask)[0]?.args[0] : undefined;
  for (const block of fn.blocks) {
    if (block.successors.length > 1) block.terminator!.flags |= InstFlag.WholeWave;
  }
  rewrite(fn, (inst, b) => {
    if (inst.op === op.mask) return null;
    if (present !== undefined && (inst.op.effects & WRITES_UNDER_MASK) === WRITES_UNDER_MASK) {
      inst.args[0] = b.and(inst.args[0]!, resolve(present));
    }
    return inst.op === op.masked ? b.select(inst.args[0]!, inst.args[1]!, inst.args[2]!) : undefined;
  });
}

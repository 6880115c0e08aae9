/** Which values of the wave's own code are scalar. Every branch there is, so only operands can make a value differ. */
import { flagForward, Spread, spreadRule } from "../../../analysis/forward.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect, OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { overBudget } from "../../../support/budgets.js";

const DIFFERS = spreadRule((opcode) => {
  // What is loaded through a pointer is one of the lane's own inputs.
  if (opcode.effects & Effect.Varies || opcode === op.masked || opcode === op.load) return Spread.Always;
  return opcode.effects & Effect.Convergent ? Spread.Never : Spread.FromOperands;
});

const READS = new OpSet([op.anyLane, op.readLane, op.readFirstLane]);

/** Flags, by id, the values that may differ between lanes. */
export function valuesThatDifferByLane(fn: Func): Uint8Array {
  return flagForward(fn, DIFFERS);
}

/** Whether the lanes of a mask share a value: it is a scalar, or what they all made or loaded from scalars. */
export function agreesUnder(mask: Inst | null, value: Inst, differs: Uint8Array, depth = 1): boolean {
  if (value === mask || !differs[value.id]) return true;
  if (value.op === op.phi || value.op.effects & (Effect.Varies | Effect.Convergent)) return false;
  if ((value.op === op.masked || value.op.effects & Effect.Predicated) && value.args[0] !== mask) return false;
  const operands = value.op === op.masked ? [value.args[1]!] : value.args;
  return !overBudget("agreementDepth", depth) && operands.every((arg) => agreesUnder(mask, arg, differs, depth + 1));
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
    read.args.length = 1;
  }
}

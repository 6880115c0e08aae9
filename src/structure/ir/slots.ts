/**
 * Lets values share variables, as a guest's values share its registers. Under `dispatch` every value that crosses
 * blocks lives round the one loop, so a variable for each would take far more registers than the shader needs.
 */
import type { Func } from "../../ir/func.js";
import type { Inst, Variable } from "../../ir/inst.js";
import type { Type } from "../../ir/types.js";
import { intTable } from "../../support/tables.js";
import { isHandle } from "./handles.js";

interface Slot {
  variable: Variable;
  /** The last block in which its present value may be live. */
  busyUntil: number;
}

/** A linear scan over the blocks, which must have no phis. */
export function shareSlots(fn: Func): Map<Inst, Variable> {
  const lastUse = intTable(fn.idBound);
  fn.forEachInst((user) => {
    for (const value of user.args) lastUse[value.id] = user.block!.id;
  });
  // A pointer is computed again where it is used, so what it was made from lives as long.
  for (const handle of fn.blocks.flatMap(({ insts }) => insts.filter(({ type }) => isHandle(type))).reverse()) {
    for (const value of handle.args) lastUse[value.id] = Math.max(lastUse[value.id]!, lastUse[handle.id]!);
  }
  const cycles = fn.blocks.flatMap(({ id, predecessors }) =>
    predecessors.filter((from) => from.id >= id).map((from) => ({ first: id, last: from.id })),
  );
  const pools = new Map<Type, Slot[]>();
  const variables = new Map<Inst, Variable>();
  for (const { id, insts } of fn.blocks) {
    for (const value of insts) {
      let end = lastUse[value.id]!;
      if (end <= id) continue;
      for (const { first, last } of cycles) if (first > id && first <= end) end = Math.max(end, last);
      const pool = pools.get(value.type) ?? [];
      pools.set(value.type, pool);
      let slot = pool.find(({ busyUntil }) => busyUntil < id);
      if (slot === undefined) {
        slot = { variable: fn.addVariable(value.type, "value"), busyUntil: end };
        pool.push(slot);
      }
      slot.busyUntil = end;
      variables.set(value, slot.variable);
    }
  }
  return variables;
}

/**
 * Sends through a variable each value that is used where it no longer dominates.
 *
 *   if (c) { x = ...; next = J }  if (next == J) { use x }   →   if (c) { v = ...; next = J }  if (next == J) { use v }
 */
import type { Dominators } from "../../analysis/dominators.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst, Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { writeOf } from "./phi-variables.js";

interface Demoted {
  variable: Variable;
  /** The nearest block that dominates the value and all its uses. */
  top: number;
}

/**
 * The function must have no phis. With `clears`, the variable is made undefined ahead of the value and all its uses,
 * which keeps it from looking live around loops. That is right only where the layout keeps the graph's loops.
 * A value gets a variable of its own unless `slots` has one for it.
 */
export function demoteUndominated(
  fn: Func,
  dominators: Dominators,
  clears: boolean,
  slots?: ReadonlyMap<Inst, Variable>,
): void {
  const demoted = new Map<Inst, Demoted>();
  for (const block of fn.blocks) {
    const reads: Inst[] = [];
    const mend = ({ args }: Inst): void => {
      for (let index = 0; index < args.length; index++) {
        const value = args[index]!;
        if (value.block === null || dominators.dominates(value.block.id, block.id)) continue;
        const entry = demoted.get(value) ?? {
          variable: slots?.get(value) ?? fn.addVariable(value.type, "value"),
          top: value.block.id,
        };
        demoted.set(value, entry);
        while (entry.top > 0 && !dominators.dominates(entry.top, block.id)) entry.top = dominators.parent[entry.top]!;
        args[index] = readOf(fn, block, entry.variable);
        reads.push(args[index]!);
      }
    };
    block.insts.forEach(mend);
    mend(block.terminator!);
    if (reads.length > 0) block.insts = reads.concat(block.insts);
  }
  for (const [value, { variable, top }] of demoted) {
    value.block!.insts.push(writeOf(fn, value.block!, variable, value));
    if (clears) fn.blocks[top]!.insts.push(writeOf(fn, fn.blocks[top]!, variable, fn.undef(value.type)));
  }
}

function readOf(fn: Func, block: Block, variable: Variable): Inst {
  const read = fn.create(op.getVar, variable.type, [], variable);
  read.block = block;
  return read;
}

/** The walk that lowering passes share. */
import { Builder } from "./builder.js";
import type { Func } from "./func.js";
import { type Block, type Inst, resolveArgs } from "./inst.js";

/**
 * Offers each instruction but phis and terminators to `replace`, with a builder that inserts before it. Returning
 * undefined keeps the instruction, a value replaces it, and null deletes it. The builder may add control flow; new
 * blocks are not visited.
 */
export function rewrite(fn: Func, replace: (inst: Inst, b: Builder) => Inst | null | undefined): void {
  const b = new Builder(fn);
  let replaced = false;
  for (const block of fn.blocks.slice()) {
    const insts = block.insts;
    const { terminator, successors } = block;
    block.insts = [];
    block.terminator = null;
    block.successors = [];
    const merge = block.continueTarget === null ? block.merge : null;
    if (merge !== null) block.merge = null;
    b.block = block;
    for (const inst of insts) {
      resolveArgs(inst);
      b.offset = inst.offset;
      const result = replace(inst, b);
      if (result === undefined || result === inst) b.append(inst);
      else inst.forward = result;
      replaced ||= inst.forward !== null;
    }
    reattach(block, b.block, terminator, successors, merge);
  }
  if (replaced) fn.resolveAll();
}

/** Ends `last` as `first` ended before the builder moved on from it. */
function reattach(first: Block, last: Block, terminator: Inst | null, successors: Block[], merge: Block | null): void {
  last.terminator = terminator;
  last.successors = successors;
  if (merge !== null) last.merge = merge;
  if (last === first) return;
  if (terminator) terminator.block = last;
  if (merge !== null) last.control = first.control;
  for (const successor of successors) successor.predecessors[successor.predecessors.indexOf(first)] = last;
}

/** The walk that lowering passes share. */

import { Builder } from "./builder.js";
import type { Func } from "./func.js";
import { type Block, type Inst, resolveArgs } from "./inst.js";
import { Op, type OpSet } from "./op.js";

type Replace = (inst: Inst, b: Builder) => Inst | null | undefined;

/**
 * Offers each instruction but phis and terminators to `replace`, with a builder that inserts before it. Returning
 * undefined keeps the instruction, a value replaces it, and null deletes it. The builder may add control flow; new
 * blocks are not visited. Returns whether a value was replaced.
 */
export function rewrite(fn: Func, replace: Replace): boolean {
  return walk(fn, null, replace);
}

/** The same, for the instructions that have the opcode or one of them. It costs nothing where there can be none. */
export function rewriteOps(fn: Func, ops: Op | OpSet, replace: Replace): boolean {
  return fn.mayHave(ops) && walk(fn, ops instanceof Op ? ops.alone : ops, replace);
}

function walk(fn: Func, ops: OpSet | null, replace: Replace): boolean {
  const b = new Builder(fn);
  const count = fn.blocks.length;
  const valuesComeFirst = count === 1 || dominatorsComeFirst(fn);
  let replaced = false;
  for (let id = 0; id < count; id++) {
    const block = fn.blocks[id]!;
    const { insts, terminator, successors } = block;
    let first = 0;
    for (; first < insts.length && ops?.has(insts[first]!.op) === false; first++) {
      if (replaced) resolveArgs(insts[first]!);
    }
    if (first === insts.length) continue;
    block.insts = insts.slice(0, first);
    block.terminator = null;
    block.successors = [];
    const merge = block.continueTarget === null ? block.merge : null;
    if (merge !== null) block.merge = null;
    b.block = block;
    for (let index = first; index < insts.length; index++) {
      const inst = insts[index]!;
      if (ops !== null && !ops.has(inst.op)) {
        if (replaced) resolveArgs(inst);
        b.append(inst);
        continue;
      }
      resolveArgs(inst);
      b.offset = inst.offset;
      const { insts: built } = b.block;
      const known = built.length;
      const result = replace(inst, b);
      if (result === undefined || result === inst) b.append(inst);
      else inst.forward = result;
      replaced ||= inst.forward !== null;
      // What a pass builds may use values that it noted before the walk.
      for (let at = known; at < built.length; at++) resolveArgs(built[at]!);
    }
    reattach(block, b.block, terminator, successors, merge);
  }
  if (replaced) fn.resolveAll(valuesComeFirst ? count : 0);
  return replaced;
}

/** True where each block has an earlier predecessor, as in reverse postorder. */
function dominatorsComeFirst({ blocks }: Func): boolean {
  for (let id = 1; id < blocks.length; id++) {
    const { predecessors } = blocks[id]!;
    let at = 0;
    while (at < predecessors.length && predecessors[at]!.id >= id) at++;
    if (at === predecessors.length) return false;
  }
  return true;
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

/** Edits to the control-flow graph that keep edges and phis in step. */

import { extended } from "../support/lists.js";
import { intTable } from "../support/tables.js";
import type { Scalar } from "./bits.js";
import type { Func } from "./func.js";
import type { Block, Inst } from "./inst.js";
import { coreOps } from "./ops/core.js";
import { VOID } from "./types.js";

/** Adds an edge. The caller gives each phi of `to` its new operand. */
export function addEdge(from: Block, to: Block): void {
  from.successors = extended(from.successors, to);
  to.predecessors = extended(to.predecessors, from);
}

/** Takes `from` out of the predecessors and phis of `to`. The caller mends the terminator of `from`. */
export function removePredecessor(to: Block, from: Block): void {
  const index = to.predecessors.indexOf(from);
  to.predecessors.splice(index, 1);
  for (const phi of to.phis) phi.args.splice(index, 1);
}

/** Ends `block` with a jump to `target`, one of its successors, and drops its other edges. */
export function keepOnlySuccessor(fn: Func, block: Block, target: Block): void {
  for (const successor of block.successors) {
    if (successor !== target) removePredecessor(successor, block);
  }
  block.successors = [target];
  block.terminator = fn.create(coreOps.jump, VOID, [], null, block.terminator!.offset);
  block.terminator.block = block;
  if (block.continueTarget === null) block.merge = null;
}

/** Gives `to` the terminator and outgoing edges of `from`, with the merge of a selection. */
export function moveTerminator(from: Block, to: Block): void {
  to.terminator = from.terminator;
  to.successors = from.successors;
  if (to.terminator) to.terminator.block = to;
  for (const successor of to.successors) successor.predecessors[successor.predecessors.indexOf(from)] = to;
  if (from.merge !== null && from.continueTarget === null && to.continueTarget === null) {
    to.merge = from.merge;
    to.control = from.control;
    from.merge = null;
    from.control = null;
  }
  from.terminator = null;
  from.successors = [];
}

/** Moves a block's instructions from `index` on, and its terminator, to a new block. The caller ends the old one. */
export function splitBlock(fn: Func, block: Block, index: number): Block {
  const rest = fn.addBlock();
  rest.insts = block.insts.splice(index);
  for (const inst of rest.insts) inst.block = rest;
  moveTerminator(block, rest);
  return rest;
}

/** Sorts the blocks into reverse postorder, with first successors first, and drops those that nothing reaches. */
export function orderBlocks(fn: Func): void {
  if (fn.blocks.length <= 1) return;
  // One more than the number of successors visited, so that 0 means not reached.
  const progress = intTable(fn.blocks.length);
  // The search's stack grows from the front of this list, and the finished blocks from its back.
  const order = fn.blocks.slice();
  let first = order.length;
  progress[0] = 1;
  for (let top = 0; top >= 0; ) {
    const block = order[top]!;
    const next = block.successors.length - progress[block.id]!++;
    if (next < 0) {
      order[--first] = block;
      top--;
    } else if (progress[block.successors[next]!.id] === 0) {
      progress[block.successors[next]!.id] = 1;
      order[++top] = block.successors[next]!;
    }
  }
  fn.blocks = first === 0 ? order : order.slice(first);
  if (first > 0) dropUnreached(fn.blocks, progress);
  for (let id = 0; id < fn.blocks.length; id++) fn.blocks[id]!.id = id;
}

function dropUnreached(blocks: Block[], reached: Int32Array): void {
  const isReached = (block: Block): boolean => reached[block.id] !== 0;
  for (const block of blocks) {
    if (!block.predecessors.every(isReached)) {
      for (const phi of block.phis) phi.args = phi.args.filter((_, index) => isReached(block.predecessors[index]!));
      block.predecessors = block.predecessors.filter(isReached);
    }
    if (block.merge !== null && !isReached(block.merge)) block.merge = null;
    // A loop that never repeats stays marked as one: its breaks may need it.
    if (block.continueTarget !== null && !isReached(block.continueTarget)) block.continueTarget = block;
  }
}

/** The index of the successor that a branch or a switch takes on a value. */
export function successorIndex(terminator: Inst, selector: Scalar): number {
  if (terminator.op === coreOps.branch) return selector ? 0 : 1;
  const { values, targets } = coreOps.switch.of(terminator);
  return targets[values.indexOf(selector)] ?? 0;
}

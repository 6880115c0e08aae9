/**
 * Tidies the control-flow graph: a branch on a constant becomes a jump, an empty block is stepped over, and a block
 * takes in a successor that only it reaches. Blocks that a structure hint names stay.
 */
import { keepOnlySuccessor, moveTerminator, orderBlocks, removePredecessor, successorIndex } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { type Block, resolve } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BUDGETS } from "../../support/budgets.js";
import { byteTable } from "../../support/tables.js";

/** Returns whether a branch went, after which more values may fold. */
export function tidyGraph(fn: Func): boolean {
  if (fn.blocks.length === 1) return false;
  let folded = false;
  for (const block of fn.blocks) folded = foldBranch(fn, block) || folded;
  if (folded) orderBlocks(fn);

  const hinted = hintedBlocks(fn);
  let changed = false;
  // Backwards, so that an `if` whose arms have just emptied goes in the same walk.
  for (let id = fn.blocks.length - 1; id >= 0; id--) {
    const block = fn.blocks[id]!;
    const branched = block.successors.length > 1;
    changed = stepOverEmpty(fn, block, hinted) || changed;
    folded ||= branched && block.successors.length === 1;
  }
  if (changed) orderBlocks(fn);
  joinChains(fn, changed ? hintedBlocks(fn) : hinted);
  return folded;
}

function hintedBlocks(fn: Func): Uint8Array {
  const hinted = byteTable(fn.blocks.length);
  for (const block of fn.blocks) {
    if (block.merge !== null) hinted[block.merge.id] = 1;
    if (block.continueTarget !== null) hinted[block.continueTarget.id] = 1;
    if (block.continueTarget !== null || block.merge !== null) hinted[block.id] = 1;
  }
  return hinted;
}

function foldBranch(fn: Func, block: Block): boolean {
  const terminator = block.terminator!;
  if (terminator.op !== op.branch && terminator.op !== op.switch) return false;
  const selector = terminator.args[0]!;
  if (selector.op === op.not) {
    terminator.args[0] = selector.args[0]!;
    block.successors.reverse();
  }
  if (selector.op !== op.constant && selector.op !== op.undef) return false;
  keepOnlySuccessor(fn, block, block.successors[successorIndex(terminator, op.constant.of(selector))]!);
  return true;
}

/** A block that only jumps on. One that gathers the ways into or round a loop stays: lanes meet there. */
function isEmpty(block: Block): boolean {
  if (block.insts.length + block.phis.length > 0 || block.successors.length !== 1) return false;
  const target = block.successors[0]!;
  if (block.predecessors.length === 1) return target !== block;
  return target.predecessors.length <= BUDGETS.joinedEdges && target.predecessors.every(({ id }) => id < target.id);
}

function stepOverEmpty(fn: Func, block: Block, hinted: Uint8Array): boolean {
  let changed = false;
  for (let index = 0; index < block.successors.length; index++) {
    const empty = block.successors[index]!;
    if (!isEmpty(empty) || hinted[empty.id]) continue;
    const target = empty.successors[0]!;
    const through = target.predecessors.indexOf(empty);
    const direct = target.predecessors.indexOf(block);
    if (direct < 0) {
      block.successors[index--] = target;
      removePredecessor(empty, block);
      if (empty.predecessors.length === 0) {
        target.predecessors[through] = block;
        empty.successors = [];
      } else {
        target.predecessors.push(block);
        for (const phi of target.phis) phi.args.push(phi.args[through]!);
      }
      changed = true;
    } else if (block.terminator!.op === op.branch && target.phis.every(({ args }) => args[through] === args[direct])) {
      keepOnlySuccessor(fn, block, target);
      changed = true;
    }
  }
  return changed;
}

function joinChains(fn: Func, hinted: Uint8Array): void {
  let changed = false;
  let lostPhis = false;
  for (const block of fn.blocks) {
    while (block.successors.length === 1 && block.terminator!.op === op.jump) {
      const next = block.successors[0]!;
      if (next.predecessors.length > 1 || hinted[next.id]) break;
      lostPhis ||= next.phis.length > 0;
      for (const phi of next.phis) phi.forward = resolve(phi.args[0]!);
      for (const inst of next.insts) {
        inst.block = block;
        block.insts.push(inst);
      }
      moveTerminator(next, block);
      changed = true;
    }
  }
  if (changed) orderBlocks(fn);
  if (lostPhis) fn.resolveAll();
}

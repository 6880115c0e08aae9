/**
 * Makes the rest of a function a loop of rounds. In each, every thread runs to the next place where it waits, or to its end. The
 * loop's own turn is then the one barrier, at which threads from different places pair up.
 *
 *   A; barrier; B   →   loop { switch (resume) { case 0: A; resume = 1; continue;  case 1: B; return } }
 *
 * Threads that wait for a vote of their wave go round an inner loop, so a barrier opens only when no vote is left.
 */
import { cyclesOf } from "../../analysis/loops.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks, removePredecessor, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Block } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { constructSsa } from "../../opt/ssa.js";
import { overBudget } from "../../support/budgets.js";
import { dispatchTo, type Stop } from "../linearize/index.js";
import { mendValues, shareVariables } from "../linearize/values.js";

/** Splits a block in two that a jump joins, and returns the second. */
export function splitAt(fn: Func, block: Block, index: number): Block {
  const b = new Builder(fn);
  b.offset = (block.insts[index] ?? block.terminator!).offset;
  const rest = splitBlock(fn, block, index);
  b.block = block;
  b.jump(rest);
  return rest;
}

/**
 * The rounds begin after `entry`, which all threads pass once. Each wait is a later block that holds nothing else. Returns
 * the headers of the outer and the inner loop.
 */
export function runInRounds(
  fn: Func,
  entry: Block,
  barriers: readonly Block[],
  votes: readonly Block[],
): [Block, Block] {
  const cycles = cyclesOf(fn.blocks);
  const times = new Map(fn.blocks.map((block) => [block, cycles[block.id]! < 0 ? block.id : cycles[block.id]!]));
  const b = new Builder(fn);
  const resume = fn.addVariable(U32, "resume");
  b.block = entry;
  b.setVar(resume, b.u32(0));
  const outer = splitAt(fn, entry, entry.insts.length);
  const inner = splitAt(fn, outer, 0);
  const start = splitAt(fn, inner, 0);

  const stops = [...barriers, ...votes].map((block, index): Stop => {
    const after = block.successors.pop()!;
    removePredecessor(after, block);
    block.insts = [];
    b.block = block;
    b.setVar(resume, b.u32(index + 1));
    b.jump(index < barriers.length ? outer : inner);
    return { block: after, number: index + 1 };
  });
  removePredecessor(inner.successors.pop()!, inner);
  b.block = inner;
  dispatchTo(b, b.getVar(resume), stops, start);

  // A thread's last stretch belongs to its round: the guest's barrier waits for the waves that are ending.
  const ends = fn.blocks.filter((block) => block.successors.length === 0);
  outer.merge = fn.addBlock();
  for (const block of ends) {
    b.block = block;
    b.jump(outer.merge);
  }
  b.block = outer.merge;
  b.terminate(op.return);
  orderBlocks(fn);
  mendValues(fn);
  if (overBudget("roundVariables", fn.variables.length)) shareVariables(fn, times);
  constructSsa(fn);
  return [outer, inner];
}

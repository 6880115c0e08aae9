/**
 * Gives one way in and one way out to each part of a function in which the lanes of a wave go their own ways, so that an
 * invocation can run it for one of its lanes after the other. No such part may look across lanes.
 */
import { waveUniformity } from "../../analysis/agreement.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks, removePredecessor, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { type Block, InstFlag } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { constructSsa } from "../../opt/ssa.js";
import { dispatchTo } from "../linearize/index.js";
import { demotePhis, mendValues } from "../linearize/values.js";

/** One jump leads to `first`, and one leaves `last`, for a block that nothing else reaches. */
export interface ThreadRegion {
  readonly first: Block;
  readonly last: Block;
}

export function encloseThreads(fn: Func): ThreadRegion[] {
  const uniformity = waveUniformity(fn);
  const b = new Builder(fn);
  const apart = new Set(fn.blocks.filter((block) => !uniformity.isUniformFlow(block)));
  for (const block of fn.blocks.slice()) {
    if (apart.has(block) || block.successors.length < 2 || uniformity.isUniform(block.terminator!)) continue;
    const fork = splitBlock(fn, block, block.insts.length);
    b.block = block;
    b.jump(fork);
    apart.add(fork);
  }
  const regions: ThreadRegion[] = [];
  for (const start of apart) {
    const blocks = new Set([start]);
    for (const block of blocks) {
      apart.delete(block);
      for (const next of [...block.successors, ...block.predecessors]) if (apart.has(next)) blocks.add(next);
    }
    regions.push(enclose(b, blocks));
  }
  if (regions.length === 0) return regions;
  orderBlocks(fn);
  mendValues(fn);
  constructSsa(fn);
  return regions;
}

/** The lanes that come out all go on at one block. Only a loop that never ends can join regions that differ in which. */
function enclose(b: Builder, blocks: ReadonlySet<Block>): ThreadRegion {
  const { fn } = b;
  const [gate, first, last, after] = [fn.addBlock(), fn.addBlock(), fn.addBlock(), fn.addBlock()];
  const isOutside = (block: Block): boolean => !blocks.has(block);
  const entries = [...blocks].filter(({ predecessors }) => predecessors.some(isOutside));
  const exits = [...new Set([...blocks].flatMap(({ successors }) => successors).filter(isOutside))];
  const divert = (from: Block, to: Block): void => {
    demotePhis(fn, to);
    removePredecessor(to, from);
    b.block = fn.addBlock();
    b.block.predecessors.push(from);
    from.successors[from.successors.indexOf(to)] = b.block;
  };
  const next = fn.addVariable(U32, "next");
  for (const [number, entry] of entries.entries()) {
    for (const from of entry.predecessors.filter(isOutside)) {
      divert(from, entry);
      b.setVar(next, b.u32(number));
      b.jump(gate);
    }
  }
  for (const block of blocks) {
    b.block = block;
    if (block.successors.length === 0) b.jump(last);
    for (const exit of exits.filter((each) => block.successors.includes(each))) {
      divert(block, exit);
      b.setVar(next, b.u32(exits.indexOf(exit)));
      b.jump(last);
    }
    block.merge = block.continueTarget = null;
  }
  const dispatch = (from: Block, targets: readonly Block[]): void => {
    b.block = from;
    if (targets.length === 0) b.terminate(op.return);
    else dispatchTo(b, b.getVar(next), targets.map((block, number) => ({ block, number })).slice(1), targets[0]!);
  };
  dispatch(gate, [first]);
  dispatch(first, entries);
  dispatch(last, [after]);
  dispatch(after, exits);
  if (exits.length > 1) after.terminator!.flags |= InstFlag.WholeWave;
  return { first, last };
}

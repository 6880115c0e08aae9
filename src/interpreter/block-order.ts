/**
 * The order in which diverged invocations run. Those that wait at the earliest place go first, so with every merge
 * after its construct and every back edge after its loop, they meet again as under maximal reconvergence. A branch
 * with no merge block reconverges at its post-dominator.
 */
import { postDominators } from "../analysis/dominators.js";
import type { Func } from "../ir/func.js";
import type { Block } from "../ir/inst.js";
import { reversePostorder } from "../support/postorder.js";

export class BlockOrder {
  private readonly places: Int32Array;
  /** For the target of a back edge, the place of the last block that jumps back to it. */
  private readonly loopEnds: Int32Array;

  constructor(fn: Func, flipped: boolean) {
    this.places = new Int32Array(fn.blocks.length).fill(-1);
    this.loopEnds = new Int32Array(fn.blocks.length);
    for (const [place, block] of mergesLast(fn, flipped).entries()) {
      this.places[block.id] = place;
      for (const next of block.successors) this.loopEnds[next.id] = place;
    }
  }

  placeOf(block: Block): number {
    return this.places[block.id]!;
  }

  /** Where invocations wait once they have taken an edge. Of two loops that end together, the inner turns first. */
  placeAfter(from: Block, to: Block): number {
    const place = this.places[to.id]!;
    return place > this.places[from.id]! ? place : this.loopEnds[to.id]! + 1 / (place + 2);
  }
}

/** A reverse postorder in which a block's merge is visited first, and so comes after all that lies between. */
function mergesLast({ blocks }: Func, flipped: boolean): Block[] {
  const joins = postDominators(blocks).parent;
  return reversePostorder(blocks[0]!, (block, seen) => {
    // A break or continue needs no merge of its own: its target is already placed.
    const needsMerge = block.successors.length > 1 && !block.successors.some((next) => seen.has(next));
    const merge = block.merge ?? (needsMerge ? blocks[joins[block.id]!] : null);
    const sides = flipped ? [...block.successors].reverse() : block.successors;
    return [...sides, block.continueTarget, merge].filter((next) => !!next);
  });
}

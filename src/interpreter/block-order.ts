/**
 * The order in which diverged invocations run. Those that wait at the earliest place go first, so with every merge
 * after its construct and every back edge after its loop, they meet again as under maximal reconvergence. A branch
 * with no merge block reconverges at its post-dominator.
 */
import { postDominators } from "../analysis/dominators.js";
import type { Func } from "../ir/func.js";
import type { Block } from "../ir/inst.js";

export class BlockOrder {
  private readonly places: Int32Array;
  /** For the target of a back edge, the place of the last block that jumps back to it. */
  private readonly loopEnds: Int32Array;

  constructor(fn: Func) {
    this.places = new Int32Array(fn.blocks.length).fill(-1);
    this.loopEnds = new Int32Array(fn.blocks.length);
    for (const [place, block] of mergesLast(fn).entries()) {
      this.places[block.id] = place;
      for (const next of block.successors) this.loopEnds[next.id] = place;
    }
  }

  /** Where invocations wait once they have taken an edge. Of two loops that end together, the inner turns first. */
  placeAfter(from: Block, to: Block): number {
    const place = this.places[to.id]!;
    return place > this.places[from.id]! ? place : this.loopEnds[to.id]! + 1 / (place + 2);
  }
}

/** A reverse postorder in which a block's merge is visited first, and so comes after all that lies between. */
function mergesLast({ blocks }: Func): Block[] {
  const joins = postDominators(blocks).parent;
  const seen = new Uint8Array(blocks.length);
  const postorder: Block[] = [];
  const stack: { block: Block; rest: (Block | null | undefined)[] }[] = [];
  const enter = (block: Block): void => {
    seen[block.id] = 1;
    const merge = block.merge ?? (block.successors.length > 1 && !isExit(block) ? blocks[joins[block.id]!] : null);
    stack.push({ block, rest: [...block.successors, block.continueTarget, merge] });
  };
  // A break or continue needs no merge of its own: its target is already placed.
  const isExit = (block: Block): boolean => block.successors.some(({ id }) => seen[id]);
  enter(blocks[0]!);
  while (stack.length > 0) {
    const { block, rest } = stack.at(-1)!;
    if (rest.length === 0) {
      postorder.push(block);
      stack.pop();
      continue;
    }
    const next = rest.pop();
    if (next && !seen[next.id]) enter(next);
  }
  return postorder.reverse();
}

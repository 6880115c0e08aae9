/**
 * The analyses of a function's graph, kept while the graph stays the same. Passes edit edges directly, so nothing tells
 * of a change: each call compares the edges, which is far cheaper than analysing them.
 */
import type { Func } from "../ir/func.js";
import type { Block } from "../ir/inst.js";
import { Dominators, postDominators } from "./dominators.js";
import { Loops } from "./loops.js";

class Shape {
  readonly dominators: Dominators;
  private readonly blocks: readonly Block[];
  /** The successors of each block, each list ended by null. */
  private readonly edges: (Block | null)[] = [];
  private foundLoops: Loops | null = null;
  private foundJoins: Dominators | null = null;

  constructor(blocks: readonly Block[]) {
    this.blocks = blocks.slice();
    this.dominators = new Dominators(blocks);
    for (const { successors } of blocks) {
      for (const successor of successors) this.edges.push(successor);
      this.edges.push(null);
    }
  }

  get loops(): Loops {
    this.foundLoops ??= new Loops(this.blocks, this.dominators);
    return this.foundLoops;
  }

  get postDominators(): Dominators {
    this.foundJoins ??= postDominators(this.blocks);
    return this.foundJoins;
  }

  isOf(blocks: readonly Block[]): boolean {
    if (blocks.length !== this.blocks.length) return false;
    let at = 0;
    for (let id = 0; id < blocks.length; id++) {
      const block = blocks[id]!;
      if (block !== this.blocks[id]) return false;
      for (const successor of block.successors) if (this.edges[at++] !== successor) return false;
      if (this.edges[at++] !== null) return false;
    }
    return true;
  }
}

/** Ask for its parts before the graph next changes. */
export function shapeOf(fn: Func): Shape {
  if (!(fn.analyses instanceof Shape && fn.analyses.isOf(fn.blocks))) fn.analyses = new Shape(fn.blocks);
  return fn.analyses as Shape;
}

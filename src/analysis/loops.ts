/** The forest of natural loops. */
import type { Block } from "../ir/inst.js";
import { intTable } from "../support/tables.js";
import type { Dominators } from "./dominators.js";

export interface Loop {
  readonly header: Block;
  parent: Loop | null;
  /** 1 for an outermost loop. */
  depth: number;
  /** The highest id among its blocks. */
  lastId: number;
}

export class Loops {
  /** Inner loops come before the loops around them. */
  readonly all: Loop[] = [];
  /** Some cycle has several entries, and so is no loop of this forest. */
  readonly irreducible: boolean = false;
  private readonly innermost: (Loop | null)[];

  constructor(blocks: readonly Block[], dominators: Dominators) {
    this.innermost = new Array(blocks.length).fill(null);
    for (let id = blocks.length - 1; id >= 0; id--) {
      const header = blocks[id]!;
      const latches: Block[] = [];
      for (const from of header.predecessors) {
        if (from.id < id) continue;
        if (dominators.dominates(id, from.id)) latches.push(from);
        else this.irreducible = true;
      }
      if (latches.length > 0) this.gather(header, latches);
    }
    for (const loop of this.all.toReversed()) loop.depth = (loop.parent?.depth ?? 0) + 1;
  }

  /** The innermost loop that holds a block. */
  of(block: Block): Loop | null {
    return this.innermost[block.id]!;
  }

  contains(loop: Loop, block: Block): boolean {
    let inner = this.of(block);
    while (inner !== null && inner.depth > loop.depth) inner = inner.parent;
    return inner === loop;
  }

  /** Walks back from the latches to the header, stepping over the inner loops, which are already known. */
  private gather(header: Block, pending: Block[]): void {
    const loop: Loop = { header, parent: null, depth: 0, lastId: header.id };
    this.all.push(loop);
    this.innermost[header.id] = loop;
    for (let block = pending.pop(); block; block = pending.pop()) {
      let inner = this.of(block);
      while (inner?.parent) inner = inner.parent;
      if (inner === loop) continue;
      loop.lastId = Math.max(loop.lastId, inner?.lastId ?? block.id);
      if (inner === null) this.innermost[block.id] = loop;
      else inner.parent = loop;
      for (const from of (inner?.header ?? block).predecessors) pending.push(from);
    }
  }
}

/** By block, a number that it shares with all that may run in one outermost cycle with it, or -1 where it is in none. */
export function cyclesOf(blocks: readonly Block[]): Int32Array {
  const ends = intTable(blocks.length).fill(-1);
  for (const { id, successors } of blocks)
    for (const next of successors) if (next.id <= id) ends[next.id] = Math.max(ends[next.id]!, id);
  let [first, last] = [-1, -1];
  return ends.map((end, id) => {
    if (id > last) first = end < 0 ? -1 : id;
    last = Math.max(last, end);
    return first;
  });
}

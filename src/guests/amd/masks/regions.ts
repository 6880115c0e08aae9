/**
 * Finds the least of the wave's flow that its lanes must take together, given the places where they look at each other.
 *
 * Between two such places the lanes may go their own ways, provided that all those ways lead to the same next one. So a
 * branch stays the wave's where its arms lead to different ones, and the lanes meet where ways from different ones join.
 */
import { shapeOf } from "../../../analysis/shape.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { byteTable, intTable } from "../../../support/tables.js";

const NOWHERE = -1;

export class Regions {
  /** By block: whether the lanes meet at its start, and whether they leave it together. */
  private readonly starts: Uint8Array;
  private readonly ends: Uint8Array;
  /** By block: whether they are together anywhere in it. */
  private readonly holds: Uint8Array;
  private changed = true;

  /** `waveWide` are the instructions and branches that need the whole wave. */
  constructor(
    fn: Func,
    readonly waveWide: ReadonlySet<Inst>,
  ) {
    const { blocks } = fn;
    this.starts = byteTable(blocks.length);
    this.ends = byteTable(blocks.length);
    this.holds = byteTable(blocks.length);
    this.mark(this.starts, blocks[0]!);
    for (const inst of waveWide) this.mark(inst === inst.block!.terminator ? this.ends : this.holds, inst.block!);
    while (this.changed) {
      this.changed = false;
      this.keepLoops(fn);
      this.keepBranches(blocks);
      this.keepJoins(blocks);
    }
  }

  meetAt({ id }: Block): boolean {
    return this.starts[id] === 1;
  }

  leaveTogether({ id }: Block): boolean {
    return this.ends[id] === 1;
  }

  private mark(table: Uint8Array, { id }: Block): void {
    this.changed ||= table[id] === 0;
    table[id] = 1;
    this.holds[id] = 1;
  }

  /** All lanes go round a loop together if they meet in it. A cycle that is no loop is not looked into. */
  private keepLoops(fn: Func): void {
    const { loops, dominators } = shapeOf(fn);
    const kept = new Set<Block>();
    for (const block of fn.blocks) {
      let loop = this.holds[block.id] ? loops.of(block) : null;
      for (; loop !== null && !kept.has(loop.header); loop = loop.parent) kept.add(loop.header);
    }
    for (const block of fn.blocks) {
      for (const next of block.successors) {
        if (next.id > block.id || (dominators.dominates(next.id, block.id) && !kept.has(next))) continue;
        this.mark(this.starts, next);
        this.mark(this.ends, block);
      }
    }
  }

  private keepBranches(blocks: readonly Block[]): void {
    // By block, where the lanes that enter it next meet. One that only leads round a loop has no say.
    const next = intTable(blocks.length).fill(NOWHERE);
    for (const block of blocks.toReversed()) {
      const shared = this.sharedBy(block.successors, next);
      if (shared === undefined) this.mark(this.ends, block);
      next[block.id] = this.holds[block.id] ? block.id : block.successors.length > 0 ? shared! : blocks.length;
    }
  }

  private keepJoins(blocks: readonly Block[]): void {
    // By block, where the lanes that leave it last met.
    const last = intTable(blocks.length).fill(NOWHERE);
    for (const block of blocks) {
      const { id, predecessors } = block;
      const shared = this.sharedBy(predecessors, last);
      const followsKept = predecessors.some((from) => this.ends[from.id] && from.successors.length > 1);
      if (shared === undefined || (followsKept && predecessors.length > 1)) this.mark(this.starts, block);
      last[id] = this.holds[id] || followsKept ? id : shared!;
    }
  }

  /** The one label that some blocks have, or undefined where they differ. */
  private sharedBy(blocks: readonly Block[], labels: Int32Array): number | undefined {
    let shared = NOWHERE;
    for (const { id } of blocks) {
      if (shared === NOWHERE) shared = labels[id]!;
      else if (labels[id] !== NOWHERE && labels[id] !== shared) return undefined;
    }
    return shared;
  }
}

/**
 * The order in which a wave runs per-thread code: one arm after the other, as the guest laid them out, and a loop to its
 * end before what follows it. The parts of that order in which threads have gone different ways are its spans.
 */
import type { Func } from "../ir/func.js";
import { type Block, NO_OFFSET } from "../ir/inst.js";
import { intTable } from "../support/tables.js";
import type { Dominators } from "./dominators.js";
import type { Loop, Loops } from "./loops.js";
import { shapeOf } from "./shape.js";
import type { Uniformity } from "./uniformity.js";

/** Positions in the order, both included. All threads enter a span together, and leave it together. */
export interface Span {
  first: number;
  last: number;
}

export class LockStep {
  readonly order: Block[] = [];
  readonly spans: Span[] = [];
  readonly dominators: Dominators;
  readonly loops: Loops;
  /** By block id. */
  readonly position: Int32Array;
  /** By block id, for the target of a back edge: the position after which its next turn starts. Else -1. */
  readonly turnsAfter: Int32Array;

  /** Without `uniformity`, it has no spans. */
  constructor(fn: Func, uniformity?: Uniformity) {
    const shape = shapeOf(fn);
    this.dominators = shape.dominators;
    this.loops = shape.loops;
    this.position = intTable(fn.blocks.length);
    this.turnsAfter = intTable(fn.blocks.length).fill(-1);
    this.sort(fn.blocks);
    if (uniformity) this.findSpans(uniformity);
  }

  blocksOf({ first, last }: Span): Block[] {
    return this.order.slice(first, last + 1);
  }

  private sort(blocks: readonly Block[]): void {
    const waitingFor = intTable(blocks.length);
    for (const { id, successors } of blocks) for (const next of successors) if (next.id > id) waitingFor[next.id]!++;
    const ready = [blocks[0]!];
    const open: Loop[] = [];
    while (ready.length > 0 || open.length > 0) {
      const index = this.pick(ready, open.at(-1));
      if (index < 0) {
        this.turnsAfter[open.pop()!.header.id] = this.order.length - 1;
        continue;
      }
      const block = index === ready.length - 1 ? ready.pop()! : ready.splice(index, 1)[0]!;
      this.position[block.id] = this.order.push(block) - 1;
      if (this.loops.of(block)?.header === block) open.push(this.loops.of(block)!);
      for (const next of block.successors) {
        if (next.id <= block.id) this.turnsAfter[next.id] = this.position[block.id]!;
        else if (--waitingFor[next.id]! === 0) ready.push(next);
      }
    }
  }

  /** The index of the block to run next within `loop`, or -1. */
  private pick(ready: readonly Block[], loop: Loop | undefined): number {
    const last = this.order.at(-1);
    let best = -1;
    for (let index = 0; index < ready.length; index++) {
      const block = ready[index]!;
      if (loop !== undefined && !this.liesIn(loop, block)) continue;
      if (last?.successors.length === 1 && block.predecessors.length === 1 && block.predecessors[0] === last)
        return index;
      if (best < 0 || offsetOf(block) < offsetOf(ready[best]!)) best = index;
    }
    return best;
  }

  /** Where a hint says where a loop ends, the paths that break out of it still belong to their turn. */
  private liesIn(loop: Loop, block: Block): boolean {
    if (this.loops.contains(loop, block)) return true;
    const { id, merge } = loop.header;
    return (
      merge !== null && merge !== block && !this.loops.contains(loop, merge) && this.dominators.dominates(id, block.id)
    );
  }

  private findSpans(uniformity: Uniformity): void {
    const { spans, position, order } = this;
    // The farthest position that some threads may be waiting at.
    let reach = 0;
    for (let at = 0; at < order.length; at++) {
      const block = order[at]!;
      const isPartial = !uniformity.isUniformFlow(block);
      const parts = isPartial || (block.successors.length > 1 && !uniformity.isUniform(block.terminator!));
      if (at < reach || (at === reach && isPartial)) spans.at(-1)!.last = at;
      else if (parts) spans.push({ first: at, last: at });
      if (!parts) continue;
      if (block.successors.length === 0) reach = order.length;
      for (const next of block.successors) {
        reach = Math.max(reach, position[next.id]!, at + 1);
        if (!uniformity.isUniformFlow(next)) this.extendBack(position[next.id]!);
        if (next.id <= block.id) reach = Math.max(reach, this.turnsAfter[next.id]! + 1);
      }
    }
  }

  private extendBack(position: number): void {
    const span = this.spans.pop()!;
    while ((this.spans.at(-1)?.last ?? -1) >= position) span.first = this.spans.pop()!.first;
    span.first = Math.min(span.first, position);
    this.spans.push(span);
  }
}

function offsetOf(block: Block): number {
  return (block.insts.find(({ offset }) => offset !== NO_OFFSET) ?? block.terminator!).offset;
}

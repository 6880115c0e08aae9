/**
 * Leads all threads through a divergent part of a function by one path, so that they pass its cuts together. Between two
 * cuts lies a segment. A thread keeps in `next` the block that it is going to, and skips the segments before that one.
 *
 *   if (c) { A; cut; B } else C;  D   →   if (c) { A; next = B } else next = C;  cut;  if (next == B) B;  if (next == C) C;  D
 *
 * A loop with a cut in it goes round while any thread wants it to.
 */
import type { LockStep, Span } from "../../analysis/lock-step.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks, removePredecessor, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag, type Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { clearEachTurn, demotePhis, mendValues } from "./values.js";

/** A block that threads come to by its number. */
export interface Stop {
  readonly block: Block;
  readonly number: number;
}

/** How the threads are led through the segments together. */
interface Steering {
  startsSegment(block: Block): boolean;
  /** Builds the way into the segment that `first` opens: to the one of `stops` that `next` names, and else to `skip`. */
  enter(b: Builder, first: Block, next: Inst, stops: readonly Stop[], skip: Block): void;
  /** Whether a condition holds for any of the threads. */
  vote(b: Builder, condition: Inst): Inst;
}

/** Leaves variables for `constructSsa` to rename. */
export function linearizeSpans(fn: Func, lockStep: LockStep, spans: readonly Span[], steering: Steering): void {
  const next = fn.addVariable(U32, "next");
  const loopOf = new Map(fn.blocks.map((block) => [block, lockStep.loops.of(block)]));
  const gates = new Map(spans.flatMap((span) => new Linearizer(fn, lockStep, span, steering, next).run()));
  orderBlocks(fn);
  mendValues(fn);
  if (!lockStep.loops.irreducible) clearEachTurn(fn, loopOf, gates);
}

/** Goes to the stop that `next` names, and else to `otherwise`. */
export function dispatchTo(b: Builder, next: Inst, stops: readonly Stop[], otherwise: Block): void {
  if (stops.length === 0) b.jump(otherwise);
  else if (stops.length === 1) b.branch(b.op(op.ieq, next, b.u32(stops[0]!.number)), stops[0]!.block, otherwise);
  else {
    const cases = { values: stops.map(({ number }) => number), targets: stops.map((_, index) => index + 1) };
    b.terminate(op.switch, [next], [otherwise, ...stops.map(({ block }) => block)], cases);
  }
}

interface Segment {
  readonly first: Block;
  readonly gate: Block;
  readonly end: Block;
  readonly stops: Stop[];
  /** The headers of the loops that turn after it, the outermost first. */
  readonly turning: Block[];
}

class Linearizer {
  private readonly b: Builder;
  private readonly blocks: Block[];
  private readonly segments: Segment[] = [];
  private readonly segmentOf = new Map<Block, Segment>();
  private readonly stops = new Map<Block, Stop>();
  /** The stops that lie outside the span. */
  private readonly exits: Stop[] = [];
  private readonly cutLoops = new Set<Block>();

  constructor(
    private readonly fn: Func,
    private readonly lockStep: LockStep,
    private readonly span: Span,
    private readonly steering: Steering,
    private readonly next: Variable,
  ) {
    this.b = new Builder(fn);
    this.blocks = lockStep.blocksOf(span);
  }

  /** Returns the header of each loop with a cut in it, and the block where its turns now start. */
  run(): [Block, Block][] {
    const { blocks, segmentOf } = this;
    this.findCutLoops();
    this.leaveHeadOutside();
    this.cutIntoSegments();
    this.joinReturns();
    const sources = new Set(blocks.flatMap((block) => block.predecessors).filter((from) => !segmentOf.has(from)));
    for (const from of sources) this.reroute(from, (to) => segmentOf.has(to), this.segments[0]!.gate);
    for (const block of blocks) this.reroute(block, (to) => this.crosses(block, to), segmentOf.get(block)!.end);
    this.link();
    return [...this.cutLoops].map((header) => [header, segmentOf.get(header)!.gate]);
  }

  private findCutLoops(): void {
    const { blocks, span } = this;
    let nextCut = Infinity;
    for (let index = blocks.length - 1; index >= 0; index--) {
      if (this.steering.startsSegment(blocks[index]!)) nextCut = span.first + index;
      const isTarget = blocks[index]!.predecessors.some((from) => this.isBackEdge(from, blocks[index]!));
      if (isTarget && nextCut <= this.lockStep.turnsAfter[blocks[index]!.id]!) this.cutLoops.add(blocks[index]!);
    }
  }

  /** Of the edges within the span. */
  private isBackEdge(from: Block, to: Block): boolean {
    const position = this.lockStep.position[from.id] ?? -1;
    return position >= this.lockStep.position[to.id]! && position <= this.span.last;
  }

  /** All threads run the block where they part, so only its branch belongs to the span. */
  private leaveHeadOutside(): void {
    const head = this.blocks[0]!;
    if (head.predecessors.some((from) => this.isBackEdge(from, head))) return;
    const branch = splitBlock(this.fn, head, head.insts.length);
    this.b.block = head;
    this.b.jump(branch);
    this.blocks[0] = branch;
  }

  private cutIntoSegments(): void {
    const { fn, span, segments } = this;
    const headers = [...this.cutLoops].reverse();
    const endOf = (header: Block): number => Math.min(this.lockStep.turnsAfter[header.id]!, span.last) - span.first;
    const ends = new Set(headers.map(endOf));
    for (const [index, block] of this.blocks.entries()) {
      if (index === 0 || this.steering.startsSegment(block) || this.cutLoops.has(block) || ends.has(index - 1)) {
        segments.push({ first: block, gate: fn.addBlock(), end: fn.addBlock(), stops: [], turning: [] });
      }
      this.segmentOf.set(block, segments.at(-1)!);
      block.merge = null;
      block.continueTarget = null;
    }
    for (const header of headers) this.segmentOf.get(this.blocks[endOf(header)]!)!.turning.push(header);
  }

  private joinReturns(): void {
    const { b } = this;
    const exit = this.fn.addBlock();
    for (const block of this.blocks) {
      if (block.successors.length > 0) continue;
      b.block = block;
      b.jump(exit);
    }
    b.block = exit;
    b.terminate(op.return);
  }

  private crosses(from: Block, to: Block): boolean {
    return this.segmentOf.get(from) !== this.segmentOf.get(to) || this.cutLoops.has(to);
  }

  private stopAt(block: Block): Inst {
    let stop = this.stops.get(block);
    if (stop === undefined) {
      demotePhis(this.fn, block);
      stop = { block, number: this.stops.size };
      this.stops.set(block, stop);
      (this.segmentOf.get(block)?.stops ?? this.exits).push(stop);
    }
    return this.b.u32(stop.number);
  }

  /** Makes the chosen edges of a block set `next`, and go to `via` instead. */
  private reroute(from: Block, isChosen: (to: Block) => boolean, via: Block): void {
    const { b } = this;
    const numbers = from.successors.map((to) => (isChosen(to) ? this.stopAt(to) : null));
    for (const [index, to] of from.successors.entries()) if (numbers[index]) removePredecessor(to, from);
    b.offset = from.terminator!.offset;
    if (!numbers.includes(null)) {
      b.block = from;
      b.setVar(this.next, chosenBy(b, from.terminator!, numbers as Inst[]));
      from.successors = [];
      b.jump(via);
      return;
    }
    for (const [index, number] of numbers.entries()) {
      if (number === null) continue;
      b.block = this.fn.addBlock();
      b.block.predecessors.push(from);
      from.successors[index] = b.block;
      b.setVar(this.next, number);
      b.jump(via);
    }
  }

  private link(): void {
    const { b, steering, next } = this;
    for (const [index, { first, gate, end, stops, turning }] of this.segments.entries()) {
      if (index > 0) b.jump(gate);
      b.block = gate;
      steering.enter(b, first, b.getVar(next), stops, end);
      b.block = end;
      for (const header of turning.toReversed()) {
        const after = this.fn.addBlock();
        const again = steering.vote(b, b.op(op.ieq, b.getVar(next), this.stopAt(header)));
        b.branch(again, this.segmentOf.get(header)!.gate, after);
        b.block.terminator!.flags |= InstFlag.WholeWave;
        b.block = after;
      }
    }
    // Only a loop that never ends leaves a span with no way out.
    if (this.exits.length === 0) b.terminate(op.return);
    else dispatchTo(b, b.getVar(next), this.exits.slice(1), this.exits[0]!.block);
    if (this.exits.length > 1) b.block.terminator!.flags |= InstFlag.WholeWave;
  }
}

/** Of one value for each successor, the one that a terminator picks. */
function chosenBy(b: Builder, terminator: Inst, values: readonly Inst[]): Inst {
  const selector = terminator.args[0]!;
  if (terminator.op === op.jump) return values[0]!;
  if (terminator.op === op.branch) return b.select(selector, values[0]!, values[1]!);
  const { values: cases, targets } = op.switch.of(terminator);
  const isCase = (index: number): Inst => b.op(op.ieq, selector, b.int(selector.type, cases[index]!));
  return targets.reduce((chosen, target, index) => b.select(isCase(index), values[target]!, chosen), values[0]!);
}

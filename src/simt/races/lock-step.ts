/**
 * Finds where code may count on its wave running in lock step, and marks each such place with `lockStep`. Compilers
 * delete the barriers of a workgroup that is one wave, and a subgroup barrier never had an instruction.
 *
 *   lds[id] = x;  y = lds[id ^ 1]   →   lds[id] = x;  lockStep;  y = lds[id ^ 1]
 *
 * It follows a lane through the code, with the accesses made since the last barrier. A mark orders only the lanes that
 * pass it together, so where a lane stays behind while others go on, it looks ahead at what those do meanwhile.
 */
import { LockStep } from "../../analysis/lock-step.js";
import { shapeOf } from "../../analysis/shape.js";
import type { Uniformity } from "../../analysis/uniformity.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { addTo } from "../../support/maps.js";
import { BARRIERS, contains, isBarrier, type Workgroup } from "../workgroup.js";
import type { Access } from "./accesses.js";
import { CLEAR, type History, joined, NOTHING, type Pending, turned, union } from "./history.js";
import type { Meetings } from "./meetings.js";
import type { Traffic } from "./traffic.js";

export interface Mark {
  /** The access that it was placed for. */
  readonly before: Inst;
  /** Lanes that have gone different ways must be brought together for it. */
  readonly gathers: boolean;
}

/** `bySubgroup` says that a mark may become a barrier of just the lanes that reach it. */
export function markLockStep(traffic: Traffic, bySubgroup: boolean): Mark[] {
  return mayMeetAtAll(traffic) ? new Marker(traffic.fn, traffic.workgroup, traffic, bySubgroup).run() : [];
}

/** In most shaders no lanes meet in whatever order their accesses come, which takes no look at the flow. */
function mayMeetAtAll(traffic: Traffic): boolean {
  const { fn, contested } = traffic;
  if (contested.size === 0) return false;
  const hasLoops = fn.blocks.some((block) => block.successors.some(({ id }) => id <= block.id));
  const repeats = ({ block }: Inst): boolean =>
    hasLoops && (shapeOf(fn).loops.irreducible || shapeOf(fn).loops.of(block!) !== null);
  const accesses = [...contested.values()];
  const isAlone = (x: Access): boolean =>
    !repeats(x.inst) && !accesses.some((y) => x !== y && traffic.mayConflict(x, y));
  if (accesses.every(isAlone)) return false;
  if (contains(fn, BARRIERS)) return true;
  const { meetings } = traffic;
  let earlier = 0n;
  return accesses.some(({ inst }) => {
    const own = meetings.bitOf(inst);
    const met = meetings.among(repeats(inst) ? earlier | own : earlier, Number(hasLoops), inst);
    earlier |= own;
    return met !== 0n;
  });
}

class Marker {
  private readonly marks = new Map<Inst, Mark>();
  private readonly meetings: Meetings;
  private readonly uniformity: Uniformity;
  private readonly lockStep: LockStep;
  /** The accesses and barriers of the blocks that have any, in order. */
  private readonly events = new Map<Block, Inst[]>();
  /** By position: the last one of its span, or -1. */
  private readonly spanEnds: number[];
  private steps = 0;

  constructor(
    private readonly fn: Func,
    private readonly workgroup: Workgroup,
    traffic: Traffic,
    private readonly bySubgroup: boolean,
  ) {
    this.meetings = traffic.meetings;
    this.uniformity = traffic.uniformity;
    this.lockStep = new LockStep(fn, this.uniformity);
    this.spanEnds = fn.blocks.map(() => -1);
    for (const { first, last } of this.lockStep.spans) this.spanEnds.fill(last, first, last + 1);
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op.effects && (BARRIERS.has(inst.op) || traffic.contested.has(inst))) addTo(this.events, block, inst);
      }
    }
  }

  run(): Mark[] {
    const { order, position, turnsAfter } = this.lockStep;
    const leaving = order.map(() => CLEAR);
    const returning = order.map(() => CLEAR);
    for (let again = true; again; ) {
      again = false;
      let open: Block[] = [];
      for (const [at, block] of order.entries()) {
        if (open.some(({ id }) => turnsAfter[id]! < at)) open = open.filter(({ id }) => turnsAfter[id]! >= at);
        if (turnsAfter[block.id]! >= 0) open.push(block);
        let history = returning[block.id]!;
        for (const { id } of block.predecessors) {
          if (position[id]! < at) history = joined(history, this.arriving(leaving[id]!, block));
        }
        history = this.markAtEnd(block, this.walk(block, history), open);
        leaving[block.id] = history;
        for (const header of block.successors) {
          if (position[header.id]! > at) continue;
          const before = returning[header.id]!;
          returning[header.id] = joined(before, this.inNextTurn(history, header));
          again ||= returning[header.id] !== before;
        }
      }
    }
    return [...this.marks.values()];
  }

  private walk(block: Block, arriving: History): History {
    let history = arriving;
    // Loads need no footprint if a barrier comes before any store.
    const made: Inst[] = [];
    const settled = (): History => {
      const bits = made.splice(0).reduce((all, inst) => all | this.meetings.bitOf(inst), 0n);
      if (bits !== 0n) history = { ...history, pending: union(history.pending, [bits]) };
      return history;
    };
    const events = this.events.get(block) ?? [];
    for (let index = 0; index < events.length; index++) {
      const inst = events[index]!;
      const writes = (inst.op.effects & Effect.Writes) !== 0;
      const rival = inst.op === op.waveBarrier ? this.rivalBeside(block, settled) : undefined;
      if (rival) this.mark(block, index--, rival, true);
      else if (isBarrier(inst) && this.ordersAll(inst)) [history, made.length] = [CLEAR, 0];
      else if (isBarrier(inst)) history = this.past(inst, settled());
      else if (this.conflicts((writes ? settled() : history).pending, inst)) this.mark(block, index--, inst, false);
      else made.push(inst);
      if (writes) settled();
    }
    return settled();
  }

  /** Lanes in other arms come to a barrier of their own, which pairs with this block's and so orders nothing before it. */
  private rivalBeside(block: Block, settled: () => History): Inst | undefined {
    const { order, position } = this.lockStep;
    const at = position[block.id]!;
    if (this.uniformity.isUniformFlow(block)) return undefined;
    const { pending, ordered } = settled();
    const all = union(pending, ordered);
    if (all === NOTHING) return undefined;
    const later = new Set([block]);
    for (const each of order.slice(at + 1, this.spanEnds[at]! + 1)) {
      if (each.predecessors.some((from) => later.has(from))) later.add(each);
    }
    return this.exposed(at + 1, this.spanEnds[at]!, (each) => (later.has(each) ? NOTHING : all)).find(
      (inst) => !later.has(inst.block!) && !this.areAlternatives(block, inst.block!),
    );
  }

  private past(barrier: Inst, { pending, ordered }: History): History {
    return this.ordersAll(barrier)
      ? CLEAR
      : { pending: NOTHING, ordered: union(ordered, pending), orderedIn: barrier.block };
  }

  private ordersAll(barrier: Inst): boolean {
    return this.uniformity.isUniformFlow(barrier.block!) || this.waitsForAll(barrier);
  }

  /** Whether it also holds the lanes that went another way, since it will be moved to where all are. */
  private waitsForAll(barrier: Inst): boolean {
    if (!this.bySubgroup || this.marks.get(barrier)?.gathers) return true;
    return barrier.op === op.waveBarrier && this.workgroup.waves > 1;
  }

  /** Where lanes join that have not passed the same mark, it no longer counts. */
  private arriving(history: History, block: Block): History {
    const { dominators, loops } = this.lockStep;
    const { orderedIn } = history;
    if (orderedIn === null) return history;
    let isKept = !loops.irreducible && dominators.dominates(orderedIn.id, block.id);
    for (let loop = loops.of(orderedIn); loop !== null && !loops.contains(loop, block); loop = loop.parent) {
      isKept &&= !this.uniformity.isLeftApart(loop);
    }
    return isKept ? history : { ...CLEAR, pending: union(history.pending, history.ordered) };
  }

  private inNextTurn({ pending, ordered, orderedIn }: History, header: Block): History {
    const { loops } = this.lockStep;
    const depth = loops.irreducible ? 1 : loops.of(header)!.depth;
    if (orderedIn !== null && this.isPassedByAllThatTurn(orderedIn, header)) {
      const from = orderedIn.id < header.id ? orderedIn : header;
      return { pending: turned(pending, depth), ordered: turned(ordered, depth), orderedIn: from };
    }
    return { ...CLEAR, pending: turned(union(pending, ordered), depth) };
  }

  private isPassedByAllThatTurn(block: Block, header: Block): boolean {
    const { loops, dominators } = this.lockStep;
    return (
      !loops.irreducible && header.predecessors.every(({ id }) => id < header.id || dominators.dominates(block.id, id))
    );
  }

  /** Looks at what others do while a lane waits after a block. `open` are the headers of the loops whose turn it belongs to. */
  private markAtEnd(block: Block, history: History, open: readonly Block[]): History {
    const { position, turnsAfter, dominators, loops } = this.lockStep;
    const { pending, ordered, orderedIn } = history;
    if (pending === NOTHING && orderedIn === null) return history;
    const at = position[block.id]!;
    const found: Mark[] = [];

    if (this.spanEnds[at]! >= 0) {
      const goesOnAt = ({ id }: Block): number => (position[id]! > at ? position[id]! : turnsAfter[id]! + 1);
      const end = block.successors.length === 0 ? Infinity : Math.max(...block.successors.map(goesOnAt));
      const all = union(pending, ordered);
      const unordered = ({ id }: Block): Pending =>
        orderedIn && dominators.dominates(orderedIn.id, id) ? pending : all;
      for (const before of this.exposed(at + 1, Math.min(end - 1, this.spanEnds[at]!), unordered)) {
        if (this.areAlternatives(block, before.block!)) continue;
        found.push({ before, gathers: !dominators.dominates(block.id, before.block!.id) });
      }
      for (const header of open) {
        const loop = loops.irreducible ? null : loops.of(header)!;
        const stays =
          block.successors.length > 0 && block.successors.every((next) => loop && loops.contains(loop, next));
        if (stays || (loop && !this.uniformity.isLeftApart(loop))) continue;
        const { pending } = this.inNextTurn(history, header);
        for (const before of this.exposed(position[header.id]!, turnsAfter[header.id]!, () => pending)) {
          found.push({ before, gathers: !this.isPassedByAllThatTurn(block, header) });
        }
      }
    }
    // A mark for what came before a loop is best placed before it, where it runs once.
    for (const { id } of block.successors) {
      if (position[id]! <= at || turnsAfter[id]! < 0) continue;
      for (const before of this.exposed(position[id]!, turnsAfter[id]!, () => pending, true))
        found.push({ before, gathers: false });
    }
    const wanted = found.find(({ gathers }) => gathers) ?? found[0];
    if (wanted === undefined) return history;
    return this.past(this.mark(block, this.events.get(block)?.length ?? 0, wanted.before, wanted.gathers), history);
  }

  /**
   * The first access of each block at some positions that conflicts with what is pending, but for those behind a barrier.
   */
  private exposed(first: number, last: number, pendingAt: (block: Block) => Pending, isTogether = false): Inst[] {
    const { order, dominators } = this.lockStep;
    const found: Inst[] = [];
    let shield: Block | undefined;
    for (let at = first; at <= last; at++) {
      const block = order[at]!;
      if (shield && dominators.dominates(shield.id, block.id)) continue;
      for (const inst of this.events.get(block) ?? []) {
        if (!isBarrier(inst)) {
          if (!overBudget("raceSteps", ++this.steps) && !this.conflicts(pendingAt(block), inst)) continue;
          found.push(inst);
        } else if (isTogether || this.waitsForAll(inst)) shield = block;
        else continue;
        break;
      }
    }
    return found;
  }

  /** Whether two blocks lie in different arms of a branch that the wave takes as one. */
  private areAlternatives(first: Block, second: Block): boolean {
    const { dominators } = this.lockStep;
    let fork = second.id;
    while (!dominators.dominates(fork, first.id)) fork = dominators.parent[fork]!;
    const { terminator, successors } = this.fn.blocks[fork]!;
    const armOf = (block: Block): Block | undefined =>
      successors.find(({ id, predecessors }) => predecessors.length === 1 && dominators.dominates(id, block.id));
    return this.uniformity.isUniform(terminator!) && (fork === first.id || Boolean(armOf(first) && armOf(second)));
  }

  private conflicts(pending: Pending, later: Inst): boolean {
    return pending.some((earlier, turned) => this.meetings.among(earlier, turned, later) !== 0n);
  }

  /** Goes before the block's event of that index, or at its end. */
  private mark(block: Block, index: number, before: Inst, gathers: boolean): Inst {
    const next = this.events.get(block)?.[index];
    const inst = this.fn.create(op.lockStep, VOID, [], null, (next ?? block.terminator!).offset);
    inst.block = block;
    block.insts.splice(next ? block.insts.indexOf(next) : block.insts.length, 0, inst);
    if (next) this.events.get(block)!.splice(index, 0, inst);
    else addTo(this.events, block, inst);
    this.marks.set(inst, { before, gathers: gathers || this.lockStep.loops.irreducible });
    return inst;
  }
}

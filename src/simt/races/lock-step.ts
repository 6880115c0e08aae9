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
import type { Uniformity } from "../../analysis/uniformity.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { addTo } from "../../support/maps.js";
import { BARRIERS, isBarrier, type Workgroup } from "../workgroup.js";
import type { Meetings } from "./meetings.js";
import type { Traffic } from "./traffic.js";

export interface Mark {
  readonly inst: Inst;
  /** The access that it was placed for. */
  readonly before: Inst;
  /** Lanes that have gone different ways must be brought together for it. */
  readonly gathers: boolean;
}

export function markLockStep(traffic: Traffic): Mark[] {
  return mayPairUp(traffic.fn, traffic) ? new Marker(traffic.fn, traffic.workgroup, traffic).run() : [];
}

/** Most shaders store once to each of their outputs, outside any loop, and need no more looking at. */
function mayPairUp(fn: Func, traffic: Traffic): boolean {
  const accesses = [...traffic.contested.values()];
  if (new Set(accesses.map(({ object }) => object)).size < accesses.length) return true;
  if (accesses.some((x) => accesses.some((y) => x !== y && traffic.mayConflict(x, y)))) return true;
  const liesBetween = (first: Block, last: Block): boolean =>
    accesses.some(({ inst }) => first.id <= inst.block!.id && inst.block!.id <= last.id);
  return fn.blocks.some((block) => block.successors.some((next) => next.id <= block.id && liesBetween(next, block)));
}

/** The footprints since the last barrier, by the depth of the outermost loop that has turned since; at 0, where none has. */
type Pending = readonly bigint[];

const NOTHING: Pending = [];

class Marker {
  private readonly marks: Mark[] = [];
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
  ) {
    this.meetings = traffic.inWave;
    this.uniformity = this.meetings.addresses.uniformity;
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
    const leaving = order.map(() => NOTHING);
    const returning = order.map(() => NOTHING);
    for (let again = true; again; ) {
      again = false;
      let open: Block[] = [];
      for (const [at, block] of order.entries()) {
        if (open.some(({ id }) => turnsAfter[id]! < at)) open = open.filter(({ id }) => turnsAfter[id]! >= at);
        if (turnsAfter[block.id]! >= 0) open.push(block);
        let pending = returning[block.id]!;
        for (const { id } of block.predecessors) if (position[id]! < at) pending = union(pending, leaving[id]!);
        pending = this.walk(block, pending);
        if (pending !== NOTHING && this.markAtEnd(block, pending, open)) pending = NOTHING;
        leaving[block.id] = pending;
        for (const header of block.successors) {
          if (position[header.id]! > at) continue;
          const before = returning[header.id]!;
          returning[header.id] = union(before, this.turned(pending, header));
          again ||= returning[header.id] !== before;
        }
      }
    }
    return this.marks;
  }

  private walk(block: Block, arriving: Pending): Pending {
    let pending = arriving;
    const events = this.events.get(block) ?? [];
    for (let index = 0; index < events.length; index++) {
      const inst = events[index]!;
      if (isBarrier(inst)) pending = NOTHING;
      else if (this.conflicts(pending, inst)) this.mark(block, index--, inst, false);
      else pending = union(pending, [this.meetings.bitOf(inst)]);
    }
    return pending;
  }

  /** `open` are the headers of the loops whose turn the block belongs to. Returns whether it placed a mark. */
  private markAtEnd(block: Block, pending: Pending, open: readonly Block[]): boolean {
    const { position, turnsAfter, dominators, loops } = this.lockStep;
    const at = position[block.id]!;
    const found: [access: Inst, gathers: boolean][] = [];

    if (this.spanEnds[at]! >= 0) {
      const goesOnAt = ({ id }: Block): number => (position[id]! > at ? position[id]! : turnsAfter[id]! + 1);
      const end = block.successors.length === 0 ? Infinity : Math.max(...block.successors.map(goesOnAt));
      for (const access of this.exposed(at + 1, Math.min(end - 1, this.spanEnds[at]!), pending)) {
        if (!this.areAlternatives(block, access.block!))
          found.push([access, !dominators.dominates(block.id, access.block!.id)]);
      }
      for (const header of open) {
        const last = turnsAfter[header.id]!;
        const leaves =
          block.successors.length === 0 ||
          block.successors.some(({ id }) => position[id]! > last || position[id]! < position[header.id]!);
        if (!leaves || !(loops.irreducible || this.uniformity.isLeftApart(loops.of(header)!))) continue;
        const isPassedByAll = header.predecessors.every(
          ({ id }) => id < header.id || dominators.dominates(block.id, id),
        );
        for (const access of this.exposed(position[header.id]!, last, this.turned(pending, header))) {
          found.push([access, loops.irreducible || !isPassedByAll]);
        }
      }
    }
    // A mark for what came before a loop is best placed before it, where it runs once.
    for (const { id } of block.successors) {
      if (position[id]! <= at || turnsAfter[id]! < 0) continue;
      for (const access of this.exposed(position[id]!, turnsAfter[id]!, pending, true)) found.push([access, false]);
    }
    const [access, gathers] = found.find((each) => each[1]) ?? found[0] ?? [];
    if (access) this.mark(block, this.events.get(block)?.length ?? 0, access, gathers!);
    return access !== undefined;
  }

  /**
   * The first access of each block at some positions that conflicts with what is pending, but for those behind a barrier.
   * Only the guest's barriers are sure to wait for lanes that are elsewhere, and only among several waves.
   */
  private exposed(first: number, last: number, pending: Pending, isTogether = false): Inst[] {
    const { order, dominators } = this.lockStep;
    const found: Inst[] = [];
    let shield: Block | undefined;
    for (let at = first; at <= last; at++) {
      const block = order[at]!;
      if (shield && dominators.dominates(shield.id, block.id)) continue;
      for (const inst of this.events.get(block) ?? []) {
        if (!isBarrier(inst)) {
          if (!overBudget("raceSteps", ++this.steps) && !this.conflicts(pending, inst)) continue;
          found.push(inst);
        } else if (isTogether || (inst.op === op.waveBarrier && this.workgroup.waves > 1)) shield = block;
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

  private turned(pending: Pending, header: Block): Pending {
    const { loops } = this.lockStep;
    const depth = loops.irreducible ? 1 : loops.of(header)!.depth;
    const turned = new Array<bigint>(depth + 1).fill(0n);
    for (const [level, set] of pending.entries()) turned[level === 0 ? depth : Math.min(level, depth)]! |= set;
    return turned;
  }

  /** Goes before the block's event of that index, or at its end. */
  private mark(block: Block, index: number, before: Inst, gathers: boolean): void {
    const next = this.events.get(block)?.[index];
    const inst = this.fn.create(op.lockStep, VOID, [], null, (next ?? block.terminator!).offset);
    inst.block = block;
    block.insts.splice(next ? block.insts.indexOf(next) : block.insts.length, 0, inst);
    if (next) this.events.get(block)!.splice(index, 0, inst);
    else addTo(this.events, block, inst);
    this.marks.push({ inst, before, gathers });
  }
}

/** `into` itself where `from` adds nothing to it. */
function union(into: Pending, from: Pending): Pending {
  if (from.every((set, level) => (set & ~(into[level] ?? 0n)) === 0n)) return into;
  if (into === NOTHING) return from;
  return (into.length > from.length ? into : from).map((_, level) => (into[level] ?? 0n) | (from[level] ?? 0n));
}

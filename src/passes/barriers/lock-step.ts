/**
 * Finds where code counts on its wave running in lock step, and marks each such place with `lockStep`. Compilers delete
 * the barriers of a workgroup that is one wave, and a subgroup barrier never had an instruction.
 *
 *   lds[id] = x;  y = lds[id ^ 1]   →   lds[id] = x;  lockStep;  y = lds[id ^ 1]
 *
 * It follows the wave through the code with the accesses made since the last barrier. docs/waves.md says which
 * conflicts count when their addresses are not known.
 */
import { waveUniformity } from "../../analysis/agreement.js";
import { LockStep, type Span } from "../../analysis/lock-step.js";
import type { Func } from "../../ir/func.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { type Access, findAccesses, isFence, SHARED } from "./accesses.js";
import { Addresses } from "./addresses.js";
import { type Overlap, Overlaps } from "./overlap.js";
import { contains, isBarrier, type Workgroup } from "./workgroup.js";

/**
 * `isCheap` says that a mark will cost only a subgroup barrier. Returns an access that was taken to be free of races
 * without proof, if there is one. The blocks must be in reverse postorder.
 */
export function markLockStep(fn: Func, workgroup: Workgroup, isCheap: boolean): Inst | null {
  if (workgroup.threads === 1) return null;
  const addresses = new Addresses(workgroup);
  const oneWave = workgroup.waves === 1;
  const accesses = findAccesses(fn, addresses, oneWave || contains(fn, isFence));
  // Most shaders store once to each of their outputs, and need no more looking at.
  const objects = new Set([...accesses.values()].map(({ object }) => object));
  if (objects.size === accesses.size && !objects.has(SHARED) && !contains(fn, isFence)) return null;

  const marker = new Marker(fn, accesses, addresses, oneWave);
  marker.isWary = oneWave || isCheap || !contains(fn, isBarrier);
  marker.run();
  if (marker.doubted === null || !marker.hasSharedMark) return marker.doubted;
  // A shader that counts on lock step in one place may well do so in another.
  marker.isWary = true;
  marker.run();
  return null;
}

/** What has happened since an access was made, as bits. */
const Since = { Turned: 1, Fenced: 2 } as const;

type Pending = Map<Access, number>;

class Marker {
  /** Unproved overwrites of shared memory count. */
  isWary = false;
  doubted: Inst | null = null;
  hasSharedMark = false;
  private readonly lockStep: LockStep;
  private readonly overlaps: Overlaps;
  private readonly spanAt: (Span | undefined)[] = [];
  private readonly verdicts = new Map<number, Overlap>();

  constructor(
    private readonly fn: Func,
    private readonly accesses: ReadonlyMap<Inst, Access>,
    addresses: Addresses,
    private readonly oneWave: boolean,
  ) {
    const uniformity = waveUniformity(fn);
    this.lockStep = new LockStep(fn, uniformity);
    this.overlaps = new Overlaps(addresses, this.lockStep, uniformity);
    for (const span of this.lockStep.spans) {
      for (let at = span.first; at <= span.last; at++) this.spanAt[at] = span;
    }
  }

  run(): void {
    const { order } = this.lockStep;
    const arriving = order.map((): Pending => new Map());
    for (let again = true; again; ) {
      again = false;
      for (const [at, block] of order.entries()) {
        const pending = new Map(arriving[at]);
        this.walk(block, pending, this.isTogether(at));
        const targets = this.targetsOf(at);
        if (this.isTogether(at) || this.spanAt[at]!.first === at) this.hoist(block, at, pending);
        for (const target of targets) {
          const grew = merge(arriving[target]!, pending, target <= at ? Since.Turned : 0);
          again ||= grew && target <= at;
        }
      }
    }
  }

  /** Whether all lanes run the instructions at a position. */
  private isTogether(at: number): boolean {
    const span = this.spanAt[at];
    return span === undefined || (span.first === at && this.lockStep.turnsAfter[this.lockStep.order[at]!.id]! < 0);
  }

  /** Where the wave can go next. In a span it goes through the blocks in order, whichever way each lane goes. */
  private targetsOf(at: number): number[] {
    const { order, position, turnsAfter } = this.lockStep;
    const span = this.spanAt[at];
    const positionsAfter = (block: Block): number[] => block.successors.map(({ id }) => position[id]!);
    if (span === undefined) return positionsAfter(order[at]!);
    const turning = order.slice(span.first, at + 1).filter(({ id }) => turnsAfter[id] === at);
    const onward = at < span.last ? [at + 1] : this.lockStep.blocksOf(span).flatMap(positionsAfter);
    const isOnward = (target: number): boolean => at < span.last || this.spanAt[target] !== span;
    return [...turning.map(({ id }) => position[id]!), ...new Set(onward.filter(isOnward))];
  }

  private walk(block: Block, pending: Pending, isTogether: boolean): void {
    for (let index = 0; index < block.insts.length; index++) {
      const inst = block.insts[index]!;
      if (isBarrier(inst)) pending.clear();
      if (isFence(inst)) for (const [access, since] of pending) pending.set(access, since | Since.Fenced);
      const access = this.accesses.get(inst);
      if (access === undefined) continue;
      if (this.conflictsWithAny(pending, access, isTogether)) this.mark(block, index++, access, pending);
      pending.set(access, pending.get(access) ?? 0);
    }
  }

  /** A mark for what came before a loop or a span is best placed before it, where it runs once and all lanes meet it. */
  private hoist(block: Block, at: number, pending: Pending): void {
    if (pending.size === 0) return;
    const { order, position, turnsAfter } = this.lockStep;
    const own = this.spanAt[at];
    const parts = own
      ? [this.isTogether(at) ? order.slice(at + 1, own.last + 1) : []]
      : block.successors.map(({ id }) => {
          const first = position[id]!;
          return first > at && turnsAfter[id]! >= 0
            ? order.slice(first, Math.max(turnsAfter[id]!, this.spanAt[first]?.last ?? 0) + 1)
            : [];
        });
    for (const blocks of parts) {
      const access = this.exposed(blocks).find((later) => this.conflictsWithAny(pending, later, true));
      if (access !== undefined) this.mark(block, block.insts.length, access, pending);
    }
  }

  /** The accesses of some blocks, up to their first barrier. */
  private exposed(blocks: readonly Block[]): Access[] {
    const found: Access[] = [];
    for (const block of blocks) {
      for (const inst of block.insts) {
        if (isBarrier(inst)) return found;
        if (this.accesses.has(inst)) found.push(this.accesses.get(inst)!);
      }
    }
    return found;
  }

  private mark(block: Block, index: number, access: Access, pending: Pending): void {
    const mark = this.fn.create(op.lockStep, VOID, [], null, (block.insts[index] ?? block.terminator!).offset);
    mark.block = block;
    block.insts.splice(index, 0, mark);
    pending.clear();
    this.hasSharedMark ||= access.object === SHARED;
  }

  private conflictsWithAny(pending: Pending, later: Access, isTogether: boolean): boolean {
    for (const [earlier, since] of pending) {
      if ((earlier.writes || later.writes) && this.conflicts(earlier, later, since, isTogether)) return true;
    }
    return false;
  }

  private conflicts(earlier: Access, later: Access, since: number, isTogether: boolean): boolean {
    const isShared = later.object === SHARED;
    const isFenced = !isShared && earlier.object !== SHARED && (since & Since.Fenced) !== 0;
    if (earlier.object !== later.object && !isFenced) return false;
    // A deleted barrier lay where all the lanes are.
    const mayBeDeleted = this.oneWave && isTogether;
    const [firstKind, secondKind] = [earlier, later].map(({ inst }) => guestAccessOf(inst)?.atomic);
    const onlyOrder = earlier.writes && later.writes && earlier.reads === later.reads;
    if (onlyOrder && earlier.reads && (firstKind === secondKind || !mayBeDeleted)) return false;
    if (!isShared && !isFenced && !this.oneWave) return false;

    const overlap = this.overlapOf(earlier, later, (since & Since.Turned) !== 0);
    if (overlap !== "unknown") return overlap === "met";
    if (!isShared) return isFenced ? this.oneWave : mayBeDeleted && !isOwnElement(earlier, later);
    if (earlier.writes && !onlyOrder) return true;
    if (onlyOrder ? mayBeDeleted || (this.isWary && earlier !== later) : this.isWary) return true;
    if (earlier !== later) this.doubted ??= later.inst;
    return false;
  }

  private overlapOf(earlier: Access, later: Access, turned: boolean): Overlap {
    const key = 2 * (earlier.inst.id * 2 ** 24 + later.inst.id) + Number(turned);
    const overlap = this.verdicts.get(key) ?? this.overlaps.between(earlier, later, turned);
    this.verdicts.set(key, overlap);
    return overlap;
  }
}

/** A store to where the same thread has just loaded from, or stored to in an earlier turn. */
function isOwnElement({ inst: earlier, writes }: Access, { inst: later }: Access): boolean {
  const [from, to] = [earlier, later].map((inst) => guestAccessOf(inst)?.address);
  return earlier === later || (!writes && from?.every((part, index) => part === to?.[index]) === true);
}

/** Returns whether `into` grew. */
function merge(into: Pending, from: Pending, added: number): boolean {
  let grew = false;
  for (const [access, since] of from) {
    const before = into.get(access);
    const after = (before ?? 0) | since | added;
    grew ||= after !== before;
    into.set(access, after);
  }
  return grew;
}

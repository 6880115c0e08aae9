/**
 * Finds where code counts on its wave running in lock step, and marks each such place with `lockStep`. Compilers delete
 * the barriers of a workgroup that is one wave, and a subgroup barrier never had an instruction.
 *
 *   lds[id] = x;  y = lds[id ^ 1]   →   lds[id] = x;  lockStep;  y = lds[id ^ 1]
 *
 * It follows the wave through the code with the accesses made since the last barrier.
 */
import { waveUniformity } from "../../analysis/agreement.js";
import { LockStep, type Span } from "../../analysis/lock-step.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { type Access, findAccesses, isFence, SHARED } from "./accesses.js";
import { Addresses } from "./addresses.js";
import { Conflicts, Since } from "./conflicts.js";
import { Overlaps } from "./overlap.js";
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

  const uniformity = waveUniformity(fn);
  const lockStep = new LockStep(fn, uniformity);
  const conflicts = new Conflicts(fn, new Overlaps(addresses, lockStep, uniformity), oneWave);
  const marker = new Marker(fn, lockStep, accesses, conflicts);
  conflicts.isWary = oneWave || isCheap || !contains(fn, isBarrier);
  marker.run();
  if (conflicts.doubted === null || !marker.hasSharedMark) return conflicts.doubted;
  // A shader that counts on lock step in one place may well do so in another.
  conflicts.isWary = true;
  marker.run();
  return null;
}

/** The accesses since the last barrier, each with its `Since` bits. */
type Pending = Map<Access, number>;

class Marker {
  hasSharedMark = false;
  private readonly spanAt: (Span | undefined)[] = [];

  constructor(
    private readonly fn: Func,
    private readonly lockStep: LockStep,
    private readonly accesses: ReadonlyMap<Inst, Access>,
    private readonly conflicts: Conflicts,
  ) {
    for (const span of lockStep.spans) {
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
        if (this.isTogether(at) && pending.size > 0) this.hoist(block, at, pending);
        for (const target of this.targetsOf(at)) {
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
    for (const blocks of this.partsAfter(at)) {
      const access = this.exposed(blocks).find((later) => this.conflictsWithAny(pending, later, true));
      if (access !== undefined) this.mark(block, block.insts.length, access, pending);
    }
  }

  /** The rest of the span that starts at a position, or else the loops that are entered from there. */
  private partsAfter(at: number): Block[][] {
    const { order, position, turnsAfter } = this.lockStep;
    const span = this.spanAt[at];
    if (span !== undefined) return [order.slice(at + 1, span.last + 1)];
    const headers = order[at]!.successors.filter(({ id }) => position[id]! > at && turnsAfter[id]! >= 0);
    return headers.map(({ id }) => {
      const last = Math.max(turnsAfter[id]!, this.spanAt[position[id]!]?.last ?? 0);
      return order.slice(position[id], last + 1);
    });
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
      if (this.conflicts.between(earlier, later, since, isTogether)) return true;
    }
    return false;
  }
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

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
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { concatMap, extended } from "../../support/lists.js";
import { byteTable } from "../../support/tables.js";
import { FENCES, ORDERINGS } from "../barriers/fences.js";
import { BARRIERS, contains, isBarrier, type Workgroup } from "../workgroup.js";
import { type Access, findAccesses, ofWrittenObjects, SHARED } from "./accesses.js";
import { Addresses } from "./addresses.js";
import { type Caution, Conflicts, Since, type Verdict } from "./conflicts.js";
import type { Doubts } from "./doubts.js";
import { Overlaps } from "./overlap.js";

/** Returns what it took to be free of races without proof. */
export function markLockStep(fn: Func, workgroup: Workgroup, caution: Caution): Doubts {
  if (workgroup.threads === 1) return { accesses: [], acrossObjects: false };
  const addresses = new Addresses(workgroup);
  const all = findAccesses(fn, addresses);
  const mixesObjects = caution.expectsAliases || contains(fn, FENCES);
  const racing = ofWrittenObjects(all, mixesObjects);
  const onDevice = racing.filter(({ object }) => object !== SHARED);
  const skipsDevice =
    workgroup.waves > 1 && !mixesObjects && !caution.isThorough && overBudget("raceDeviceAccesses", onDevice.length);
  const followed = skipsDevice ? racing.filter(({ object }) => object === SHARED) : racing;
  const doubted = mayPairUp(fn, followed, mixesObjects) ? follow(fn, addresses, followed, caution) : [];
  if (skipsDevice) doubted.push(...onDevice.filter(({ writes }) => writes));
  return { accesses: doubted.map(({ inst }) => inst), acrossObjects: !caution.expectsAliases && crossesObjects(all) };
}

/** Most shaders store once to each of their outputs, outside any loop, and need no more looking at. */
function mayPairUp(fn: Func, accesses: readonly Access[], mixesObjects: boolean): boolean {
  const objects = new Set(accesses.map(({ object }) => object));
  if (objects.size < accesses.length || (mixesObjects && objects.size > 1)) return true;
  const liesBetween = (first: Block, last: Block): boolean =>
    accesses.some(({ inst }) => first.id <= inst.block!.id && inst.block!.id <= last.id);
  return fn.blocks.some((block) => block.successors.some((next) => next.id <= block.id && liesBetween(next, block)));
}

function crossesObjects(accesses: readonly Access[]): boolean {
  const onDevice = accesses.filter(({ mayBeDevice }) => mayBeDevice);
  return onDevice.some(({ writes }) => writes) && onDevice.some(({ object }) => object !== onDevice[0]!.object);
}

/** Places the marks, and returns the accesses that are left in doubt. */
function follow(fn: Func, addresses: Addresses, accesses: readonly Access[], caution: Caution): Access[] {
  const oneWave = addresses.workgroup.waves === 1;
  const uniformity = waveUniformity(fn);
  const lockStep = new LockStep(fn, uniformity);
  const conflicts = new Conflicts(fn, new Overlaps(addresses, lockStep, uniformity), oneWave, caution);
  const marker = new Marker(fn, lockStep, new Map(accesses.map((access) => [access.inst, access])), conflicts);
  conflicts.isWary = oneWave || caution.isCheap || !contains(fn, BARRIERS);
  marker.run();
  // A shader that counts on lock step in one place may well do so in another.
  if (!conflicts.isWary && marker.hasSharedMark && marker.doubted.size > 0) {
    conflicts.isWary = true;
    marker.run();
  }
  return [...marker.doubted];
}

/** The accesses since the last barrier, each with its `Since` bits. */
type Pending = ReadonlyMap<Access, number>;

const NOTHING: Pending = new Map();

class Marker {
  hasSharedMark = false;
  readonly doubted = new Set<Access>();
  private readonly spanAt: (Span | undefined)[];
  /** By position: where the wave can go next. */
  private readonly targets: number[][];
  /** By block id: whether it has an access, a barrier or a fence. */
  private readonly isEventful: Uint8Array;

  constructor(
    private readonly fn: Func,
    private readonly lockStep: LockStep,
    private readonly accesses: ReadonlyMap<Inst, Access>,
    private readonly conflicts: Conflicts,
  ) {
    this.spanAt = lockStep.order.map(() => undefined);
    for (const span of lockStep.spans) this.spanAt.fill(span, span.first, span.last + 1);
    const turning = lockStep.order.map((): number[] => []);
    for (const [at, { id }] of lockStep.order.entries()) {
      const end = lockStep.turnsAfter[id]!;
      if (end >= at && at >= (this.spanAt[end]?.first ?? Infinity)) turning[end]!.push(at);
    }
    this.targets = turning.map((headers, at) => this.targetsOf(at, headers));
    this.isEventful = byteTable(fn.blocks.length);
    for (const inst of fn.withOp(ORDERINGS)) this.isEventful[inst.block!.id] = 1;
    for (const inst of accesses.keys()) this.isEventful[inst.block!.id] = 1;
  }

  run(): void {
    const { order } = this.lockStep;
    const arriving = order.map((): Pending => NOTHING);
    for (let again = true; again; ) {
      again = false;
      for (let at = 0; at < order.length; at++) {
        const block = order[at]!;
        let pending = this.isEventful[block.id] ? this.walk(block, arriving[at]!, this.isTogether(at)) : arriving[at]!;
        if (this.isTogether(at) && pending.size > 0 && this.hoist(block, at, pending)) pending = NOTHING;
        for (const target of this.targets[at]!) {
          const before = arriving[target]!;
          arriving[target] = union(before, pending, target <= at ? Since.Turned : 0);
          again ||= arriving[target] !== before && target <= at;
        }
      }
    }
  }

  /** Whether all lanes run the instructions at a position. */
  private isTogether(at: number): boolean {
    const span = this.spanAt[at];
    return span === undefined || (span.first === at && this.lockStep.turnsAfter[this.lockStep.order[at]!.id]! < 0);
  }

  /** In a span the wave goes through the blocks in order, whichever way each lane goes, or back to one of `headers`. */
  private targetsOf(at: number, headers: number[]): number[] {
    const { order, position } = this.lockStep;
    const span = this.spanAt[at];
    const positionsAfter = (block: Block): number[] => block.successors.map(({ id }) => position[id]!);
    if (span === undefined) return positionsAfter(order[at]!);
    if (at < span.last) return extended(headers, at + 1);
    const onward = concatMap(this.lockStep.blocksOf(span), positionsAfter);
    return [...headers, ...new Set(onward.filter((target) => this.spanAt[target] !== span))];
  }

  private walk(block: Block, arriving: Pending, isTogether: boolean): Pending {
    const pending = copyOf(arriving);
    for (let index = 0; index < block.insts.length; index++) {
      const inst = block.insts[index]!;
      if (inst.op.effects === Effect.None) continue;
      if (isBarrier(inst)) pending.clear();
      if (FENCES.has(inst.op)) for (const [access, since] of pending) pending.set(access, since | Since.Fenced);
      const access = this.accesses.get(inst);
      if (access === undefined) continue;
      const verdict = this.verdictOn(pending, access, isTogether);
      if (verdict === "barrier") {
        this.mark(block, index++, access);
        pending.clear();
      }
      if (verdict === "doubt") this.doubted.add(access);
      else this.doubted.delete(access);
      pending.set(access, pending.get(access) ?? 0);
    }
    return pending;
  }

  /**
   * A mark for what came before a loop or a span is best placed before it, where it runs once and all lanes meet it.
   * Returns whether it placed one.
   */
  private hoist(block: Block, at: number, pending: Pending): boolean {
    for (const blocks of this.partsAfter(at)) {
      const access = this.exposed(blocks).find((later) => this.verdictOn(pending, later, true) === "barrier");
      if (access === undefined) continue;
      this.mark(block, block.insts.length, access);
      return true;
    }
    return false;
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
      if (!this.isEventful[block.id]) continue;
      for (const inst of block.insts) {
        if (inst.op.effects === Effect.None) continue;
        if (isBarrier(inst)) return found;
        if (this.accesses.has(inst)) found.push(this.accesses.get(inst)!);
      }
    }
    return found;
  }

  private mark(block: Block, index: number, access: Access): void {
    const mark = this.fn.create(op.lockStep, VOID, [], null, (block.insts[index] ?? block.terminator!).offset);
    mark.block = block;
    block.insts.splice(index, 0, mark);
    this.isEventful[block.id] = 1;
    this.hasSharedMark ||= access.object === SHARED;
  }

  private verdictOn(pending: Pending, later: Access, isTogether: boolean): Verdict {
    let worst: Verdict = "free";
    for (const entry of pending) {
      const verdict = this.conflicts.between(entry[0], later, entry[1], isTogether);
      if (verdict === "barrier") return verdict;
      if (verdict === "doubt") worst = verdict;
    }
    return worst;
  }
}

/** `into` itself where `from` adds nothing to it. */
function union(into: Pending, from: Pending, added: number): Pending {
  if (from.size === 0 || (into === from && added === 0)) return into;
  if (into.size === 0 && added === 0) return from;
  let grown: Map<Access, number> | undefined;
  from.forEach((since, access) => {
    const before = into.get(access);
    const after = (before ?? 0) | since | added;
    if (after === before) return;
    grown ??= copyOf(into);
    grown.set(access, after);
  });
  return grown ?? into;
}

/** V8 copies a map through a list for each entry. */
function copyOf(pending: Pending): Map<Access, number> {
  const copy = new Map<Access, number>();
  pending.forEach((since, access) => void copy.set(access, since));
  return copy;
}

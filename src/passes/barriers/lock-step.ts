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
import { type Access, findAccesses, ofWrittenObjects, SHARED } from "./accesses.js";
import { Addresses } from "./addresses.js";
import { type Caution, Conflicts, Since, type Verdict } from "./conflicts.js";
import type { Doubts } from "./doubts.js";
import { FENCES } from "./fences.js";
import { Overlaps } from "./overlap.js";
import { BARRIERS, contains, isBarrier, type Workgroup } from "./workgroup.js";

/** Pairs are compared one by one. Past this many accesses to device memory, most shaders are not worth that. */
const MAX_DEVICE_ACCESSES = 128;

/** Returns what it took to be free of races without proof. The blocks must be in reverse postorder. */
export function markLockStep(fn: Func, workgroup: Workgroup, caution: Caution): Doubts {
  if (workgroup.threads === 1) return { accesses: [], acrossObjects: false };
  const addresses = new Addresses(workgroup);
  const all = findAccesses(fn, addresses);
  const mixesObjects = caution.expectsAliases || contains(fn, FENCES);
  const racing = ofWrittenObjects(all, mixesObjects);
  const onDevice = racing.filter(({ object }) => object !== SHARED);
  const skipsDevice =
    onDevice.length > MAX_DEVICE_ACCESSES && workgroup.waves > 1 && !mixesObjects && !caution.isThorough;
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
type Pending = Map<Access, number>;

class Marker {
  hasSharedMark = false;
  readonly doubted = new Set<Access>();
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
      if (FENCES.has(inst.op)) for (const [access, since] of pending) pending.set(access, since | Since.Fenced);
      const access = this.accesses.get(inst);
      if (access === undefined) continue;
      const verdict = this.verdictOn(pending, access, isTogether);
      if (verdict === "barrier") this.mark(block, index++, access, pending);
      if (verdict === "doubt") this.doubted.add(access);
      else this.doubted.delete(access);
      pending.set(access, pending.get(access) ?? 0);
    }
  }

  /** A mark for what came before a loop or a span is best placed before it, where it runs once and all lanes meet it. */
  private hoist(block: Block, at: number, pending: Pending): void {
    for (const blocks of this.partsAfter(at)) {
      const access = this.exposed(blocks).find((later) => this.verdictOn(pending, later, true) === "barrier");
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

  private verdictOn(pending: Pending, later: Access, isTogether: boolean): Verdict {
    let worst: Verdict = "free";
    for (const [earlier, since] of pending) {
      const verdict = this.conflicts.between(earlier, later, since, isTogether);
      if (verdict === "barrier") return verdict;
      if (verdict === "doubt") worst = verdict;
    }
    return worst;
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

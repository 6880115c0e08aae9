/**
 * Lowers the accesses to a workgroup's shared memory. Out of range it reads as zero and drops writes, which costs
 * nothing where the offset is shown to be in range. See docs/host.md.
 *
 *   sharedLoad<16>(localId.x × 16 + 5376)   →   lds1[localId.x + 16]
 */
import { ASSUMED, assume } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { wordsType } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { Coherence } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { declaredSharedBytes } from "../../simt/barriers/shared-size.js";
import { Scope } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import { bitField, type ResourceContext, withLiteral } from "../context.js";
import { perform, type Transfer } from "../memory/access.js";
import type { Element, Memory } from "../memory/memory.js";
import type { Bounds } from "../trace/bounds.js";
import { factorOf, type Range } from "../trace/ranges.js";
import { withoutConstant } from "../trace/tracer.js";
import { alignmentIn, findRegions, oneRegion, type Reach, type Region, reachOf, WIDEST } from "./regions.js";
import { type Home, inBuffer, onChip, type Position, roomFor } from "./storage.js";

/** What is taken where the code uses this memory and the state gives it no size. */
const DEFAULT_BYTES = 16384;

interface Plan {
  reach: Reach;
  region: Region;
  home: Home;
  /** Every store to the region fills a whole vector, so a load may take more of one than it needs and race with none. */
  loadsWhole: boolean;
}

export class SharedMemory {
  /** Some of it lies in a buffer. */
  readonly overflows: boolean;
  private readonly size: number;
  private readonly plans = new Map<Inst, Plan>();

  constructor(cx: ResourceContext, bounds: Bounds, accesses: readonly Inst[]) {
    const { module, host, assumptions } = cx;
    const { features, sharedBytes } = host.profile;
    this.size =
      module.sharedBytes ||
      assume(assumptions, ASSUMED.sharedBytes, DEFAULT_BYTES, "the code uses this memory, and nothing gives its size");
    let room = sharedBytes - declaredSharedBytes(module);
    let regions = findRegions(
      accesses.map((inst) => reachOf(cx, bounds, inst)),
      this.size,
      features,
    );
    if (roomFor(regions) > room && this.size <= room) regions = [oneRegion(regions, this.size, features)];

    // The regions with most accesses for their size stay on the chip.
    const [kept, moved]: [Region[], Region[]] = [[], []];
    for (const region of regions.toSorted((x, y) => y.reaches.length / y.bytes - x.reaches.length / x.bytes)) {
      const fits = !cx.statesSharedBytes || roomFor([region]) <= room;
      (fits ? kept : moved).push(region);
      if (fits) room -= roomFor([region]);
    }
    kept.sort((x, y) => x.start - y.start);
    this.overflows = moved.length > 0;
    const homes = [...onChip(cx, kept), ...inBuffer(cx, moved)];
    for (const [index, region] of [...kept, ...moved].entries()) {
      const fills = (reach: Reach): boolean => reach.bytes === WIDEST && alignmentIn(region.start, reach) === WIDEST;
      const loadsWhole =
        region.element === WIDEST && region.reaches.every((reach) => reach.kind === "load" || fills(reach));
      for (const reach of region.reaches)
        this.plans.set(reach.inst, { reach, region, home: homes[index]!, loadsWhole });
    }
  }

  /** `inst` is the guest's operation. */
  access(b: Builder, inst: Inst, access: Transfer, guestOffset: Inst): Inst[] {
    const plan = this.plans.get(inst);
    if (!plan)
      return access.kind === "atomic"
        ? [b.fn.zero(inst.type)]
        : times(access.kind === "load" ? Math.ceil(access.bytes / 4) : 0, () => b.u32(0));
    const { reach, region, home, loadsWhole } = plan;
    const alignment = alignmentIn(region.start, reach);
    const last = Math.min(this.size, region.start + region.bytes) - reach.bytes;
    const isWithin = ([least, most]: Range): boolean => least >= region.start && most <= last;
    let offset = reach.dropsLowBits ? withLiteral(b, op.bitAnd, guestOffset, -reach.stride) : guestOffset;
    const inRange = isWithin(reach.offsets) ? b.bool(true) : withLiteral(b, op.ule, offset, last);
    offset = withLiteral(b, op.iadd, offset, -region.start);

    // A load needs no branch if it stays in its region. One that may leave it is held back, and its result dropped.
    const clamps = access.kind === "load" && inRange !== b.bool(true);
    if (clamps) offset = withLiteral(b, op.umin, offset, last - region.start);
    const positionOf = positions(b, offset, reach, region.start, clamps);
    const memory: Memory = {
      unit: home.unit,
      scope: home.isBuffer ? Scope.Device : Scope.Workgroup,
      forgiving: clamps || isWithin(reach.unpredicated),
      allows: home.allows,
      pointer: (_, part, type) => home.pointer(b, positionOf(part), type),
    };
    const isWidened = loadsWhole && reach.bytes === 12 && alignment === WIDEST && home.allows(wordsType(4) as Element);
    const transfer: Transfer = {
      ...access,
      bytes: isWidened ? WIDEST : access.bytes,
      coherent: home.isBuffer ? Coherence.workgroup : undefined,
    };
    return perform(b, transfer, { memory, offset, alignment }, inRange).slice(0, Math.ceil(access.bytes / 4));
  }
}

/**
 * For the parts of an access that starts at `first`. Dividing each term, and not their sum, leaves the constant outermost,
 * where a driver makes it the instruction's own offset.
 */
function positions(
  b: Builder,
  first: Inst,
  { sum, stride, isExact }: Reach,
  start: number,
  isClamped: boolean,
): (part: Inst) => Position {
  const [root, added] = withoutConstant(first);
  const divided = (word: Inst, times: number, bytes: number): Inst => {
    const taken = Math.min(factorOf(times), bytes);
    const rest = withLiteral(b, op.lshr, word, Math.log2(bytes / taken));
    const scale = times / taken;
    return scale === factorOf(scale)
      ? withLiteral(b, op.shl, rest, Math.log2(scale))
      : withLiteral(b, op.imul, rest, scale);
  };
  return (part) => {
    const [rest, further] = withoutConstant(part);
    const constant = sum.constant - start + further - added;
    const isKnown = (bytes: number): boolean => rest === root && stride >= bytes;
    return {
      index(bytes) {
        if (!isExact || isClamped || !isKnown(bytes)) return withLiteral(b, op.lshr, part, Math.log2(bytes));
        const terms = sum.terms.map(([word, times]) => divided(word, times, bytes));
        return [...terms, b.u32(Math.floor(constant / bytes))].reduce((all, term) => b.op(op.iadd, all, term));
      },
      word: (bytes) => bitField(b, isKnown(bytes) ? b.u32(constant) : part, 2, Math.log2(bytes / 4)),
    };
  };
}

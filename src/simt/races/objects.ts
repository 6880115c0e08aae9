/**
 * The buffers, images and allocations that a shader reaches. Two of them are taken to lie apart unless the state shows
 * otherwise, and the reflection then lists the pair, so that `stale` watches it.
 */
import type { CommonState } from "../../guests/state.js";
import { type Extent, lieApart } from "../../host/extents.js";
import type { HostOptions } from "../../host/options.js";
import type { Needs, ResourceLayout } from "../../host/reflection.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { isPointer } from "../../resources/memory/pointer-buffer.js";
import type { RecordReach, ResourceRules } from "../../resources/rules.js";
import { splitAddress, termsOf } from "../../resources/trace/addresses.js";
import { OriginTable, type Pointer } from "../../resources/trace/origin-table.js";
import { Tracer } from "../../resources/trace/tracer.js";
import { BUDGETS } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";

export interface MemoryObject {
  readonly id: number;
  /** A flat address leads to shared memory or to a buffer. */
  readonly kind: "shared" | "buffer" | "flat" | "image" | "constant";
  /** The origins of its descriptor or pointer. Without them it may be any object of its kind. */
  readonly words?: readonly number[];
  /** What its accesses ask of one record, for a buffer that has records. */
  readonly reach?: RecordReach;
}

export const SHARED: MemoryObject = { id: -1, kind: "shared" };
/** What the code promises not to change. */
export const CONSTANT: MemoryObject = { id: -2, kind: "constant" };
export const ANY_FLAT: MemoryObject = { id: -3, kind: "flat" };
const ANY: Record<"buffer" | "image", MemoryObject> = {
  buffer: { id: -4, kind: "buffer" },
  image: { id: -5, kind: "image" },
};

const GDS_BYTES = 0x1_0000;

export class MemoryObjects {
  private readonly byWords = new Map<string, MemoryObject>();
  private readonly watched = new Map<string, [MemoryObject, MemoryObject]>();
  /** The resources pass goes on with this table. */
  readonly origins: OriginTable;
  readonly tracer: Tracer;
  private boundsGroups = false;

  constructor(
    private readonly state: CommonState,
    code: Uint8Array,
    readonly rules: ResourceRules,
    private readonly host: Pick<HostOptions, "bufferPlacement" | "maxGroups">,
  ) {
    this.origins = new OriginTable(state, code, rules.kernel);
    this.tracer = new Tracer(this.origins);
  }

  /** The greatest id of a workgroup, which the reflection then states. */
  lastGroup(): number {
    this.boundsGroups = true;
    return this.host.maxGroups - 1;
  }

  ofDescriptor(kind: "buffer" | "image", { args }: Inst): MemoryObject {
    return this.named(kind, this.tracer.all(kind === "image" ? args.slice(0, 1) : args));
  }

  /** A pointer is followed back through the loops that advance it. */
  ofAddress(address: Inst): MemoryObject {
    return this.named("buffer", splitAddress(this.tracer, address, startingTerms)?.pointer);
  }

  mayOverlap(first: MemoryObject, second: MemoryObject): boolean {
    if (first === second) return true;
    if (first.kind !== second.kind)
      return (
        [first, second].includes(ANY_FLAT) && [first, second].some(({ kind }) => kind === "shared" || kind === "buffer")
      );
    if (!first.words || !second.words || first.words[0] === second.words[0]) return true;
    if (this.host.bufferPlacement === "any" && first.kind === "buffer") return true;
    if (!lieApart([this.extentOf(first), this.extentOf(second)], (row) => this.origins.known(row), this.state))
      return true;
    this.watched.set([first.id, second.id].sort().join(), [first, second]);
    return false;
  }

  /** Adds the pairs that were taken to lie apart, but for those of plain bindings, which `stale` compares anyway. */
  watch(layout: ResourceLayout, needs: Pick<Needs, "maxGroups">): void {
    if (this.boundsGroups) needs.maxGroups = this.host.maxGroups;
    const { origins } = this;
    const isCompared = ({ kind, words }: MemoryObject): boolean =>
      kind === "buffer" &&
      [...layout.ssbos, ...layout.ubos].some(
        ({ aliased, source }) =>
          !aliased &&
          source.kind === "memory" &&
          source.size !== undefined &&
          origins.isExportedAs(words![0]!, source.address[0]),
      );
    const exported = (object: MemoryObject): Extent => {
      const { address, ...sizes } = this.extentOf(object);
      const given = Object.entries(sizes).flatMap(([name, row]) =>
        row === undefined ? [] : [[name, origins.export(row)]],
      );
      return { address: origins.exportPointer(address), ...Object.fromEntries(given) };
    };
    const pairs = [...this.watched.values()].filter((pair) => !pair.every(isCompared));
    if (pairs.length > 0) layout.apart = pairs.map(([first, second]) => [exported(first), exported(second)]);
  }

  private named(kind: "buffer" | "image", words: readonly number[] | undefined): MemoryObject {
    if (words === undefined) return ANY[kind];
    return getOrMake(this.byWords, words.join(), () => ({
      id: this.byWords.size,
      kind,
      words,
      reach: { bytes: 0, isIndexed: false },
    }));
  }

  /** Images at different addresses are different images of the host's, so the first byte stands for all. */
  private extentOf({ kind, words, reach }: MemoryObject): Extent {
    const { origins, rules } = this;
    const [low, high, limit] = words as [number, number, number?];
    if (kind === "image") {
      const place = rules.images?.place?.(origins, this.state, low) ?? low;
      return { address: [place, origins.constant(0)], size: origins.constant(1) };
    }
    const address: Pointer = [low, high];
    if (!isPointer(words!)) return { address, size: rules.bufferLayout!.size(origins, words!, reach!) };
    const row = origins.row(low);
    if (row.op === "host" && row.word === "gdsAddress.low") return { address, size: origins.constant(GDS_BYTES) };
    const hint =
      row.op === "bank" ? origins.add({ ...row, offset: row.offset + rules.banks!.sizeAfterAddress }) : undefined;
    return { address, size: limit, sizeHint: limit === undefined ? hint : undefined };
  }
}

/** The terms of one half of an address, with the start of each value that a loop only adds to. */
function startingTerms(value: Inst, half: 0 | 1 = 0, depth = 0): Inst[] {
  return termsOf(value, half).flatMap((term) => {
    if (term.op !== op.phi || depth >= BUDGETS.raceObjectDepth) return [term];
    const starts = term.args.filter((arg) => !termsOf(arg, half).includes(term));
    return starts.length === 1 ? startingTerms(starts[0]!, half, depth + 1) : [term];
  });
}

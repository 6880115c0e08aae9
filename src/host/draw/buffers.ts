/** The rows of a draw program that find buffers, and check that those which the shader takes to be apart are. */
import { ADDRESS_SPACE } from "../../guests/state.js";
import { type DescriptorRules, wrongKind } from "../descriptors.js";
import type { Extent } from "../extents.js";
import type { BufferResource, MemorySource, ResourceLayout } from "../reflection.js";
import { buildResidentIndex } from "../residents.js";
import type { Arrays } from "./arrays.js";
import type { Assembler } from "./assembler.js";
import type { OriginRows } from "./origin-rows.js";
import type { Placed } from "./placed.js";
import { Op } from "./program.js";
import { RANGE } from "./records.js";
import type { Register, Value } from "./value.js";

export type PlacedBuffer = Placed<BufferResource, "storage-buffer" | "uniform-buffer" | "vertex-buffer">;

export class Buffers {
  private readonly ranges = new Map<BufferResource, [start: Value, end: Value]>();

  constructor(
    private readonly asm: Assembler,
    private readonly origins: OriginRows,
    private readonly arrays: Arrays,
    private readonly rules: DescriptorRules | undefined,
  ) {}

  place(resource: BufferResource, type: PlacedBuffer["type"]): PlacedBuffer {
    const { asm, origins, arrays } = this;
    const { source } = resource;
    const placed: PlacedBuffer = { resource, type, at: asm.reserve(RANGE.words), count: 1 };
    if (source.kind === "memory") this.findRange(resource, source, placed.at);
    else if (source.kind === "parameters") {
      placed.bytesAt = asm.reserve(source.words.length);
      asm.put(placed.bytesAt, origins.all(source.words), origins.lack(source.words));
      asm.putWide(placed.at + RANGE.size, 4 * source.words.length);
    } else if (source.kind === "resident-index") {
      const { count, limit } = arrays.residents(source.of);
      const wordsOf = (index: Value): Value[] => arrays.resident(source.of, index, source.wordCount);
      const { at, words } = buildResidentIndex(asm, count, limit, source.wordCount, wordsOf);
      placed.bytesAt = at;
      asm.putWide(placed.at + RANGE.size, words.mul(4));
    }
    return placed;
  }

  /** As `lieApart` judges the pairs. */
  checkOverlaps(pairs: ResourceLayout["apart"] = []): void {
    const { asm, origins } = this;
    const rangeOf = ({ address, size, sizeHint }: Extent): [start: Value, end: Value] => {
      const pointer = asm.hold(origins.address(address));
      const [start, end] = asm.read(Op.allocation, 2, pointer) as [Register, Register];
      const origin = size ?? sizeHint;
      if (origin === undefined) return [start, end];
      const bytes = origins.at(origin);
      const isSized = (size === undefined ? bytes.times(0).plus(end.is(ADDRESS_SPACE)) : bytes.times(0).plus(1)).orElse(
        0,
      );
      return [isSized.choose(pointer, start), isSized.choose(pointer.plus(bytes), end)];
    };
    for (const [one, other] of pairs) {
      const text = `${origins.chain(one.address[0])} and ${origins.chain(other.address[0])} may lead to the same memory`;
      asm.apart(rangeOf(one), rangeOf(other), { kind: "stale", text, explain: () => text });
    }
    for (const [written, one] of this.ranges) {
      if (written.readonly) continue;
      for (const [other, range] of this.ranges) {
        if (other === written || other.aliased) continue;
        const explain = (): string => `${other.name} overlaps ${written.name}, which is written`;
        asm.apart(one, range, { kind: "stale", text: "a buffer overlaps one that is written", explain });
      }
    }
  }

  private findRange(resource: BufferResource, source: MemorySource, at: number): void {
    const { asm, origins } = this;
    const { descriptor = [], roundDownTo } = source;
    const sized = source.size === undefined ? [] : [source.size];
    origins.need([...descriptor, ...source.address, ...sized]);
    if (source.descriptor) {
      const { word, mask, value } = this.rules!.bufferMark;
      asm.expect(origins.at(descriptor[word]!), mask, value, {
        kind: "fault",
        text: `the descriptor of ${resource.name} describes no buffer`,
        explain: () => wrongKind(origins.chain(descriptor[0]!), "a buffer", "an image"),
      });
    }
    const address = origins.address(source.address);
    const start = address.roundDown(roundDownTo);
    // The shader reads whole words.
    const padding = roundDownTo === 1 ? 3 : address.sub(start).add(3);
    const [size, hint] = [source.size, source.sizeHint].map((origin) => {
      const bytes = origin === undefined ? undefined : origins.at(origin);
      const bound = bytes?.plus(padding).roundDown(4);
      return roundDownTo === 1 ? bound : bytes?.choose(bound!, 0);
    });
    asm.putWide(at + RANGE.address, start);
    if (size) asm.putWide(at + RANGE.size, size);
    if (hint) asm.putWide(at + RANGE.sizeHint, hint);
    // A range of unknown size is taken to be apart from ranges that start elsewhere.
    this.ranges.set(resource, [start, start.plus(size ?? hint?.orElse(1) ?? 1)]);
  }
}

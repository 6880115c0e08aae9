/** The loops of a draw program. Each reads the slots of one array, once for all the bindings and checks that show it. */
import { hex } from "../../support/bytes.js";
import { badInput, badUsage } from "../../support/errors.js";
import type { DescriptorRules } from "../descriptors.js";
import type { DescriptorSource, ResourceLayout, SpecializedTable, TableSource } from "../reflection.js";
import type { Assembler } from "./assembler.js";
import { isFor } from "./elements.js";
import { type OriginRows, outsideMemory } from "./origin-rows.js";
import { Op } from "./program.js";
import { type Register, row, type Value } from "./value.js";

export type Kind = "images" | "samplers";

/** All of `words` are missing where the slot is empty. A pool's slots have none. */
type Visitor = (index: Value, words: Value[]) => void;

/** Stands for any number of resident descriptors, where no array holds them. */
const UNBOUND_RESIDENTS = 1 << 16;

export class Arrays {
  private readonly loops = new Map<
    string,
    { source: DescriptorSource; length: number; kind: Kind; visitors: Visitor[] }
  >();

  constructor(
    private readonly asm: Assembler,
    private readonly origins: OriginRows,
    private readonly layout: ResourceLayout,
  ) {}

  /** Gives a function that writes the loop, unless that has been done. Call it once all visitors are known. */
  visit(source: DescriptorSource, length: number, kind: Kind, visitor: Visitor): () => void {
    const key = JSON.stringify([source, length, kind]);
    if (!this.loops.has(key)) this.loops.set(key, { source, length, kind, visitors: [] });
    this.loops.get(key)!.visitors.push(visitor);
    return () => {
      const visitors = this.loops.get(key)?.visitors;
      this.loops.delete(key);
      if (visitors) this.loop(source, length, kind, visitors);
    };
  }

  /** Likewise: the function that it gives writes the checks of what the output takes for all slots. */
  watch({ source, count, shape, open, fields }: SpecializedTable, rules: DescriptorRules): () => void {
    const { asm, origins } = this;
    const kind = shape ? "images" : "samplers";
    const name = source.kind === "table" ? `the table at ${origins.chain(source.address[0])}` : `the resident ${kind}`;
    // One more than the first bits that break each field, or 0.
    const found = fields.map(() => asm.variable(0));
    const loop = this.visit(source, count, kind, (_, words) => {
      asm.when(isFor(rules, shape ?? "sampler", words), () => {
        for (const [index, { word, mask, values, among }] of fields.entries()) {
          const bits = row(Op.and, words[word] ?? 0, mask >>> 0);
          const isListed = values.reduce((any: Value | number, value) => bits.is(value).or(any), 0);
          const first = found[index]!;
          asm.assign(first, first.choose(first, row(Op.equal, isListed, among).choose(0, bits.plus(1))));
        }
      });
    });
    return () => {
      loop();
      for (const [index, { field }] of fields.entries()) {
        asm.forbid(found[index]!.above(0), {
          kind: "misfit",
          text: `the ${field} of a slot of ${name} is one that the shader is not built for`,
          explain: (peek) =>
            `the ${field} of a slot of ${name} is ${hex(peek(found[index]!)! - 1)}, which the shader is not built for`,
        });
      }
      if (!open || source.kind !== "table") return;
      const goesOn = asm.variable(0);
      const start = asm.hold(origins.address(source.address, source.offset + count * source.stride));
      asm.each(count, count, (index) => {
        asm.assign(
          goesOn,
          rules
            .isImage(this.slotOf(source, start, index))
            .orElse(0)
            .or(goesOn),
        );
      });
      const text = `${name} has more than ${count} slots`;
      asm.forbid(goesOn, { kind: "misfit", text, explain: () => text });
    };
  }

  /** How many descriptors the host has made resident, which is checked to be below `limit`. */
  residents(kind: Kind): { count: Register; limit: number } {
    const { asm, layout } = this;
    const bindings = kind === "images" ? [...layout.separate_images, ...layout.images] : layout.separate_samplers;
    const lengths = bindings.flatMap(({ source, array }) => (source.kind === "resident" ? array! : []));
    const limit = lengths.length > 0 ? Math.min(...lengths) : UNBOUND_RESIDENTS;
    const count = asm.hold(row(Op.residentCount, 0, kind === "samplers"));
    const text = `the shader computes the descriptors of its ${kind} at run time`;
    const advice = `List those that it may use in \`resident.${kind}\`.`;
    asm.need([count], { kind: "fault", text, explain: () => badInput(text, { advice }) });
    const excess = `there are more resident ${kind} than \`bindlessCount\` allows`;
    asm.expect(count.below(limit), 1, 1, { kind: "fault", text: excess, explain: () => badUsage(excess) });
    return { count, limit };
  }

  resident(kind: Kind, index: Value, wordCount: number): Value[] {
    return this.asm.read(Op.resident, wordCount, index, kind === "samplers");
  }

  private loop(source: DescriptorSource, length: number, kind: Kind, visitors: readonly Visitor[]): void {
    const { asm, origins } = this;
    const each = (wordsAt: (index: Value) => Value[]): void =>
      asm.each(length, length, (index) => {
        const words = wordsAt(index);
        for (const visitor of visitors) visitor(index, words);
      });
    if (source.kind === "resident") {
      this.residents(kind);
      // Element 0 is the null descriptor: no list reaches the index that it wraps to.
      each((index) => this.resident(kind, index.sub(1), source.wordCount));
    } else if (source.kind === "bank-table") {
      each((index) => [asm.hold(row(Op.bank, index.mul(source.stride).add(source.offset >>> 0), source.bank))]);
    } else if (source.kind === "table") {
      origins.need(source.address);
      const start = asm.hold(origins.address(source.address, source.offset));
      const isMapped = asm.variable(0);
      each((index) => {
        const words = this.slotOf(source, start, index);
        asm.assign(isMapped, words[0]!.or(1).orElse(isMapped));
        return words;
      });
      const what = `the table at ${origins.chain(source.address[0])}`;
      asm.expect(isMapped, 1, 1, {
        kind: "fault",
        text: `${what} lies outside guest memory`,
        explain: (peek) => outsideMemory(what, peek(start)!),
      });
    } else each(() => []);
  }

  private slotOf({ stride, wordCount, patches = [] }: TableSource, start: Value, index: Value): Value[] {
    const words: Value[] = this.asm.read(Op.loadAll, wordCount, index.times(stride).plus(start));
    for (const { word, keep, set } of patches) words[word] = this.asm.hold(words[word]!.and(keep >>> 0).or(set >>> 0));
    return words;
  }
}

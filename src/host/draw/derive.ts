/** From a reflection, a stored one too, to its draw program. The rows are in the order in which faults are reported. */
import { hex } from "../../support/bytes.js";
import type { DecodingRules, DescriptorRules, HeaderRules } from "../descriptors.js";
import {
  CodeField,
  type ImageResource,
  type ResourceLayout,
  type SamplerResource,
  type Specialization,
} from "../reflection.js";
import { Arrays, type Kind } from "./arrays.js";
import { Assembler } from "./assembler.js";
import { Buffers, type PlacedBuffer } from "./buffers.js";
import { headerRoutine, imageRoutine, samplerRoutine } from "./elements.js";
import { OriginRows } from "./origin-rows.js";
import type { Placed } from "./placed.js";
import { HOST_VALUES, type Note, Op, type Peek, type Routine } from "./program.js";
import { ELEMENT, ELEMENT_WORDS } from "./records.js";
import { type Operand, row, type Value } from "./value.js";

export interface DrawProgram {
  main: Routine;
  buffers: PlacedBuffer[];
  images: Placed<ImageResource, "sampled-image" | "storage-image">[];
  samplers: Placed<SamplerResource, "sampler">[];
  /** Where their words lie in the output. */
  pushConstants: number;
}

/** With neither, an element is only its handle. */
export interface GuestRules {
  descriptors?: DescriptorRules | undefined;
  headers?: HeaderRules | undefined;
}

const CODE_FIELDS: ReadonlySet<string> = new Set(Object.values(CodeField));

export function deriveProgram(layout: ResourceLayout, { descriptors, headers }: GuestRules): DrawProgram {
  const asm = new Assembler();
  const origins = new OriginRows(asm, layout.origins);
  const arrays = new Arrays(asm, origins, layout);
  const ranges = new Buffers(asm, origins, arrays, descriptors);
  const elements = new Elements(asm, origins, arrays, headers);

  // Other code has other descriptors, so the chains of this shader may lead nowhere.
  for (const word of layout.specialized) if (CODE_FIELDS.has(word.field)) checkWord(asm, origins, word);
  const buffers = [
    ...layout.ssbos.map((resource) => ranges.place(resource, "storage-buffer")),
    ...layout.ubos.map((resource) => ranges.place(resource, "uniform-buffer")),
    ...(layout.vertexBuffers ?? []).map((resource) => ranges.place(resource, "vertex-buffer")),
  ];
  const image = (resource: ImageResource, type: "sampled-image" | "storage-image") =>
    elements.place(resource, type, (count) =>
      descriptors
        ? imageRoutine(descriptors, count, resource, type === "storage-image", layout)
        : headers && headerRoutine(headers, count, resource),
    );
  const images = [
    ...layout.separate_images.map((resource) => image(resource, "sampled-image")),
    ...layout.images.map((resource) => image(resource, "storage-image")),
  ];
  const rules: DecodingRules | undefined = descriptors ?? headers;
  const samplers = layout.separate_samplers.map((resource) =>
    elements.place(resource, "sampler", (count) => rules && samplerRoutine(rules, count, resource)),
  );
  const tableChecks = (layout.specializedTables ?? []).map((table) => arrays.watch(table, descriptors!));
  elements.write();

  const pushed = layout.push_constants.map(({ origin }) => origin);
  const pushConstants = asm.reserve(pushed.length);
  asm.put(pushConstants, origins.all(pushed), origins.lack(pushed));

  const watched = layout.specialized.filter(({ field }) => !CODE_FIELDS.has(field));
  origins.need(watched.map(({ origin }) => origin));
  for (const word of watched) checkWord(asm, origins, word);
  ranges.checkOverlaps(layout.apart);
  for (const check of tableChecks) check();
  return { main: asm.finish(), buffers, images, samplers, pushConstants };
}

/** Code that is no longer there has changed. A draw may leave out where the file lies, and what the state left out of a table. */
function checkWord(asm: Assembler, origins: OriginRows, { field, origin, mask, value }: Specialization): void {
  const word = origins.at(origin);
  const isOptional = field === CodeField.address || field === CodeField.tail;
  asm.expect(isOptional ? word.orElse(value) : word, mask >>> 0, value, {
    kind: CODE_FIELDS.has(field) ? "other-code" : "stale",
    text: `the ${field} has changed`,
    explain(peek: Peek) {
      const found = peek(word);
      const shown = found === undefined ? "missing" : hex((found & mask) >>> 0);
      return `the ${field} of ${origins.chain(origin)} is ${shown}, not ${hex(value)}`;
    },
  });
}

/** The images and samplers. Their rows wait for `write`, since bindings and checks share the loop over an array. */
class Elements {
  private readonly writers: (() => void)[] = [];

  constructor(
    private readonly asm: Assembler,
    private readonly origins: OriginRows,
    private readonly arrays: Arrays,
    private readonly headers: HeaderRules | undefined,
  ) {}

  place<Resource extends ImageResource | SamplerResource, Type extends string>(
    resource: Resource,
    type: Type,
    routineFor: (wordCount: number) => Routine | undefined,
  ): Placed<Resource, Type> {
    const { asm, origins, headers } = this;
    const { name, source, array } = resource;
    const kind = type === "sampler" ? "samplers" : "images";
    const count = source.kind === "pool" && !headers ? 0 : (array?.[0] ?? 1);
    const at = asm.reserve(count * ELEMENT_WORDS);
    const chain = (): string => (source.kind === "words" ? origins.chain(source.words[0]!) : "a slot of a table");
    const subject: Note = { kind: "subject", text: `the descriptor does not suit ${name}`, subject: { name, chain } };

    /** `head` is the element's handle and count. */
    const fill = (place: (word: number) => Operand, head: Operand[], words: Value[], ifMissing?: Note): void => {
      asm.put(place(ELEMENT.handle), [...head, ...words], ifMissing);
      const routine = routineFor(words.length);
      if (routine) asm.call(routine, words, place(ELEMENT.decoded), subject);
    };
    const fillSlot = (place: (word: number) => Operand, handle: Operand, words: Value[]): void =>
      fill(place, [handle, words[0]!.and(0).add(words.length)], words);

    if (source.kind === "words") {
      this.writers.push(() => {
        const words = origins.all(source.words);
        const place = (word: number): number => at + word;
        if (!headers) return fill(place, [0, words.length], words, origins.lack(source.words));
        origins.need(source.words);
        fillSlot(place, words[0]!, this.header(kind, headers.slotOf(words[0]!, kind)));
      });
    } else if (count > 0) {
      const loop = this.arrays.visit(source, count, kind, (index, words) => {
        const start = index.mul(ELEMENT_WORDS);
        const place = (word: number): Value => start.add(at + word);
        const [handle] = words;
        if (!headers) fillSlot(place, 0, words);
        else fillSlot(place, handle ?? 0, this.header(kind, handle ? headers.slotOf(handle, kind) : index));
      });
      this.writers.push(loop);
    }
    return { resource, type, at, count };
  }

  write(): void {
    for (const writer of this.writers) writer();
  }

  private header(kind: Kind, slot: Value): Value[] {
    const { wordCount } = this.headers!;
    const pool = HOST_VALUES.indexOf(kind === "images" ? "texturePool" : "samplerPool");
    const start = row(Op.address, row(Op.host, pool, 0), row(Op.host, pool, 1), 0);
    return this.asm.read(Op.loadAll, wordCount, slot.times(4 * wordCount).plus(start));
  }
}

/** Evaluates a reflection against the guest's state, which a host does for each draw or dispatch. */

import { guestNamed } from "../guests/index.js";
import { hex } from "../support/bytes.js";
import { badInput, badUsage } from "../support/errors.js";
import { times } from "../support/lists.js";
import type { DecodedImage, DecodedSampler, DescriptorReader } from "./descriptors.js";
import { wrongKind } from "./descriptors.js";
import { asBound, misfit } from "./image-fit.js";
import {
  type DrawInputs,
  describeOrigin,
  evaluateOrigins,
  guestAddress,
  originOperands,
  rangesOverlap,
} from "./origins.js";
import {
  type BufferResource,
  CodeField,
  type DescriptorSource,
  type ImageResource,
  type ResourceLayout,
  type SamplerResource,
  type Specialization,
  type SpecializedTable,
} from "./reflection.js";
import { residentIndex } from "./residents.js";
import { goesOn, reachable, readSlot } from "./slots.js";

export type BufferContents =
  /** Guest memory. Without a size, up to the end of the allocation; with size 0, a null descriptor. */
  | { kind: "memory"; address: number; size: number | undefined; sizeHint?: number }
  | { kind: "bank"; bank: number; optional?: boolean }
  | { kind: "bytes"; bytes: Uint8Array }
  | { kind: "arena" };

export interface ResolvedBuffer {
  resource: BufferResource;
  type: "storage-buffer" | "uniform-buffer";
  contents: BufferContents;
}

/** One element of a binding. */
export interface ResolvedDescriptor<Decoded> {
  /** The guest's descriptor, or a handle alone. Empty where a table's slot is not mapped. */
  words: number[];
  /** What the descriptor says. Absent for a handle, for a null descriptor, and where a table's slot holds something else. */
  decoded?: Decoded;
}

export interface ResolvedImage {
  resource: ImageResource;
  type: "sampled-image" | "storage-image";
  /** Empty for a pool, which the host keeps filled. */
  elements: ResolvedDescriptor<DecodedImage>[];
}

export interface ResolvedSampler {
  resource: SamplerResource;
  elements: ResolvedDescriptor<DecodedSampler>[];
}

export interface ResolvedBindings {
  buffers: ResolvedBuffer[];
  images: ResolvedImage[];
  samplers: ResolvedSampler[];
  /** The bytes to push, and where they start. */
  pushConstants: { offset: number; bytes: Uint8Array };
  /** Why the shader does not fit this draw. Unless it is empty, compile again with the draw's state. */
  stale: string[];
}

const CODE_FIELDS: ReadonlySet<string> = new Set(Object.values(CodeField));

/** Throws where a chain leaves the given memory, or leads to a descriptor of the wrong kind. */
export function resolveBindings(layout: ResourceLayout & { isa: string }, inputs: DrawInputs): ResolvedBindings {
  const values = new OriginValues(layout, inputs, guestNamed(layout.isa)?.descriptors);
  // Other code has other descriptors, so the chains of this shader may lead nowhere.
  const other = layout.specialized.find((word) => CODE_FIELDS.has(word.field) && differs(word, values));
  if (other) {
    const pushConstants = { offset: 0, bytes: new Uint8Array() };
    return { buffers: [], images: [], samplers: [], pushConstants, stale: [whyStale(other, values)] };
  }
  const buffers = [
    ...layout.ssbos.map((resource) => resolveBuffer(resource, "storage-buffer", values)),
    ...layout.ubos.map((resource) => resolveBuffer(resource, "uniform-buffer", values)),
  ];
  const images = [
    ...layout.separate_images.map((resource) => resolveImage(resource, "sampled-image", values)),
    ...layout.images.map((resource) => resolveImage(resource, "storage-image", values)),
  ];
  return {
    buffers,
    images,
    samplers: layout.separate_samplers.map((resource) => resolveSampler(resource, values)),
    pushConstants: {
      offset: layout.push_constants[0]?.offset ?? 0,
      bytes: values.bytes(layout.push_constants.map(({ origin }) => origin)),
    },
    stale: [
      ...brokenSpecializations(layout, values),
      ...forbiddenOverlaps(buffers),
      ...values.misfits,
      ...(layout.specializedTables ?? []).flatMap((table) => brokenTable(table, values)),
    ],
  };
}

class OriginValues {
  readonly misfits: string[] = [];
  private readonly values: (number | undefined)[];
  private readonly arrays = new Map<string, number[][]>();

  constructor(
    readonly layout: ResourceLayout,
    readonly inputs: DrawInputs,
    readonly descriptors: DescriptorReader | undefined,
  ) {
    this.values = evaluateOrigins(layout.origins, inputs);
  }

  word(origin: number): number {
    const value = this.values[origin];
    if (value === undefined) throw this.missing(origin);
    return value;
  }

  wordIfGiven(origin: number): number | undefined {
    return this.values[origin];
  }

  address([low, high]: readonly [number, number]): number {
    return guestAddress(this.word(low), this.word(high));
  }

  bytes(origins: readonly number[]): Uint8Array {
    return new Uint8Array(Uint32Array.from(origins, (origin) => this.word(origin)).buffer);
  }

  /** The words of each element of a binding. An array is read once, however many bindings show it. */
  slots(source: DescriptorSource, length: number | undefined, kind: "images" | "samplers"): number[][] {
    if (length === undefined) return descriptorWords(source, 1, kind, this);
    const key = JSON.stringify([source, length, kind]);
    if (!this.arrays.has(key)) this.arrays.set(key, descriptorWords(source, length, kind, this));
    return this.arrays.get(key)!;
  }

  resident(kind: "images" | "samplers"): readonly (readonly number[])[] {
    const descriptors = this.inputs.resident?.[kind];
    if (descriptors) return descriptors;
    throw badInput(`the shader computes the descriptors of its ${kind} at run time`, {
      advice: `List those that it may use in \`resident.${kind}\`.`,
    });
  }

  chain(origin: number): string {
    return describeOrigin(this.layout.origins, origin);
  }

  /** Blames the first link of the chain that has no value. */
  private missing(wanted: number): Error {
    let link = wanted;
    for (let next: number | undefined = link; next !== undefined; ) {
      link = next;
      next = originOperands(this.layout.origins[link]!).find((operand) => this.values[operand] === undefined);
    }
    const origin = this.layout.origins[link]!;
    const needed = link === wanted ? this.chain(link) : `${this.chain(link)}, on the way to ${this.chain(wanted)},`;
    if (origin.op === "load") {
      const address = guestAddress(this.word(origin.low), this.word(origin.high), origin.offset);
      return outsideMemory(needed, address);
    }
    const field =
      origin.op === "host" ? origin.word.split(".")[0] : origin.op === "bank" ? "constantBuffers" : "userData";
    return badInput(`${needed} is needed but was not given`, { advice: `Supply it in \`${field}\`.` });
  }
}

function resolveBuffer(resource: BufferResource, type: ResolvedBuffer["type"], values: OriginValues): ResolvedBuffer {
  const { source } = resource;
  if (source.kind === "parameters") {
    return { resource, type, contents: { kind: "bytes", bytes: values.bytes(source.words) } };
  }
  if (source.kind === "resident-index") {
    const bytes = residentIndex(values.resident(source.of), source.wordCount);
    return { resource, type, contents: { kind: "bytes", bytes } };
  }
  if (source.kind !== "memory") return { resource, type, contents: source };
  const descriptor = source.descriptor?.map((origin) => values.word(origin));
  if (descriptor && !values.descriptors!.isBuffer(descriptor)) {
    throw wrongKind(values.chain(source.descriptor![0]!), "a buffer", "an image");
  }
  const address = values.address(source.address);
  const slack = address % source.roundDownTo;
  const size = source.size === undefined ? undefined : values.word(source.size);
  const sizeHint = source.sizeHint === undefined ? undefined : values.wordIfGiven(source.sizeHint);
  // The shader reads whole words.
  const bound = (bytes: number | undefined) => bytes && Math.ceil((bytes + slack) / 4) * 4;
  const contents = { kind: "memory", address: address - slack, size: bound(size), sizeHint: bound(sizeHint) } as const;
  return { resource, type, contents };
}

function resolveImage(resource: ImageResource, type: ResolvedImage["type"], values: OriginValues): ResolvedImage {
  const { source, array } = resource;
  const { descriptors, layout } = values;
  const elements = values.slots(source, array?.[0], "images").map((words) => {
    if (!descriptors || words.length === 0) return { words };
    // A table may mix kinds of descriptors, and the shader reads through this binding only those that fit it.
    if (array && reachable([words], descriptors, resource.shape).length === 0) return { words };
    const image = descriptors.image(
      words,
      source.kind === "words" ? values.chain(source.words[0]!) : "a slot of a table",
    );
    const reason = image && misfit(resource, type === "storage-image", image, descriptors, layout);
    if (reason && array) return { words };
    if (reason) values.misfits.push(reason);
    return { words, decoded: image && !reason ? asBound(resource, image, descriptors) : image };
  });
  return { resource, type, elements };
}

function resolveSampler(resource: SamplerResource, values: OriginValues): ResolvedSampler {
  const { source, array, comparison, integer } = resource;
  const elements = values.slots(source, array?.[0], "samplers").map((words) => {
    if (!values.descriptors || words.length === 0) return { words };
    // The shader scales coordinates that count texels.
    const decoded = { ...values.descriptors.sampler(words, comparison), unnormalized: false };
    return { words, decoded: integer ? { ...decoded, integerBorder: true } : decoded };
  });
  return { resource, elements };
}

function descriptorWords(
  source: DescriptorSource,
  length: number,
  kind: "images" | "samplers",
  values: OriginValues,
): number[][] {
  const { readConstantBank } = values.inputs;
  switch (source.kind) {
    case "pool":
      return [];
    case "words":
      return [source.words.map((origin) => values.word(origin))];
    case "resident": {
      const resident = values.resident(kind);
      if (resident.length >= length) throw badUsage(`there are more resident ${kind} than \`bindlessCount\` allows`);
      return times(length, (index) => resident[index - 1]?.slice(0, source.wordCount) ?? []);
    }
    case "bank-table":
      return times(length, (index) => [
        ...new Uint32Array(
          Uint8Array.from(readConstantBank?.(source.bank, source.offset + index * source.stride, 4) ?? []).buffer,
        ),
      ]);
    case "table": {
      const address = values.address(source.address);
      const table = times(length, (index) => readSlot(values.inputs, source, address, index));
      if (table.some((words) => words.length > 0)) return table;
      throw outsideMemory(`the table at ${values.chain(source.address[0])}`, address + source.offset);
    }
  }
}

function outsideMemory(what: string, address: number): Error {
  return badInput(`${what} lies at ${hex(address)}, outside the given memory`, {
    advice: "Add the table to `memory`, or correct the pointer that leads to it.",
  });
}

function brokenTable({ source, count, shape, open, fields }: SpecializedTable, values: OriginValues): string[] {
  const { inputs, descriptors } = values;
  const kind = shape ? "images" : "samplers";
  const name = source.kind === "table" ? `the table at ${values.chain(source.address[0])}` : `the resident ${kind}`;
  const slots = reachable(values.slots(source, count, kind), descriptors!, shape);
  const reasons = fields.flatMap(({ field, word, mask, values: listed, among }) => {
    const found = slots
      .map((words) => ((words[word] ?? 0) & mask) >>> 0)
      .find((bits) => listed.includes(bits) !== among);
    return found === undefined
      ? []
      : `the ${field} of a slot of ${name} is ${hex(found)}, which the shader is not built for`;
  });
  const isLonger =
    open && source.kind === "table" && goesOn(inputs, descriptors!, source, values.address(source.address), count);
  return isLonger ? [...reasons, `${name} has more than ${count} slots`] : reasons;
}

function brokenSpecializations({ specialized }: ResourceLayout, values: OriginValues): string[] {
  const broken = specialized.filter((word) => !CODE_FIELDS.has(word.field) && differs(word, values));
  return broken.map((word) => whyStale(word, values));
}

/** Code that is no longer there has changed. A draw may leave out where the file lies, and what the state left out of a table. */
function differs({ field, origin, mask, value }: Specialization, values: OriginValues): boolean {
  const word = CODE_FIELDS.has(field) ? values.wordIfGiven(origin) : values.word(origin);
  return word === undefined ? field !== CodeField.address && field !== CodeField.tail : (word & mask) >>> 0 !== value;
}

function whyStale({ field, origin, mask, value }: Specialization, values: OriginValues): string {
  const word = values.wordIfGiven(origin);
  const found = word === undefined ? "missing" : hex((word & mask) >>> 0);
  return `the ${field} of ${values.chain(origin)} is ${found}, not ${hex(value)}`;
}

function forbiddenOverlaps(buffers: readonly ResolvedBuffer[]): string[] {
  const reasons: string[] = [];
  for (const { resource: written, contents: a } of buffers) {
    if (written.readonly || a.kind !== "memory") continue;
    for (const { resource: other, contents: b } of buffers) {
      if (other === written || other.aliased || b.kind !== "memory" || !rangesOverlap(a, b)) continue;
      reasons.push(`${other.name} overlaps ${written.name}, which is written`);
    }
  }
  return reasons;
}

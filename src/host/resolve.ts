/** Evaluates a reflection against the guest's state, which a host does for each draw or dispatch. */
import { badInput } from "../errors.js";
import {
  type AmdImage,
  type AmdSampler,
  BUFFER_FIELDS,
  decodeImage,
  decodeSampler,
  readField,
  wrongKind,
} from "./amd-descriptors.js";
import { type DrawInputs, describeOrigin, evaluateOrigin, guestAddress, hex, originOperands } from "./origins.js";
import type { BufferResource, DescriptorSource, ImageResource, ResourceLayout, SamplerResource } from "./reflection.js";

export type BufferContents =
  /** Guest memory. Without a size, up to the end of the allocation; with size 0, a null descriptor. */
  | { kind: "memory"; address: number; size: number | undefined }
  | { kind: "bank"; bank: number }
  | { kind: "bytes"; bytes: Uint8Array }
  | { kind: "arena" };

export interface ResolvedBuffer {
  resource: BufferResource;
  type: "storage-buffer" | "uniform-buffer";
  contents: BufferContents;
}

/** One element of a binding. */
export interface ResolvedDescriptor<Decoded> {
  /** The guest's descriptor, or a Maxwell handle alone. Empty where a table's slot is not mapped. */
  words: number[];
  /** What an RDNA2 descriptor says. Absent for a null descriptor, and where a table's slot holds something else. */
  decoded?: Decoded;
}

export interface ResolvedImage {
  resource: ImageResource;
  type: "sampled-image" | "storage-image";
  /** Empty for a pool, which the host keeps filled. */
  elements: ResolvedDescriptor<AmdImage>[];
}

export interface ResolvedSampler {
  resource: SamplerResource;
  elements: ResolvedDescriptor<AmdSampler>[];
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

/** Throws where a chain leaves the given memory, or leads to a descriptor of the wrong kind. */
export function resolveBindings(layout: ResourceLayout, inputs: DrawInputs): ResolvedBindings {
  const values = new OriginValues(layout, inputs);
  const buffers = [
    ...layout.ssbos.map((resource) => resolveBuffer(resource, "storage-buffer", values)),
    ...layout.ubos.map((resource) => resolveBuffer(resource, "uniform-buffer", values)),
  ];
  return {
    buffers,
    images: [
      ...layout.separate_images.map((resource) => resolveImage(resource, "sampled-image", values)),
      ...layout.images.map((resource) => resolveImage(resource, "storage-image", values)),
    ],
    samplers: layout.separate_samplers.map((resource) => resolveSampler(resource, values)),
    pushConstants: {
      offset: layout.push_constants[0]?.offset ?? 0,
      bytes: values.bytes(layout.push_constants.map(({ origin }) => origin)),
    },
    stale: [...brokenSpecializations(layout, values), ...forbiddenOverlaps(buffers)],
  };
}

class OriginValues {
  private readonly values: (number | undefined)[] = [];

  constructor(
    private readonly layout: ResourceLayout,
    readonly inputs: DrawInputs,
  ) {
    for (const origin of layout.origins) this.values.push(evaluateOrigin(origin, this.values, inputs));
  }

  word(origin: number): number {
    const value = this.values[origin];
    if (value === undefined) throw this.missing(origin);
    return value;
  }

  address([low, high]: readonly [number, number]): number {
    return guestAddress(this.word(low), this.word(high));
  }

  bytes(origins: readonly number[]): Uint8Array {
    return new Uint8Array(Uint32Array.from(origins, (origin) => this.word(origin)).buffer);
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
      return badInput(`${needed} lies at ${hex(address)}, outside the given memory`, {
        advice: "Add the table to `memory`, or correct the pointer that leads to it.",
      });
    }
    const field =
      origin.op === "host" ? origin.word.split(".")[0] : origin.op === "bank" ? "constantBuffers" : "userData";
    return badInput(`${needed} is needed but was not given`, { advice: `Supply it in \`${field}\`.` });
  }
}

function resolveBuffer(resource: BufferResource, type: ResolvedBuffer["type"], values: OriginValues): ResolvedBuffer {
  const { source } = resource;
  if (source.kind === "parameters")
    return { resource, type, contents: { kind: "bytes", bytes: values.bytes(source.words) } };
  if (source.kind !== "memory") return { resource, type, contents: source };
  const descriptor = source.descriptor?.map((origin) => values.word(origin));
  if (descriptor && readField(descriptor, BUFFER_FIELDS.type) !== 0) {
    throw wrongKind(values.chain(source.descriptor![0]!), "a buffer", "an image");
  }
  const address = values.address(source.address);
  const slack = address % source.roundDownTo;
  const size = source.size === undefined ? undefined : values.word(source.size);
  return { resource, type, contents: { kind: "memory", address: address - slack, size: size && size + slack } };
}

function resolveImage(resource: ImageResource, type: ResolvedImage["type"], values: OriginValues): ResolvedImage {
  const { source } = resource;
  const elements = descriptorWords(source, resource.array?.[0] ?? 1, values).map((words) => {
    if (words.length < 4) return { words };
    return {
      words,
      decoded: source.kind === "words" ? decodeImage(words, values.chain(source.words[0]!)) : slotImage(words),
    };
  });
  return { resource, type, elements };
}

/** A table may mix kinds of descriptors, and the shader never reads the slots that are not images. */
function slotImage(words: number[]): AmdImage | undefined {
  try {
    return decodeImage(words, "");
  } catch {
    return undefined;
  }
}

function resolveSampler(resource: SamplerResource, values: OriginValues): ResolvedSampler {
  const elements = descriptorWords(resource.source, resource.array?.[0] ?? 1, values).map((words) =>
    words.length < 4 ? { words } : { words, decoded: decodeSampler(words, resource.comparison) },
  );
  return { resource, elements };
}

function descriptorWords(source: DescriptorSource, count: number, values: OriginValues): number[][] {
  if (source.kind === "pool") return [];
  if (source.kind === "words") return [source.words.map((origin) => values.word(origin))];
  const base = values.address(source.address);
  const slots = Array.from({ length: count }, (_, i) => {
    const bytes = values.inputs.readMemory?.(base + i * source.stride, 4 * source.wordCount);
    return bytes ? [...new Uint32Array(Uint8Array.from(bytes).buffer)] : [];
  });
  if (slots.some((words) => words.length > 0)) return slots;
  throw badInput(`the table at ${values.chain(source.address[0])} lies at ${hex(base)}, outside the given memory`, {
    advice: "Add the table to `memory`, or correct the pointer that leads to it.",
  });
}

function brokenSpecializations(layout: ResourceLayout, values: OriginValues): string[] {
  return layout.specialized.flatMap(({ field, origin, mask, value }) => {
    const found = (values.word(origin) & mask) >>> 0;
    return found === value ? [] : [`the ${field} of ${values.chain(origin)} is ${hex(found)}, not ${hex(value)}`];
  });
}

export interface MemoryRange {
  address: number;
  size: number | undefined;
}

/** A range of unknown size is taken to be apart from ranges that start elsewhere. */
export function rangesOverlap(a: MemoryRange, b: MemoryRange): boolean {
  return a.address < b.address + (b.size ?? 1) && b.address < a.address + (a.size ?? 1) && a.size !== 0 && b.size !== 0;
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

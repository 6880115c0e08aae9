/** Evaluates a reflection against the guest's state, which a host does for each draw or dispatch. */

import { guestNamed } from "../guests/index.js";
import { hex } from "../support/bytes.js";
import { badInput, badUsage } from "../support/errors.js";
import type { DecodedImage, DecodedSampler, DescriptorReader } from "./descriptors.js";
import { wrongKind } from "./descriptors.js";
import {
  type DrawInputs,
  describeOrigin,
  evaluateOrigin,
  guestAddress,
  originOperands,
  rangesOverlap,
} from "./origins.js";
import type { BufferResource, ImageResource, ImageShape, ResourceLayout, SamplerResource } from "./reflection.js";
import { residentIndex } from "./residents.js";

export type BufferContents =
  /** Guest memory. Without a size, up to the end of the allocation; with size 0, a null descriptor. */
  | { kind: "memory"; address: number; size: number | undefined; sizeHint?: number }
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

/** Throws where a chain leaves the given memory, or leads to a descriptor of the wrong kind. */
export function resolveBindings(layout: ResourceLayout & { isa: string }, inputs: DrawInputs): ResolvedBindings {
  const values = new OriginValues(layout, inputs, guestNamed(layout.isa)?.descriptors);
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
    stale: [...brokenSpecializations(layout, values), ...forbiddenOverlaps(buffers), ...misfits(images, values)],
  };
}

class OriginValues {
  private readonly values: (number | undefined)[] = [];

  constructor(
    private readonly layout: ResourceLayout,
    readonly inputs: DrawInputs,
    readonly descriptors: DescriptorReader | undefined,
  ) {
    for (const origin of layout.origins) this.values.push(evaluateOrigin(origin, this.values, inputs));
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
  const { source } = resource;
  const { descriptors } = values;
  const elements = descriptorWords(resource, "images", values).map((words) => {
    if (!descriptors || words.length === 0) return { words };
    if (source.kind === "words") return { words, decoded: descriptors.image(words, values.chain(source.words[0]!)) };
    return { words, decoded: slotImage(resource, words, descriptors) };
  });
  return { resource, type, elements };
}

/** A table may mix kinds of descriptors, and the shader never reads the slots that are not images of its kind. */
function slotImage(resource: ImageResource, words: number[], descriptors: DescriptorReader): DecodedImage | undefined {
  const image = descriptors.isImage(words) ? descriptors.image(words, "") : undefined;
  return image && misfit(resource, image, descriptors) === undefined ? image : undefined;
}

/** Why an image cannot be bound as the shader declares it. */
function misfit(resource: ImageResource, image: DecodedImage, descriptors: DescriptorReader): string | undefined {
  const { name, shape, texelType, format, reinterpreted } = resource;
  const family = (of: ImageShape) => of.replace("-array", "").replace("cube", "2d");
  if (family(shape) !== family(image.shape)) return `${name} is used as a ${shape} image, but is a ${image.shape} one`;
  const actual = descriptors.texel(image.format);
  const fits = reinterpreted
    ? actual.bytes === descriptors.texel(format!).bytes
    : actual.texelType === texelType && (format ?? image.format) === image.format;
  return fits ? undefined : `the format of ${name} is ${image.format}, not ${format ?? `one of ${texelType} texels`}`;
}

function resolveSampler(resource: SamplerResource, values: OriginValues): ResolvedSampler {
  const elements = descriptorWords(resource, "samplers", values).map((words) => {
    if (!values.descriptors || words.length === 0) return { words };
    // The shader scales coordinates that count texels.
    return { words, decoded: { ...values.descriptors.sampler(words, resource.comparison), unnormalized: false } };
  });
  return { resource, elements };
}

function descriptorWords(
  { source, array }: ImageResource | SamplerResource,
  kind: "images" | "samplers",
  values: OriginValues,
): number[][] {
  const { readMemory, readConstantBank } = values.inputs;
  const slots = (read: (index: number) => Uint8Array | undefined) =>
    Array.from({ length: array![0] }, (_, index) => [...new Uint32Array(Uint8Array.from(read(index) ?? []).buffer)]);
  switch (source.kind) {
    case "pool":
      return [];
    case "words":
      return [source.words.map((origin) => values.word(origin))];
    case "resident": {
      const resident = values.resident(kind);
      if (resident.length >= array![0]) throw badUsage(`there are more resident ${kind} than \`bindlessCount\` allows`);
      return Array.from({ length: array![0] }, (_, index) => resident[index - 1]?.slice(0, source.wordCount) ?? []);
    }
    case "bank-table":
      return slots((index) => readConstantBank?.(source.bank, source.offset + index * source.stride, 4));
    case "table": {
      const base = values.address(source.address) + source.offset;
      const table = slots((index) => readMemory?.(base + index * source.stride, 4 * source.wordCount));
      if (table.some((words) => words.length > 0)) return table;
      throw outsideMemory(`the table at ${values.chain(source.address[0])}`, base);
    }
  }
}

function outsideMemory(what: string, address: number): Error {
  return badInput(`${what} lies at ${hex(address)}, outside the given memory`, {
    advice: "Add the table to `memory`, or correct the pointer that leads to it.",
  });
}

function misfits(images: readonly ResolvedImage[], { descriptors }: OriginValues): string[] {
  return images.flatMap(({ resource, elements }) =>
    elements.flatMap(({ decoded }) => (decoded && misfit(resource, decoded, descriptors!)) ?? []),
  );
}

function brokenSpecializations(layout: ResourceLayout, values: OriginValues): string[] {
  return layout.specialized.flatMap(({ field, origin, mask, value }) => {
    const found = (values.word(origin) & mask) >>> 0;
    return found === value ? [] : [`the ${field} of ${values.chain(origin)} is ${hex(found)}, not ${hex(value)}`];
  });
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

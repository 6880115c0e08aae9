/** Evaluates a reflection against the guest's state, which a host does for each draw or dispatch. */

import { guestNamed } from "../guests/index.js";
import { bytesOf } from "../support/bytes.js";
import { times } from "../support/lists.js";
import type { DecodedImage, DecodedSampler } from "./descriptors.js";
import { type DrawProgram, deriveProgram } from "./draw/derive.js";
import { evaluate } from "./draw/evaluate.js";
import type { Placed } from "./draw/placed.js";
import { ELEMENT, ELEMENT_WORDS, RANGE, readImage, readSampler } from "./draw/records.js";
import type { DrawInputs } from "./origins.js";
import type { BufferResource, ImageResource, ResourceLayout, SamplerResource } from "./reflection.js";

export type BufferContents =
  /** Guest memory. Without a size, up to the end of the allocation; with size 0, a null descriptor. */
  | { kind: "memory"; address: number; size: number | undefined; sizeHint?: number }
  | { kind: "bank"; bank: number; optional?: boolean }
  | { kind: "bytes"; bytes: Uint8Array }
  | { kind: "arena" }
  /** Scratch space of this size for each workgroup of the dispatch. */
  | { kind: "shared"; bytesPerGroup: number };

export interface ResolvedBuffer {
  resource: BufferResource;
  /** The `resource` of the last is a `VertexBuffer`. */
  type: "storage-buffer" | "uniform-buffer" | "vertex-buffer";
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

const programs = new WeakMap<ResourceLayout, DrawProgram>();

/**
 * Throws where a chain leaves the given memory, or leads to a descriptor of the wrong kind.
 * The first call for a reflection derives a program from it, so to change one, copy it.
 */
export function resolveBindings(layout: ResourceLayout & { isa: string }, inputs: DrawInputs): ResolvedBindings {
  const descriptors = guestNamed(layout.isa)?.descriptors;
  if (!programs.has(layout)) programs.set(layout, deriveProgram(layout, { descriptors }));
  const { main, buffers, images, samplers, pushConstants } = programs.get(layout)!;
  const { output, stale, misfits, isOtherCode } = evaluate(main, inputs);
  if (isOtherCode) {
    return { buffers: [], images: [], samplers: [], pushConstants: { offset: 0, bytes: new Uint8Array() }, stale };
  }
  return {
    buffers: buffers.map((placed) => ({
      resource: placed.resource,
      type: placed.type,
      contents: contentsOf(placed, output),
    })),
    images: images.map((placed) => ({
      resource: placed.resource,
      type: placed.type,
      elements: elementsOf(placed, output, (at) => descriptors && readImage(output, at, descriptors)),
    })),
    samplers: samplers.map((placed) => ({
      resource: placed.resource,
      elements: elementsOf(placed, output, (at) => readSampler(output, at)),
    })),
    pushConstants: {
      offset: layout.push_constants[0]?.offset ?? 0,
      bytes: bytesOf(output.slice(pushConstants, pushConstants + layout.push_constants.length)),
    },
    stale: stale.concat(misfits),
  };
}

function contentsOf(
  { resource: { source }, at, bytesAt }: Placed<BufferResource>,
  output: Uint32Array,
): BufferContents {
  const wide = (field: number): number | undefined => {
    const high = output[at + field + 1]!;
    return high === 0xffff_ffff ? undefined : high * 2 ** 32 + output[at + field]!;
  };
  if (source.kind === "memory") {
    const size = source.size === undefined ? undefined : wide(RANGE.size);
    const sizeHint = source.sizeHint === undefined ? undefined : wide(RANGE.sizeHint);
    return { kind: "memory", address: wide(RANGE.address)!, size, sizeHint };
  }
  if (bytesAt === undefined) return source as BufferContents;
  return { kind: "bytes", bytes: bytesOf(output.slice(bytesAt, bytesAt + wide(RANGE.size)! / 4)) };
}

function elementsOf<Decoded>(
  { at, count }: Placed<unknown>,
  output: Uint32Array,
  read: (at: number) => Decoded | undefined,
): ResolvedDescriptor<Decoded>[] {
  return times(count, (index) => {
    const start = at + index * ELEMENT_WORDS;
    const words = times(output[start + ELEMENT.count]!, (word) => output[start + ELEMENT.descriptor + word]!);
    const decoded = read(start + ELEMENT.decoded);
    return decoded ? { words, decoded } : { words };
  });
}

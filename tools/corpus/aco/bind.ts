/** Plays RADV's part before a dispatch or draw: lays descriptors out in guest memory and fills the user SGPRs. */

import type { Region } from "../../../src/formats/memory.js";
import { encodeImage, encodeSampler } from "../../../src/guests/amd/descriptors/layouts.js";
import { type Generation, generationOf, RDNA2 } from "../../../src/guests/amd/generation.js";
import type { MachineState } from "../../../src/guests/index.js";
import type { Size3 } from "../../../src/guests/state.js";
import type { GuestImage, GuestSampler } from "../../../src/jobs/job.js";
import { alignUp, bytesOf, wordsOf } from "../bytes.js";
import type { Scene, Texture } from "../scenes/scene.js";
import type { Resource } from "../spirv-interface.js";
import type { AcoStage } from "./compile.js";

/**
 * By generation. ACO's table pointers are 32 bits, and the code supplies their upper half. Word 3 of a raw buffer is XYZW,
 * 32-bit floats, range-checked in bytes; that of a vertex buffer has words, and is checked by index.
 */
export const DRIVER_WORDS = {
  rdna2: { tableBase: 0x8000_0000_0000, rawBuffer: 0x31016fac, vertexBuffer: 0x11014fac },
  gcn: { tableBase: 0, rawBuffer: 0x27fac, vertexBuffer: 0x24fac },
};
const PAGE = 0x1000;

/** A guest address space that hands out pages in order, with a gap after each region. */
export class GuestMemory {
  readonly regions: Region[] = [];
  readonly images: GuestImage[] = [];
  private next: number;

  constructor(readonly generation: Generation = RDNA2) {
    this.next = DRIVER_WORDS[generation.name].tableBase + PAGE;
  }

  place(contents: ArrayBufferView): number {
    const address = this.next;
    this.regions.push({ address, bytes: bytesOf(contents) });
    this.next += alignUp(contents.byteLength, PAGE) + PAGE;
    return address;
  }

  /** Places an image, and returns the words of its descriptor, and of its sampler's where it is combined with one. */
  placeTexture({ kind }: Resource, { description, texels, sampler }: Texture): number[] {
    const address = this.place(texels);
    this.images.push({ ...description, address, bytes: texels });
    const image = encodeImage({ ...description, address, shape: description.dimension }, this.generation.descriptors);
    return kind === "storage-image" ? image : [...image, ...SAMPLER_GAP, ...encodeSampler(sampler)];
  }

  /** Places a table of words, and returns the 32-bit pointer to it. */
  placeTable(words: ArrayLike<number>): number {
    return this.place(Uint32Array.from(words)) - DRIVER_WORDS[this.generation.name].tableBase;
  }
}

export function addressWords(address: number): [low: number, high: number] {
  return [address % 2 ** 32, Math.floor(address / 2 ** 32)];
}

export function bufferDescriptor(address: number, size: number, generation: Generation = RDNA2): number[] {
  return [...addressWords(address), size, DRIVER_WORDS[generation.name].rawBuffer];
}

/** In a combined descriptor, the words between the image and the sampler. */
export const SAMPLER_GAP = new Array<number>(12).fill(0);

/** Size and alignment in a descriptor set, in words. */
const FOOTPRINTS: Record<Resource["kind"], [size: number, alignment: number]> = {
  "storage-buffer": [4, 4],
  "uniform-buffer": [4, 4],
  "uniform-texel-buffer": [4, 4],
  "storage-texel-buffer": [4, 4],
  sampler: [4, 4],
  "storage-image": [8, 8],
  "sampled-image": [16, 8],
  "combined-image-sampler": [24, 8],
};

/** Places each descriptor set of `layout`, and returns their pointers by set number. */
export function placeDescriptorSets(
  memory: GuestMemory,
  layout: readonly Resource[],
  describe: (resource: Resource, element: number) => readonly number[],
): number[] {
  const sets: number[][] = [];
  for (const resource of layout) {
    const words = sets[resource.set] ?? [];
    sets[resource.set] = words;
    const [size, alignment] = FOOTPRINTS[resource.kind];
    while (words.length % alignment !== 0) words.push(0);
    for (let element = 0; element < resource.count; element++) {
      const descriptor = describe(resource, element);
      words.push(...descriptor, ...new Array<number>(size - descriptor.length).fill(0));
    }
  }
  return Array.from(sets, (words) => (words ? memory.placeTable(words) : 0));
}

export interface DriverValues {
  sets: readonly number[];
  pushConstants?: ArrayBufferView;
  /** The words of any other slot, by its name. */
  slots?: Record<string, readonly number[]>;
}

/** A primitive shader's user data starts after eight system registers. */
const NGG_USER_DATA = 8;

/** The shader's state with its `userData`. */
export function stateWithUserData(shader: AcoStage, memory: GuestMemory, values: DriverValues): MachineState {
  const push = new Uint32Array(32);
  if (values.pushConstants) push.set(wordsOf(values.pushConstants));
  const contents = (slot: string): readonly number[] => {
    if (/^set\d+$/.test(slot)) return [values.sets[Number(slot.slice(3))] ?? 0];
    if (slot === "indirectSets") return [memory.placeTable(values.sets)];
    if (slot === "pushConstantsPointer") return [memory.placeTable(push)];
    if (slot === "inlinePushConstants") return [...push].filter((_, index) => (shader.inlinePushMask >>> index) & 1);
    return values.slots?.[slot] ?? [];
  };
  const base = shader.state.ngg ? NGG_USER_DATA : 0;
  const userData = new Array<number>(base + (((shader.state.rsrc2 ?? 0) >>> 1) & 31)).fill(0);
  for (const [slot, { first, count }] of Object.entries(shader.slots)) {
    for (const [index, word] of contents(slot).slice(0, count).entries()) userData[base + first + index] = word;
  }
  return { ...shader.state, userData };
}

/** What a compute shader of set 0 is launched with. */
export interface ComputeInputs {
  groups: Size3;
  /** Storage and uniform buffers by binding. */
  buffers: Record<number, ArrayBufferView>;
  /** Every other resource. */
  texture?: Scene["texture"];
  pushConstants?: ArrayBufferView;
}

/** One dispatch of raw code, as the guest would set it up. */
export interface GuestDispatch {
  code: Uint8Array;
  state: MachineState;
  groups: Size3;
  memory: Region[];
  /** The guest address of each of the inputs' buffers. */
  addresses: Record<number, number>;
  images?: GuestImage[];
  samplers?: GuestSampler[];
  /** Maxwell's banks. */
  constantBuffers?: ReadonlyMap<number, Uint8Array>;
}

export function bindCompute(shader: AcoStage, inputs: ComputeInputs): GuestDispatch {
  const memory = new GuestMemory(generationOf(shader.state));
  const addresses: Record<number, number> = {};
  const sets = placeDescriptorSets(memory, shader.layout, (resource, element) => {
    const { binding, name } = resource;
    if (!resource.kind.endsWith("buffer")) return memory.placeTexture(resource, inputs.texture!(resource, element));
    const contents = inputs.buffers[binding];
    if (!contents) throw new Error(`No buffer is given for ${name} at binding ${binding}.`);
    addresses[binding] ??= memory.place(contents);
    return bufferDescriptor(addresses[binding], contents.byteLength, memory.generation);
  });
  // Before RDNA2 the slot is a pointer to the three counts.
  const isPointer = shader.slots.numWorkgroups?.count === 2;
  const slots = {
    numWorkgroups: isPointer ? addressWords(memory.place(Uint32Array.from(inputs.groups))) : inputs.groups,
  };
  const state = stateWithUserData(shader, memory, { sets, pushConstants: inputs.pushConstants, slots });
  const images = inputs.texture && memory.images;
  return { code: shader.code, state, groups: inputs.groups, memory: memory.regions, images, addresses };
}

/** What the resources pass asks of a guest. A guest that has only pointers needs none of it. */

import type { CommonState, Stage } from "../guests/state.js";
import type { ImageShape } from "../host/reflection.js";
import type { TexelFormat } from "../host/texel-format.js";
import type { Builder } from "../ir/builder.js";
import type { GuestAccess, ImageOperands } from "../ir/guest.js";
import type { Inst } from "../ir/inst.js";
import type { ResourceContext } from "./context.js";
import type { DescribedImage, DescribedSampler } from "./images/described.js";
import type { DescriptorFields } from "./images/fields.js";
import type { HandleUse, ImageKind } from "./images/kinds.js";
import type { Role } from "./images/residents.js";
import type { Arrays } from "./memory/arrays.js";
import type { BoundBuffer } from "./memory/buffer-bindings.js";
import type { Pointers } from "./memory/pointers.js";
import type { OriginTable } from "./trace/origin-table.js";

export interface ResourceRules {
  /** The hardware faults on an access that is not aligned to its size. */
  alignsAccesses?: boolean;
  /** The state's field that sizes a lane's private memory. */
  scratchField?: string;
  /** Set for code that is launched with arguments, and whose file lies in guest memory. */
  kernel?: KernelRules;
  banks?: BankRules;
  images?: ImageRules;
  /** Both are for a buffer's descriptor that is more than a pointer and a size. */
  bufferLayout?: BufferLayoutRules;
  buffer?(cx: ResourceContext, descriptor: Inst, use: BufferUse): BufferDescriptor;
}

/** How far into one record the vector accesses of a buffer reach, and whether any goes past the first record. */
export interface RecordReach {
  bytes: number;
  isIndexed: boolean;
}

/** Each takes the origins of a descriptor's words. */
export interface BufferLayoutRules {
  isPrivate(origins: OriginTable, words: readonly (number | undefined)[]): boolean;
  isSwizzled(origins: OriginTable, words: readonly (number | undefined)[]): boolean;
  /** Undefined where the state does not tell. */
  texelBytes(
    origins: OriginTable,
    words: readonly (number | undefined)[],
    format: number | "descriptor",
  ): number | undefined;
  /** An origin. */
  stride(origins: OriginTable, words: readonly (number | undefined)[]): number;
  /** The origin of a number of bytes beyond which no access passes its range check, if there is one. */
  size(origins: OriginTable, words: readonly number[], reach: RecordReach): number | undefined;
}

export interface KernelRules {
  /** Start and end of each part of the file that holds variables. The rest is constant. */
  mutableRanges: readonly (readonly [start: number, end: number])[];
  isPointerArgument(offset: number): boolean;
}

export interface BankRules {
  bytes: number;
  /** How many a stage has. A bank that is chosen at run time may be any of them, or a later one that the state has. */
  count(stage: Stage): number;
  /** How many any stage has. */
  most: number;
  /** How far past a buffer's address drivers keep its size. */
  sizeAfterAddress: number;
}

/** What is read of a descriptor, the output is specialised on. */
export interface ImageRules {
  /** What lies behind a handle. Undefined where the state does not lead to it. */
  handleKind?(cx: ResourceContext, handle: number, use: HandleUse): ImageKind | undefined;
  /** The origin of a word of the image's address, from that of its handle. By default, its descriptor's first word is one. */
  place?(origins: OriginTable, state: CommonState, handle: number): number;
  /** A handle's index in the pool of images or of samplers. */
  poolIndex?(b: Builder, handle: Inst, role: Role): Inst;
  /** For descriptors that hold all there is to know. With both, the shader can filter where the host cannot. */
  image?(fields: DescriptorFields, shape: ImageShape): DescribedImage;
  sampler?(fields: DescriptorFields): DescribedSampler;
  /** For a lookup in a cube by `faceCoordinates`: its operands by direction. */
  byDirection?(b: Builder, operands: ImageOperands): ImageOperands;
  /** A gather follows the level of detail, where Vulkan's reads the first level. */
  gathersAtLevels?: boolean;
}

/** What the code does with one buffer. */
export interface BufferUse {
  scalar: boolean;
  vector: boolean;
  written: boolean;
  coherent: boolean;
  indexed: boolean;
  /** How far its accesses reach from the start of a record; infinite where that is not constant. */
  reach: number;
  /** The most components that a formatted access takes. */
  components: number;
}

export interface BufferAccess extends GuestAccess {
  /** By the whole wave: a word at a time, with the low bits of the address ignored. */
  scalar?: boolean;
}

/** Both are origins, and undefined where nothing says. */
export interface BufferExtent {
  /** The bytes that the descriptor covers. */
  byteLimit: number | undefined;
  /** The size of the range to bind. */
  size: number | undefined;
}

/** Where a buffer's bytes are: behind its binding, and else at an address or in scratch memory. */
export interface BufferMemory {
  bound: BoundBuffer | undefined;
  pointers: Pointers;
  arrays: Arrays;
}

/** The origins of how many records a buffer has, and of their size. */
export interface Records {
  count: number;
  stride: number;
}

/** The channels of a record's field, from a vertex input. Undefined where there can be none. */
export type FetchInput = (records: Records, format: TexelFormat) => Inst[] | undefined;

/** The addressing, range checks and formats of one buffer. */
export interface BufferDescriptor {
  /** Whether it leads to the lane's private memory, and so gets no binding. */
  isScratch?(): boolean;
  /** The size of the texel that a formatted access converts, where that is known. */
  texelBytes?(access: BufferAccess): number | undefined;
  extent(words: readonly number[]): BufferExtent;
  access(b: Builder, access: BufferAccess, memory: BufferMemory): Inst[];
  /** The same for a load whose bytes come from `input`. Undefined where it is no plain field of a record. */
  fetch?(b: Builder, access: BufferAccess, input: FetchInput): Inst[] | undefined;
}

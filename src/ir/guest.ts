/** Builds the guest's memory and image operations, and takes them apart again. */

import { times, withFields } from "../support/lists.js";
import type { Builder } from "./builder.js";
import type { Inst } from "./inst.js";
import { ALL_OPS, type Op, OpSet } from "./op.js";
import type { ImageAccess, ImageOperandName, ImageTraits } from "./ops/guest-graphics.js";
import type { Coherence, MemoryAccess, MemoryOrder, MemorySpace } from "./ops/guest-memory.js";
import { op } from "./ops/index.js";
import { arrayType, F32, type Type, U32, VOID, vectorType } from "./types.js";

export const DESCRIPTOR = arrayType(U32, 8, { name: "descriptor" });
export const TEXEL = vectorType(U32, 4);

type AccessKind = "load" | "store" | "atomic";

const MEMORY_OPS: Record<MemorySpace, Record<AccessKind, Op<MemoryAccess>>> = {
  buffer: { load: op.bufferLoad, store: op.bufferStore, atomic: op.bufferAtomic },
  global: { load: op.globalLoad, store: op.globalStore, atomic: op.globalAtomic },
  flat: { load: op.flatLoad, store: op.flatStore, atomic: op.flatAtomic },
  shared: { load: op.sharedLoad, store: op.sharedStore, atomic: op.sharedAtomic },
  scratch: { load: op.scratchLoad, store: op.scratchStore, atomic: op.scratchAtomic },
};

const SPACES = Object.keys(MEMORY_OPS) as MemorySpace[];

/** The loads, stores and atomics on some kinds of memory. */
export function accessOps(...spaces: MemorySpace[]): OpSet {
  return new OpSet(spaces.flatMap((space) => Object.values(MEMORY_OPS[space])));
}

export const ACCESS_OPS = accessOps(...SPACES);

/** By `Op.index`. */
const ACCESSES: ({ space: MemorySpace; kind: AccessKind } | undefined)[] = ALL_OPS.map(() => undefined);
for (const space of SPACES) {
  for (const kind of ["load", "store", "atomic"] as const) ACCESSES[MEMORY_OPS[space][kind].index] = { space, kind };
}

/** Who accesses what. `ops/guest-memory.ts` says which operands make up an address. */
export interface GuestLocation {
  space: MemorySpace;
  predicate: Inst;
  address: Inst[];
  /** For building an access, whose data it joins. */
  order?: MemoryOrder;
}

/** A memory operation taken apart. */
export interface GuestAccess extends GuestLocation, MemoryAccess {
  kind: AccessKind;
  data: Inst[];
}

export function wordsType(count: number): Type {
  return count === 1 ? U32 : vectorType(U32, count);
}

/** The components of a vector, or a scalar alone. */
export function componentsOf(b: Builder, value: Inst): Inst[] {
  if (value.type.kind !== "vector") return [value];
  return times(value.type.count, (index) => b.extract(value, index));
}

/** The inverse of `componentsOf`. */
export function vectorOf(b: Builder, parts: Inst[]): Inst {
  const element = parts[0]!.type;
  if (parts.length === 1 || (element.kind !== "int" && element.kind !== "float")) return parts[0]!;
  return b.construct(vectorType(element, parts.length), parts);
}

export function descriptorOf(b: Builder, words: Inst[]): Inst {
  return b.emit(op.descriptor, DESCRIPTOR, words);
}

function dataOf({ order }: GuestLocation, access: MemoryAccess): MemoryAccess {
  return order ? { ...access, ...order } : access;
}

/** Gives the words loaded. */
export function guestLoad(b: Builder, at: GuestLocation, access: MemoryAccess): Inst[] {
  const type = wordsType(Math.ceil(access.bytes / 4));
  return componentsOf(b, b.emit(MEMORY_OPS[at.space].load, type, [at.predicate, ...at.address], dataOf(at, access)));
}

export function guestStore(b: Builder, at: GuestLocation, access: MemoryAccess, words: Inst[]): void {
  b.emit(MEMORY_OPS[at.space].store, VOID, [at.predicate, ...at.address, ...words], dataOf(at, access));
}

/** Gives the value that memory held before. */
export function guestAtomic(b: Builder, at: GuestLocation, access: MemoryAccess, values: Inst[]): Inst {
  return b.emit(
    MEMORY_OPS[at.space].atomic,
    values[0]!.type,
    [at.predicate, ...at.address, ...values],
    dataOf(at, access),
  );
}

/** Undefined for any other instruction. */
export function guestAccessOf(inst: Inst): GuestAccess | undefined {
  if (!ACCESS_OPS.has(inst.op)) return undefined;
  const { space, kind } = ACCESSES[inst.op.index]!;
  const dataStart = space === "buffer" ? 5 : 2;
  const { bytes, coherent, streaming, atomic, format, indexed, halves, slot, array } = op.bufferLoad.of(inst);
  return {
    bytes,
    coherent,
    streaming,
    atomic,
    format,
    indexed,
    halves,
    slot,
    array,
    kind,
    space,
    predicate: inst.args[0]!,
    address: space === "buffer" ? inst.args.slice(1, dataStart) : [inst.args[1]!],
    data: kind === "load" ? [] : inst.args.slice(dataStart),
  };
}

/** Values with several components are vectors. Those of sampling are floats, and all others words. */
export interface ImageOperands {
  predicate: Inst;
  /** A `descriptor`, as the sampler is. */
  image: Inst;
  sampler?: Inst;
  /** The layer comes last. */
  coordinates?: Inst;
  /** Sampling with neither this nor gradients takes derivatives. */
  lod?: Inst;
  bias?: Inst;
  minLod?: Inst;
  compare?: Inst;
  gradientX?: Inst;
  gradientY?: Inst;
  /** Signed words that count texels. They need not be constant. */
  offset?: Inst;
  sample?: Inst;
  /** The four words to store, or an atomic's operand. */
  value?: Inst;
  /** An atomic's second operand. */
  second?: Inst;
}

export const IMAGE_OPS = new OpSet([
  op.textureSample,
  op.textureGather,
  op.textureLod,
  op.textureSize,
  op.textureSamples,
  op.texelLoad,
  op.texelStore,
  op.texelAtomic,
]);

/** The operations that take a `descriptor`. */
export const DESCRIPTOR_USERS = new OpSet([
  ...IMAGE_OPS.members,
  ...Object.values(MEMORY_OPS.buffer),
  op.scalarBufferLoad,
  op.coherentScalarBufferLoad,
]);

/** The operations whose data is a `MemoryOrder`, and that can reach memory outside the workgroup. */
export const DEVICE_ACCESSES = new OpSet([
  ...accessOps("buffer", "global", "flat").members,
  ...[op.texelLoad, op.texelStore, op.texelAtomic, op.coherentScalarLoad, op.coherentScalarBufferLoad],
]);

/** Raises the coherence of one of those. */
export function makeCoherent(access: Inst, coherent: Coherence): void {
  const order = access.data as MemoryOrder;
  if ((order.coherent ?? 0) < coherent) access.data = { ...order, coherent };
}

export function guestImage(b: Builder, opcode: Op<ImageAccess>, operands: ImageOperands, traits: ImageTraits): Inst {
  const isOptional = (name: keyof ImageOperands): name is ImageOperandName =>
    name !== "predicate" && name !== "image" && operands[name] !== undefined;
  const names = (Object.keys(operands) as (keyof ImageOperands)[]).filter(isOptional);
  const type = opcode === op.texelStore ? VOID : opcode === op.texelAtomic ? operands.value!.type : TEXEL;
  const args = [operands.predicate, operands.image, ...names.map((name) => operands[name]!)];
  return b.emit(opcode, type, args, withFields(traits, { operands: names }));
}

export function isImageAccess(inst: Inst): boolean {
  return IMAGE_OPS.has(inst.op);
}

/** Whether an instruction needs the other lanes of its quad to reach the very same copy of it. */
export function takesDerivatives(inst: Inst): boolean {
  if (inst.op === op.derivative || inst.op === op.textureLod) return true;
  if (inst.op !== op.textureSample && inst.op !== op.textureGather) return false;
  const { operands } = op.textureSample.of(inst);
  return !operands.includes("lod") && !operands.includes("gradientX");
}

export function imageOperandsOf(inst: Inst): ImageOperands {
  const operands: ImageOperands = { predicate: inst.args[0]!, image: inst.args[1]! };
  for (const [index, name] of op.texelLoad.of(inst).operands.entries()) operands[name] = inst.args[index + 2]!;
  return operands;
}

/** From a position in the host's pixels to one in the guest's, with resolution scaling. */
export function inGuestPixels(b: Builder, coordinate: Inst, host: { resolutionScaling?: boolean }): Inst {
  if (!host.resolutionScaling) return coordinate;
  return b.op(op.fdiv, coordinate, b.bitcast(F32, b.emit(op.hostWord, U32, [], "targetScale")));
}

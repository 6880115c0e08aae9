/** The accesses through which the threads of a workgroup could talk to each other. */
import type { Func } from "../../ir/func.js";
import { ACCESS_OPS, guestAccessOf, IMAGE_OPS, imageOperandsOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { Effect, OpSet } from "../../ir/op.js";
import type { MemoryAccess } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { isPointer } from "../../resources/memory/pointer-buffer.js";
import type { Workgroup } from "../workgroup.js";
import { ANY_FLAT, CONSTANT, type MemoryObject, type MemoryObjects, SHARED } from "./objects.js";

/** A sum of values, each with its factor, that is equal in two accesses wherever they start at the same byte. */
export type Parts = readonly (readonly [value: Inst, factor: number])[];

export interface Access {
  readonly inst: Inst;
  readonly writes: boolean;
  readonly object: MemoryObject;
  /** Null where it may lie anywhere in its object. It is worked out on demand, since it may specialise the output. */
  place(): { parts: Parts; offset?: number; bytes: number } | null;
}

const SCALAR_LOADS = new OpSet([op.scalarLoad, op.coherentScalarLoad]);
const SCALAR_BUFFER_LOADS = new OpSet([op.scalarBufferLoad, op.coherentScalarBufferLoad]);
const QUERIES = new OpSet([op.textureLod, op.textureSize, op.textureSamples]);
const ALL = new OpSet([ACCESS_OPS, IMAGE_OPS, SCALAR_LOADS, SCALAR_BUFFER_LOADS].flatMap(({ members }) => members));

/** Stands for a stride, or a row of texels. Any factor would be sound, and this one keeps neighbours apart. */
const ROW = 1 << 12;

/** Leaves out what is private to a lane, and the driver's tables. */
export function findAccesses(fn: Func, { sharedBytes }: Workgroup, objects: MemoryObjects): Access[] {
  const { origins, rules, tracer } = objects;

  const inImage = (inst: Inst): Omit<Access, "inst" | "writes"> => {
    const { image, coordinates, sampler } = imageOperandsOf(inst);
    const axes = coordinates?.op === op.construct ? coordinates.args : coordinates && [coordinates];
    const parts = (): Parts => [[image, 1], ...axes!.map((value, axis) => [value, ROW ** axis] as const)];
    const isPlaced = !sampler && axes?.every(({ type }) => type.kind === "int");
    return {
      object: objects.ofDescriptor("image", image),
      place: () => (isPlaced ? { parts: parts(), bytes: 1 } : null),
    };
  };

  const inBuffer = (inst: Inst): Omit<Access, "inst" | "writes"> | null => {
    const isScalar = SCALAR_BUFFER_LOADS.has(inst.op);
    const descriptor = inst.args[isScalar ? 0 : 1]!;
    const object = objects.ofDescriptor("buffer", descriptor);
    if (isScalar) return { object, place: () => (object.reach?.isIndexed ? null : scalarPlace(inst)) };
    const [index, offset, scalarOffset] = inst.args.slice(2) as [Inst, Inst, Inst];
    const { bytes, format } = inst.data as MemoryAccess;
    const parts: Parts = [descriptor, offset, scalarOffset].map((value) => [value, 1]);
    if (isPointer(descriptor.args)) return { object, place: () => ({ parts, bytes }) };

    const layout = rules.bufferLayout!;
    const words = object.words ?? descriptor.args.map((word) => tracer.word(word));
    if (layout.isPrivate(origins, words)) return null;
    const width = format === undefined ? bytes : layout.texelBytes(origins, words, format);
    const isFixed = offset.op === op.constant && scalarOffset.op === op.constant;
    const end = isFixed ? Number(offset.data) + Number(scalarOffset.data) + (width ?? 16) : Infinity;
    if (object.reach) {
      object.reach.bytes = Math.max(object.reach.bytes, end);
      object.reach.isIndexed ||= !hasBits(index, 0);
    }
    const fitsRecord = (): boolean =>
      object.words !== undefined &&
      end <= ROW &&
      origins.relyOnZero("stride", origins.applyTo("less", layout.stride(origins, words), end), 1);
    const place: Access["place"] = () => {
      if (width === undefined || layout.isSwizzled(origins, words)) return null;
      if (hasBits(index, 0)) return !object.reach?.isIndexed || fitsRecord() ? { parts, bytes: width } : null;
      return fitsRecord() ? { parts: [...parts, [index, ROW]], bytes: width } : null;
    };
    return { object, place };
  };

  const describe = (inst: Inst): Omit<Access, "inst" | "writes"> | null => {
    if (IMAGE_OPS.has(inst.op)) return QUERIES.has(inst.op) ? null : inImage(inst);
    if (SCALAR_BUFFER_LOADS.has(inst.op)) return inBuffer(inst);
    if (SCALAR_LOADS.has(inst.op)) {
      // Outside kernels, compilers load only the driver's tables through a scalar pointer.
      if (inst.op === op.scalarLoad && !rules.kernel) return null;
      const object = objects.ofAddress(inst.args[0]!);
      const isArgument = object.words !== undefined && origins.row(object.words[0]!).op === "userData";
      return isArgument && inst.op === op.scalarLoad ? null : { object, place: () => scalarPlace(inst) };
    }
    const { space, bytes, address } = guestAccessOf(inst)!;
    if (space === "scratch") return null;
    if ((inst.data as MemoryAccess).invariant) return { object: CONSTANT, place: () => null };
    if (space === "buffer") return inBuffer(inst);
    const pointee = space === "shared" ? SHARED : objects.ofAddress(address[0]!);
    // A flat address that leads to shared memory has the offset in its low word.
    const object = space === "flat" && sharedBytes > 0 && !pointee.words ? ANY_FLAT : pointee;
    return { object, place: () => ({ parts: [[address[0]!, 1]], bytes }) };
  };

  const isOwnConstant = ({ kind, words }: MemoryObject): boolean =>
    kind === "buffer" &&
    words !== undefined &&
    !rules.kernel?.mutableRanges.length &&
    origins.codeOffset([words[0]!, words[1]!]) !== undefined;
  const found: Access[] = [];
  for (const inst of fn.withOp(ALL)) {
    const described = describe(inst);
    const writes = (inst.op.effects & Effect.Writes) !== 0;
    if (described === null) continue;
    const { object, place } = described;
    found.push({ inst, writes, object: !writes && isOwnConstant(object) ? CONSTANT : object, place });
  }
  return found;
}

/** The low bits of its address count as 0, so it may start up to three bytes early. */
function scalarPlace({ args, data }: Inst): ReturnType<Access["place"]> {
  return { parts: args.map((value) => [value, 1]), offset: (typeof data === "number" ? 4 * data : 0) - 3, bytes: 7 };
}

/** The host memory that stands in for one kind of guest memory. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Literals } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { type ScalarType, scalarOf, type Type, U32, type VectorType, VOID } from "../../ir/types.js";
import { withLiteral } from "../context.js";

export type Element = ScalarType | VectorType;

export interface Memory {
  /** The integer that it can always be accessed as. */
  readonly unit: ScalarType;
  /** The scope of its atomics, or undefined where no other invocation sees it. */
  readonly scope: number | undefined;
  /** Whether a load from any offset is harmless, so that it needs no branch around it. */
  readonly forgiving: boolean;
  /** Whether whole words are loaded and stored as atomics, which alone may race. */
  hasAtomicWords?: boolean;
  /** Whether it can also be accessed as this type. */
  allows(type: Element): boolean;
  /** A pointer to the element that holds the byte at `offset`. */
  pointer(b: Builder, offset: Inst, type: Element): Inst;
  /** A pointer to a unit by its index, where the memory is an array of them. */
  unitPointer?(b: Builder, index: Inst): Inst;
  /** `pointer` for an atomic, where that differs. */
  atomicPointer?(b: Builder, offset: Inst, type: Element): Inst;
  /** SPIR-V's memory operands for a load or store. */
  operands?(type: Element): Literals;
}

/** Where an access starts. */
export interface Place {
  memory: Memory;
  /** In bytes. */
  offset: Inst;
  /** A power of two that divides the offset. */
  alignment: number;
}

export function sizeOf(type: Type): number {
  if (type === U32) return 4;
  return (scalarOf(type).bits / 8) * (type.kind === "vector" ? type.count : 1);
}

/** The index of the element that holds a byte. */
export function elementIndex(b: Builder, offset: Inst, type: Element): Inst {
  return withLiteral(b, op.lshr, offset, 31 - Math.clz32(sizeOf(type)));
}

/** The place some bytes further on. */
export function advance(b: Builder, { memory, offset, alignment }: Place, bytes: number): Place {
  if (bytes === 0) return { memory, offset, alignment };
  return { memory, offset: withLiteral(b, op.iadd, offset, bytes), alignment: Math.min(alignment, bytes & -bytes) };
}

/** A pointer to one of the words from an aligned place on. They share the first one's index, where there is one. */
export function wordPointer(b: Builder, place: Place, word: number): Inst {
  const { memory, offset } = place;
  if (memory.unitPointer === undefined) return memory.pointer(b, advance(b, place, 4 * word).offset, U32);
  return memory.unitPointer(b, withLiteral(b, op.iadd, elementIndex(b, offset, U32), word));
}

export function atomicPointer(b: Builder, memory: Memory, offset: Inst, type: Element): Inst {
  return memory.atomicPointer?.(b, offset, type) ?? memory.pointer(b, offset, type);
}

export function loadElement(b: Builder, memory: Memory, offset: Inst, type: Element): Inst {
  return b.emit(op.load, type, [memory.pointer(b, offset, type)], memory.operands?.(type));
}

export function storeElement(b: Builder, memory: Memory, offset: Inst, value: Inst): void {
  const type = value.type as Element;
  b.emit(op.store, VOID, [memory.pointer(b, offset, type), value], memory.operands?.(type));
}

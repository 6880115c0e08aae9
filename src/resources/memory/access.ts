/**
 * Loads, stores and atomics of any size at any alignment, on memory that may offer nothing but whole words.
 * An access that is known to be aligned is one plain access, as wide as the memory allows.
 */

import type { Builder } from "../../ir/builder.js";
import { componentsOf, type GuestAccess, vectorOf, wordsType } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import type { AtomicKind, MemoryOrder } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { intType, U32, U64, VOID } from "../../ir/types.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { onlyIf, withLiteral } from "../context.js";
import { atomicAt, relaxed, updateAtomically, updatedValue } from "./atomics.js";
import {
  advance,
  atomicPointer,
  type Element,
  loadElement,
  type Memory,
  type Place,
  sizeOf,
  storeElement,
  wordPointer,
} from "./memory.js";
import { ordered } from "./order.js";

export type Transfer = Pick<GuestAccess, "kind" | "bytes" | "atomic" | "predicate" | "data" | "slot" | "array"> &
  MemoryOrder;

/** Carries out an access where its predicate holds and it is in range. Out of range, it gives zeros. */
export function perform(b: Builder, access: Transfer, at: Place, inRange: Inst = b.bool(true)): Inst[] {
  const place = access.kind === "atomic" ? at : ordered(at, access, access.kind);
  if (access.kind === "load" && place.memory.forgiving) {
    const words = load(b, place, access.bytes);
    return inRange === b.fn.true ? words : words.map((word) => b.select(inRange, word, b.u32(0)));
  }
  return onlyIf(b, b.and(access.predicate, inRange), () => {
    if (access.kind === "load") return load(b, place, access.bytes);
    if (access.kind === "atomic") return [atomic(b, place, access.atomic!, access.data)];
    store(b, place, access.bytes, access.data);
    return [];
  });
}

/** The widest run of words, from `place` on, that can be one access. */
function widestRun({ memory, alignment }: Place, words: number): number {
  let run = words >= 4 ? 4 : words >= 2 ? 2 : 1;
  while (run > 1 && (4 * run > alignment || !memory.allows(wordsType(run) as Element))) run >>= 1;
  return run;
}

/** How far a byte lies from the start of the `unitBytes` bytes around it, in bits. */
function bitPosition(b: Builder, { offset, alignment }: Place, unitBytes: number): Inst {
  return alignment >= unitBytes
    ? b.u32(0)
    : withLiteral(b, op.shl, withLiteral(b, op.bitAnd, offset, unitBytes - 1), 3);
}

function load(b: Builder, place: Place, bytes: number): Inst[] {
  if (place.memory.unit.bits < 32) return loadPieces(b, place, bytes);
  if (place.alignment < Math.min(bytes, 4)) return loadUnaligned(b, place, bytes);
  if (bytes < 4 && place.memory.allows(intType(8 * bytes))) {
    return [b.convert(op.uconvert, U32, loadElement(b, place.memory, place.offset, intType(8 * bytes)))];
  }
  if (bytes < 4) {
    return [b.op(op.ubfe, loadWord(b, place.memory, place.offset), bitPosition(b, place, 4), b.u32(8 * bytes))];
  }
  const { memory } = place;
  const words: Inst[] = [];
  while (words.length < bytes / 4) {
    const next = advance(b, place, 4 * words.length);
    const run = widestRun(next, bytes / 4 - words.length);
    if (run > 1) words.push(...componentsOf(b, loadElement(b, memory, next.offset, wordsType(run) as Element)));
    else if (memory.unit !== U32) words.push(loadWord(b, memory, next.offset));
    else if (memory.hasAtomicWords) words.push(onWord(b, op.atomicLoad, next));
    else words.push(b.emit(op.load, U32, [wordPointer(b, place, words.length)], memory.operands?.(U32)));
  }
  return words;
}

/** From memory whose unit is less than a word, and divides every offset. */
function loadPieces(b: Builder, place: Place, bytes: number): Inst[] {
  const { memory } = place;
  const words = times(Math.ceil(bytes / 4), () => b.u32(0));
  for (let at = 0; at < bytes; at += sizeOf(memory.unit)) {
    const piece = b.convert(op.uconvert, U32, loadElement(b, memory, advance(b, place, at).offset, memory.unit));
    words[at >> 2] = b.op(op.bitOr, words[at >> 2]!, withLiteral(b, op.shl, piece, 8 * (at & 3)));
  }
  return words;
}

function onWord(b: Builder, opcode: Op, { memory, offset }: Place, ...values: Inst[]): Inst {
  return relaxed(b, opcode, atomicPointer(b, memory, offset, U32), memory.scope!, values);
}

/** The aligned word that holds a byte. */
function loadWord(b: Builder, memory: Memory, offset: Inst): Inst {
  const unit = loadElement(b, memory, offset, memory.unit);
  if (memory.unit === U32) return unit;
  return b.select(withLiteral(b, op.ieq, withLiteral(b, op.bitAnd, offset, 4), 0), b.low32(unit), b.high32(unit));
}

/** Loads every word that holds one of the bytes, and shifts them into place. No branch, and no byte too many. */
function loadUnaligned(b: Builder, place: Place, bytes: number): Inst[] {
  const count = Math.ceil(bytes / 4);
  const starts = [...times(count, (index) => 4 * index), bytes - 1];
  const covering = starts.map((start) => loadWord(b, place.memory, advance(b, place, start).offset));
  const shift = bitPosition(b, place, 4);
  const rest = b.op(op.isub, b.u32(31), shift);
  return covering.slice(0, count).map((word, index) => {
    // In two steps, since a shift by 32 is undefined.
    const upper = b.op(op.shl, withLiteral(b, op.shl, covering[index + 1]!, 1), rest);
    const joined = b.op(op.bitOr, b.op(op.lshr, word, shift), upper);
    return bytes < 4 ? withLiteral(b, op.bitAnd, joined, 2 ** (8 * bytes) - 1) : joined;
  });
}

function store(b: Builder, place: Place, bytes: number, words: readonly Inst[]): void {
  const natural = Math.min(bytes, 4);
  const { unit } = place.memory;
  if (unit.bits < 32) {
    for (let at = 0; at < bytes; at += sizeOf(unit)) {
      storePart(b, advance(b, place, at), sizeOf(unit), withLiteral(b, op.lshr, words[at >> 2]!, 8 * (at & 3)));
    }
    return;
  }
  if (place.alignment >= natural) {
    storeAligned(b, place, bytes, words);
    return;
  }
  b.ifElse(
    withLiteral(b, op.ieq, withLiteral(b, op.bitAnd, place.offset, natural - 1), 0),
    () => storeAligned(b, { ...place, alignment: natural }, bytes, words),
    () => storeByteByByte(b, place, bytes, words),
  );
}

function storeAligned(b: Builder, place: Place, bytes: number, words: readonly Inst[]): Inst[] {
  const { memory } = place;
  for (let done = 0; done < words.length; ) {
    const next = advance(b, place, 4 * done);
    const run = widestRun(next, words.length - done);
    if (run > 1) storeElement(b, memory, next.offset, vectorOf(b, words.slice(done, done + run)));
    else if (bytes < 4 || memory.unit !== U32) storePart(b, next, Math.min(bytes, 4), words[done]!);
    else if (memory.hasAtomicWords) onWord(b, op.atomicStore, next, words[done]!);
    else b.emit(op.store, VOID, [wordPointer(b, place, done), words[done]!], memory.operands?.(U32));
    done += run;
  }
  return [];
}

function storeByteByByte(b: Builder, { memory, offset }: Place, bytes: number, words: readonly Inst[]): Inst[] {
  const all = vectorOf(b, [...words]);
  b.doWhile([b.u32(0)], ([index]) => {
    const word = words.length === 1 ? all : b.emit(op.extractDynamic, U32, [all, withLiteral(b, op.lshr, index!, 2)]);
    const byte = b.op(op.lshr, word, withLiteral(b, op.shl, withLiteral(b, op.bitAnd, index!, 3), 3));
    storePart(b, { memory, offset: b.op(op.iadd, offset, index!), alignment: 1 }, 1, byte);
    const next = withLiteral(b, op.iadd, index!, 1);
    return { values: [next], again: withLiteral(b, op.ult, next, bytes) };
  });
  return [];
}

/** Stores the low bytes of a word, at their own alignment. */
function storePart(b: Builder, place: Place, bytes: number, word: Inst): void {
  const type = intType(8 * bytes);
  if (type === place.memory.unit || place.memory.allows(type)) {
    storeElement(b, place.memory, place.offset, b.convert(op.uconvert, type, word));
  } else updatePart(b, place, bytes, () => word);
}

/** Changes a few bytes of a unit without undoing what other invocations write beside them. Gives their old value. */
function updatePart(b: Builder, place: Place, bytes: number, update: (old: Inst) => Inst): Inst {
  const { memory, offset } = place;
  const shift = bitPosition(b, place, sizeOf(memory.unit));
  const mask = b.op(op.shl, b.int(memory.unit, 2 ** (8 * bytes) - 1), shift);
  const partOf = (unit: Inst) => b.convert(op.uconvert, U32, b.op(op.lshr, b.op(op.bitAnd, unit, mask), shift));
  const merged = (unit: Inst) => {
    const part = b.op(op.shl, b.convert(op.uconvert, memory.unit, update(partOf(unit))), shift);
    return b.op(op.bitXor, unit, b.op(op.bitAnd, b.op(op.bitXor, unit, part), mask));
  };
  if (memory.scope !== undefined) {
    return partOf(updateAtomically(b, atomicPointer(b, memory, offset, memory.unit), memory.scope, merged));
  }
  const old = loadElement(b, memory, offset, memory.unit);
  storeElement(b, memory, offset, merged(old));
  return partOf(old);
}

/** The hardware takes atomics to be aligned. */
function atomic(b: Builder, { memory, offset }: Place, kind: AtomicKind, values: readonly Inst[]): Inst {
  const type = values[0]!.type as Element;
  const place = { memory, offset, alignment: sizeOf(type) };
  if (memory.scope === undefined) return updatePrivately(b, place, kind, values);
  if (type === memory.unit || memory.allows(type)) {
    return atomicAt(b, atomicPointer(b, memory, offset, type), memory.scope, kind, values);
  }
  if (type === U32) return updatePart(b, place, 4, (old) => updatedValue(b, kind, old, values));
  throw unsupported("the host has no 64-bit atomics on this memory", {
    offset: b.offset,
    advice: "Use a host with shaderBufferInt64Atomics and shaderSharedInt64Atomics.",
  });
}

function updatePrivately(b: Builder, place: Place, kind: AtomicKind, values: readonly Inst[]): Inst {
  const wide = values[0]!.type === U64;
  const [low, high] = load(b, place, place.alignment);
  const old = wide ? b.pack64(low!, high!) : low!;
  const updated = updatedValue(b, kind, old, values);
  store(b, place, place.alignment, wide ? [b.low32(updated), b.high32(updated)] : [updated]);
  return old;
}

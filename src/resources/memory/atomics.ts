/** Atomics: SPIR-V's own where it has them, and else a loop around a compare-and-exchange. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import type { AtomicKind } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { floatType, intType, type PointerType, scalarOf, VOID } from "../../ir/types.js";

const NATIVE: Partial<Record<AtomicKind, Op>> = {
  exchange: op.atomicExchange,
  add: op.atomicAdd,
  sub: op.atomicSub,
  smin: op.atomicSMin,
  umin: op.atomicUMin,
  smax: op.atomicSMax,
  umax: op.atomicUMax,
  and: op.atomicAnd,
  or: op.atomicOr,
  xor: op.atomicXor,
  compareExchange: op.atomicCompareExchange,
};

type Update = (b: Builder, old: Inst, first: Inst, second: Inst) => Inst;

const asFloat = (b: Builder, bits: Inst): Inst => b.bitcast(floatType(scalarOf(bits.type).bits), bits);

function onIntegers(opcode: Op): Update {
  return (b, old, value) => b.op(opcode, old, value);
}

function onFloats(opcode: Op): Update {
  return (b, old, value) => b.bitcast(old.type, b.op(opcode, asFloat(b, old), asFloat(b, value)));
}

/** What each kind leaves in memory. */
const UPDATES: Record<AtomicKind, Update> = {
  exchange: (_b, _old, value) => value,
  add: onIntegers(op.iadd),
  sub: onIntegers(op.isub),
  smin: onIntegers(op.smin),
  umin: onIntegers(op.umin),
  smax: onIntegers(op.smax),
  umax: onIntegers(op.umax),
  and: onIntegers(op.bitAnd),
  or: onIntegers(op.bitOr),
  xor: onIntegers(op.bitXor),
  fadd: onFloats(op.fadd),
  fmin: onFloats(op.nmin),
  fmax: onFloats(op.nmax),
  increment: (b, old, top) =>
    b.select(b.op(op.uge, old, top), b.int(old.type, 0), b.op(op.iadd, old, b.int(old.type, 1))),
  decrement: (b, old, top) => {
    const less = b.op(op.isub, old, b.int(old.type, 1));
    return b.select(b.op(op.uge, less, top), top, less);
  },
  reverseSub: (b, old, value) => b.op(op.isub, value, old),
  clampedSub: (b, old, value) => b.op(op.isub, old, b.op(op.umin, old, value)),
  compareExchange: (b, old, value, expected) => b.select(b.op(op.ieq, old, expected), value, old),
  fcompareExchange: (b, old, value, expected) =>
    b.select(b.op(op.foeq, asFloat(b, old), asFloat(b, expected)), value, old),
  maskOr: (b, old, cleared, set) => b.op(op.bitOr, b.op(op.bitAnd, old, b.op(op.bitNot, cleared)), set),
  wrap: (b, old, less, more) => b.select(b.op(op.uge, old, less), b.op(op.isub, old, less), b.op(op.iadd, old, more)),
};

export function updatedValue(b: Builder, kind: AtomicKind, old: Inst, values: readonly Inst[]): Inst {
  return UPDATES[kind](b, old, values[0]!, values[1]!);
}

/** The guest's atomics are relaxed: its compilers order them with fences of their own. */
export function relaxed(b: Builder, opcode: Op, pointer: Inst, scope: number, values: readonly Inst[]): Inst {
  const { pointee } = pointer.type as PointerType;
  const semantics = opcode === op.atomicCompareExchange ? [b.u32(0), b.u32(0)] : [b.u32(0)];
  const args = [pointer, b.u32(scope), ...semantics, ...values.map((value) => b.bitcast(pointee, value))];
  if (opcode === op.atomicStore) return b.emit(opcode, VOID, args);
  return b.bitcast(intType(scalarOf(pointee).bits), b.emit(opcode, pointee, args));
}

/** Replaces what a pointer leads to with `update` of it, atomically, and gives the old value. */
export function updateAtomically(b: Builder, pointer: Inst, scope: number, update: (old: Inst) => Inst): Inst {
  const [old] = b.doWhile([relaxed(b, op.atomicLoad, pointer, scope, [])], ([expected]) => {
    const found = relaxed(b, op.atomicCompareExchange, pointer, scope, [update(expected!), expected!]);
    return { values: [found], again: b.op(op.ine, found, expected!) };
  });
  return old!;
}

export function atomicAt(b: Builder, pointer: Inst, scope: number, kind: AtomicKind, values: readonly Inst[]): Inst {
  const native = NATIVE[kind];
  if (native) return relaxed(b, native, pointer, scope, values);
  return updateAtomically(b, pointer, scope, (old) => updatedValue(b, kind, old, values));
}

/** DS: the local data share, and the global one, which the host keeps in guest memory at `gdsAddress`. */

import { type GuestLocation, guestAtomic, guestLoad } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { AtomicKind } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { ldsFields } from "../isa/fields.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { type Atomic, atomicFrom, loadInto, type Place, storeFrom, type Width, widthOf } from "./transfers.js";

/** By operation, and for some by the letter of their type. */
const ATOMICS: Record<string, AtomicKind> = {
  add: "add",
  add_f: "fadd",
  sub: "sub",
  rsub: "reverseSub",
  inc: "increment",
  dec: "decrement",
  min_i: "smin",
  min_u: "umin",
  min_f: "fmin",
  max_i: "smax",
  max_u: "umax",
  max_f: "fmax",
  and: "and",
  or: "or",
  xor: "xor",
  mskor: "maskOr",
  cmpst: "compareExchange",
  cmpst_f: "fcompareExchange",
  wrxchg: "exchange",
  write: "exchange",
  wrap: "wrap",
};

function atomicOf({ name }: Opcode): Atomic | undefined {
  const [, operation, type, bits] = /^ds_([a-z]+).*_([biuf])(32|64)$/.exec(name) ?? [];
  const kind = ATOMICS[`${operation}_${type}`] ?? ATOMICS[operation!];
  return kind && { kind, words: Number(bits) / 32 };
}

function inLds(cx: Lifter, offset: Inst): GuestLocation {
  return { space: "shared", predicate: cx.active, address: [offset] };
}

/** For GDS, M0 holds the start of the shader's part in its high half, and the size in its low half. */
function locate(cx: Lifter, inst: Instruction, offset: Inst): GuestLocation {
  if (!ldsFields(inst).gds) return inLds(cx, offset);
  const { b } = cx;
  const m0 = cx.read(Operand.m0);
  return inGds(cx, b.add(b.field(m0, 16, 16), offset), b.and(cx.active, b.ult(offset, b.field(m0, 0, 16))));
}

export function inGds({ b }: Lifter, offset: Inst, predicate: Inst): GuestLocation {
  const half = (name: string): Inst => b.emit(op.hostWord, U32, [], `gdsAddress.${name}`);
  const address = b.add(b.pack64(half("low"), half("high")), b.pack64(offset, b.u32(0)));
  return { space: "global", predicate, address: [address] };
}

function overExec(cx: Lifter, count: (half: Inst, index: number) => Inst): Inst {
  const { b } = cx;
  const exec = cx.readMask(Operand.execLo);
  const halves = cx.waveSize === 64 ? [b.low32(exec), b.high32(exec)] : [exec];
  return halves.map(count).reduce((sum, part) => b.add(sum, part));
}

/** Whether no active lane comes before this one. */
export function isFirstActive(cx: Lifter): Inst {
  const below = overExec(cx, (half, index) => cx.b.emit(op.countBelow, U32, [half], index));
  return cx.b.eq(below, 0);
}

function addressed(cx: Lifter, inst: Instruction, offset = ldsFields(inst).offset): GuestLocation {
  return limited(cx, inst, cx.b.add(cx.read(ldsFields(inst).address), offset));
}

/** On GCN, LDS ends where M0 says. Compilers put that past all that there is. */
function limited(cx: Lifter, inst: Instruction, offset: Inst): Place {
  const at = locate(cx, inst, offset);
  if (!inst.isGfx7 || at.space !== "shared") return at;
  const { b } = cx;
  const limit = b.field(cx.read(Operand.m0), 0, 17);
  const isInside = b.or(b.on(op.uge, limit, cx.module.sharedBytes), b.ult(offset, limit));
  return { ...at, predicate: b.and(at.predicate, isInside), isInside };
}

/** The lane's own word, in a row that starts at M0. */
export function laneSlot(cx: Lifter, offset: number): GuestLocation {
  const { b } = cx;
  return inLds(cx, b.add(b.add(b.field(cx.read(Operand.m0), 0, 16), b.shl(cx.laneId(), 2)), offset));
}

function single(opcode: Opcode): Lift {
  const width = widthOf(opcode);
  return (cx, inst) => {
    const { result, data0, offset } = ldsFields(inst);
    const at = opcode.name.includes("addtid") ? laneSlot(cx, offset) : addressed(cx, inst);
    if (opcode.results.length > 0) loadInto(cx, result, at, width);
    else storeFrom(cx, data0, at, width);
  };
}

/** Two accesses, whose offsets count elements, or rows of 64 of them. */
function pair(opcode: Opcode): Lift {
  const words = opcode.name.endsWith("b64") ? 2 : 1;
  const width: Width = { bytes: 4 * words, signed: false, half: undefined };
  const step = width.bytes * (opcode.name.includes("st64") ? 64 : 1);
  return (cx, inst) => {
    const { result, data0, data1, offset0, offset1 } = ldsFields(inst);
    // Equal offsets make one access, with the first data. Both results get what it finds.
    const offsets = offset0 === offset1 && !opcode.name.startsWith("ds_read") ? [offset0] : [offset0, offset1];
    const places = offsets.map((offset) => addressed(cx, inst, offset * step));
    const data = [data0, data1];
    if (opcode.name.startsWith("ds_wrxchg")) {
      const old = places.map((at, index) => atomicFrom(cx, [data[index]!], at, { kind: "exchange", words }));
      for (const index of [0, 1]) cx.writeValue(result + index * words, old[index] ?? old[0]!);
      return;
    }
    for (const [index, at] of places.entries()) {
      if (opcode.results.length > 0) loadInto(cx, result + index * words, at, width);
      else storeFrom(cx, data[index]!, at, width);
    }
  };
}

function atomic({ name, results, sources }: Opcode, kind: Atomic): Lift {
  return (cx, inst) => {
    const { result, data0, data1 } = ldsFields(inst);
    // Unlike the other encodings, DS puts the expected value first.
    const registers = name.startsWith("ds_cmpst") ? [data1, data0] : [data0, data1].slice(0, sources.length - 1);
    const old = atomicFrom(cx, registers, addressed(cx, inst), kind);
    if (results.length > 0) cx.writeValue(result, old);
  };
}

/** The operand is in memory too, a signed number of words away. The instruction holds it, or the address's top bits do. */
function fromMemory({ kind, words }: Atomic): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const { address, offset } = ldsFields(inst);
    const whole = cx.read(address);
    const [target, distance] = bit(offset, 15)
      ? [b.field(whole, 0, 17), b.ashr(whole, 17)]
      : [whole, b.u32((offset << 17) >> 17)];
    const [low, high] = guestLoad(b, limited(cx, inst, b.add(target, b.shl(distance, 2))), { bytes: 4 * words });
    guestAtomic(b, limited(cx, inst, target), { bytes: 4 * words, atomic: kind }, [high ? b.pack64(low!, high) : low!]);
  };
}

/** Moves a counter by the number of active lanes, and gives each of them its old value. */
function counter(kind: "add" | "sub"): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const { result, offset, gds } = ldsFields(inst);
    const isFirst = isFirstActive(cx);
    const at = locate(cx, inst, b.add(gds ? b.u32(0) : b.field(cx.read(Operand.m0), 0, 16), offset));
    const lanes = overExec(cx, (half) => b.op(op.bitCount, half));
    const old = guestAtomic(b, { ...at, predicate: b.and(at.predicate, isFirst) }, { bytes: 4, atomic: kind }, [lanes]);
    cx.write(result, b.emit(op.readFirstLane, U32, [old, cx.active]));
  };
}

/** Each of two words is replaced, less its top bit, where that bit is set in the new one. */
const conditionalExchange: Lift = (cx, inst) => {
  const { b } = cx;
  const { result, address, data0, offset } = ldsFields(inst);
  const start = b.bitAnd(b.add(cx.read(address), offset), 0xfff8);
  const old = cx.readWords(data0, 2).map((word, index) => {
    const replaced = b.ashr(word, 31);
    const operands = [replaced, b.bitAnd(b.bitAnd(word, replaced), 0x7fff_ffff)];
    return guestAtomic(b, limited(cx, inst, b.add(start, 4 * index)), { bytes: 4, atomic: "maskOr" }, operands);
  });
  cx.writeWords(result, old);
};

const IRREGULAR: Record<string, Lift> = {
  ds_append: counter("add"),
  ds_consume: counter("sub"),
  ds_condxchg32_rtn_b64: conditionalExchange,
};

export function ldsLift(opcode: Opcode): Lift | undefined {
  const { name, encoding, traits } = opcode;
  if (encoding !== "DS" || traits & Trait.gds) return undefined;
  if (name in IRREGULAR) return IRREGULAR[name];
  if (traits & Trait.pair) return pair(opcode);
  const kind = atomicOf(opcode);
  if (name.includes("_src2_")) return fromMemory(kind!);
  if (/^ds_(read|write)_/.test(name)) return single(opcode);
  return kind && atomic(opcode, kind);
}

/** What the memory encodings share: reading a mnemonic, and moving data between registers and an access. */

import { type GuestLocation, guestAtomic, guestLoad, guestStore } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { AtomicKind } from "../../../ir/ops/guest-memory.js";
import { times } from "../../../support/lists.js";
import { OPERAND_DWORDS, type Opcode } from "../isa/opcode.js";
import type { Lifter } from "../lift/lifter.js";

/** How a plain load or store maps bytes to registers. */
export interface Width {
  bytes: number;
  signed: boolean;
  /** The half of the register that it uses, leaving the other alone. */
  half: 0 | 1 | undefined;
}

export function widthOf({ name, results, sources }: Opcode): Width {
  const words = OPERAND_DWORDS[results[0] ?? sources.at(-1)!];
  return {
    bytes: /byte|_[biu]8/.test(name) ? 1 : /short|_[biu]16/.test(name) ? 2 : 4 * words,
    signed: /_sbyte|_sshort|_i8|_i16/.test(name),
    half: name.endsWith("_d16_hi") ? 1 : name.endsWith("_d16") ? 0 : undefined,
  };
}

/** Where `isInside` does not hold, an access finds 0. */
export type Place = GuestLocation & { isInside?: Inst };

const orZero = ({ b }: Lifter, { isInside }: Place, value: Inst): Inst =>
  isInside ? b.select(isInside, value, b.fn.zero(value.type)) : value;

export function loadWords(cx: Lifter, at: Place, { bytes, signed }: Width): Inst[] {
  const words = guestLoad(cx.b, at, { bytes }).map((word) => orZero(cx, at, word));
  return signed ? [cx.b.signedField(words[0]!, 0, 8 * bytes)] : words;
}

export function loadInto(cx: Lifter, register: number, at: GuestLocation, width: Width): void {
  const words = loadWords(cx, at, width);
  if (width.half === undefined) cx.writeWords(register, words);
  else cx.write(register, cx.b.insert(cx.read(register), words[0]!, 16 * width.half, 16));
}

export function storeFrom(cx: Lifter, register: number, at: GuestLocation, { bytes, half }: Width): void {
  const words = half ? [cx.b.field(cx.read(register), 16, 16)] : cx.readWords(register, Math.ceil(bytes / 4));
  guestStore(cx.b, at, { bytes }, words);
}

/** The halves of consecutive registers, each in a word of its own. */
export function readHalves(cx: Lifter, first: number, count: number): Inst[] {
  return times(count, (index) => cx.b.field(cx.read(first + (index >> 1)), 16 * (index & 1), 16));
}

/** The inverse. An odd half out leaves the rest of its register alone. */
export function writeHalves(cx: Lifter, first: number, halves: readonly Inst[]): void {
  for (const [index, half] of halves.entries()) {
    const register = first + (index >> 1);
    cx.write(register, cx.b.insert(cx.read(register), half, 16 * (index & 1), 16));
  }
}

const ATOMICS: Record<string, AtomicKind> = {
  swap: "exchange",
  cmpswap: "compareExchange",
  fcmpswap: "fcompareExchange",
  rsub: "reverseSub",
  csub: "clampedSub",
  inc: "increment",
  dec: "decrement",
};

export interface Atomic {
  kind: AtomicKind;
  /** Registers that each operand, and the result, takes. */
  words: number;
}

/** Of a buffer, flat, scalar or image opcode. Kinds that the table lacks are spelt as ours are. */
export function atomicOf({ name }: Opcode): Atomic {
  const word = /atomic_([a-z]+)/.exec(name)![1]!;
  return { kind: ATOMICS[word] ?? (word as AtomicKind), words: name.endsWith("_x2") ? 2 : 1 };
}

/** The registers of an atomic's operands, where they lie in a row. */
export function operandRegisters({ kind, words }: Atomic, first: number): number[] {
  return kind === "compareExchange" || kind === "fcompareExchange" ? [first, first + words] : [first];
}

export function readValue(cx: Lifter, register: number, words: number): Inst {
  return words === 2 ? cx.read64(register) : cx.read(register);
}

/** Gives what memory held before. */
export function atomicFrom(cx: Lifter, registers: readonly number[], at: GuestLocation, { kind, words }: Atomic): Inst {
  const values = registers.map((register) => readValue(cx, register, words));
  return orZero(cx, at, guestAtomic(cx.b, at, { bytes: 4 * words, atomic: kind }, values));
}

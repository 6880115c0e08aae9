/** Identities on integers. */

import { BUDGETS } from "../../support/budgets.js";
import { lowBits } from "../bits.js";
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import type { Op } from "../op.js";
import type { MemoryAccess } from "../ops/guest-memory.js";
import { op } from "../ops/index.js";
import { BOOL, isScalar, type Type, U32 } from "../types.js";
import { sourceOfBits } from "./fields.js";
import { hasBits, type Identities, type Identity, isAllOnes, isConstant } from "./rule.js";

/** (x ∘ c1) ∘ c2 → x ∘ (c1 ∘ c2) */
function gatherConstants(b: Builder, opcode: Op, x: Inst, y: Inst): Inst | null {
  if (x.op !== opcode || !isConstant(y) || !isConstant(x.args[1]!) || x.type !== y.type) return null;
  return b.op(opcode, x.args[0]!, b.op(opcode, x.args[1]!, y));
}

/** (a ^ b) ^ b → a, which undoes a swap of two registers by three xors. */
function cancelled(both: Inst, one: Inst): Inst | null {
  if (both.op !== op.bitXor) return null;
  return both.args[0] === one ? both.args[1]! : both.args[1] === one ? both.args[0]! : null;
}

const NARROW_LOADS = ["bufferLoad", "globalLoad", "sharedLoad"];

/** The bits of a word that may be set, as far as the instruction that made it tells. */
export function possibleBits(value: Inst, depth: number = BUDGETS.knownBitsDepth): number {
  if (isConstant(value)) return (value.data as number) | 0;
  if (depth === 0 || value.args.length === 0) return -1;
  const first = value.args[0]!;
  const second = value.args[1];
  if (value.op === op.bitAnd) return possibleBits(first, depth - 1) & possibleBits(second!, depth - 1);
  if (value.op === op.bitOr || value.op === op.bitXor) {
    return possibleBits(first, depth - 1) | possibleBits(second!, depth - 1);
  }
  if (value.op === op.select) return possibleBits(second!, depth - 1) | possibleBits(value.args[2]!, depth - 1);
  if (value.op === op.shl && isConstant(second!)) return possibleBits(first, depth - 1) << Number(second!.data);
  if (value.op === op.lshr && isConstant(second!)) return (possibleBits(first, depth - 1) >>> Number(second!.data)) | 0;
  if (value.op === op.ubfe && isConstant(value.args[2]!)) return lowBits(Number(value.args[2]!.data));
  if (value.op === op.uconvert && isScalar(first.type) && first.type.bits < 32) return (1 << first.type.bits) - 1;
  if (NARROW_LOADS.includes(value.op.name)) return lowBits(Math.min(8 * (value.data as MemoryAccess).bytes, 32));
  if (value.op === op.umulHigh && isConstant(second!) && value.type === U32) {
    return lowBits(
      32 - Math.clz32(Math.floor(((possibleBits(first, depth - 1) >>> 0) * Number(second!.data)) / 2 ** 32) + 1),
    );
  }
  if (value.op === op.iadd) return possibleSum(possibleBits(first, depth - 1) | possibleBits(second!, depth - 1));
  return -1;
}

/** A sum keeps its operands' common trailing zeros, and is at most one bit longer than they are. */
function possibleSum(either: number): number {
  return (-1 >>> Math.max(Math.clz32(either) - 1, 0)) & -(either & -either);
}

function isFlag({ op: opcode, args }: Inst): boolean {
  if (opcode !== op.select) return false;
  return hasBits(args[1]!, 1) ? hasBits(args[2]!, 0) : hasBits(args[1]!, 0) && hasBits(args[2]!, 1);
}

/** (c ? 1 : 0) & (d ? 1 : 0) → c && d ? 1 : 0, for ACO's booleans in scalar registers. */
function onFlags(b: Builder, connective: Op, x: Inst, y: Inst): Inst | null {
  if (x.type !== U32 || !isFlag(x) || !isFlag(y)) return null;
  const isSet = ({ args }: Inst): Inst => (hasBits(args[1]!, 1) ? args[0]! : b.not(args[0]!));
  return b.select(b.op(connective, isSet(x), isSet(y)), b.u32(1), b.u32(0));
}

/** The operand of an `or` that alone can have some bits. */
function onlyPartIn({ op: opcode, args }: Inst, bits: number): Inst | undefined {
  return opcode === op.bitOr ? args.find((_, index) => (possibleBits(args[1 - index]!) & bits) === 0) : undefined;
}

/** A field is read from where its bits were before they were packed. */
function extractField(opcode: Op): Identity {
  return (b, type, args) => {
    const [word, offset, count] = args as [Inst, Inst, Inst];
    if (type !== U32 || !isConstant(offset) || !isConstant(count) || count.data === 0) return null;
    const [first, length] = [Number(offset.data), Number(count.data)];
    if (first + length > 32) return null;
    const [inner, shift, innerLength] = word.args as [Inst, Inst, Inst];
    const from = (value: Inst, start: number): Inst => b.op(opcode, value, b.u32(start), count);
    const source = sourceOfBits(word, lowBits(length) << first);
    if (source) return from(source.value, first - source.shift);
    const part = onlyPartIn(word, lowBits(length) << first);
    if (part) return from(part, first);
    if (word.op === op.shl && isConstant(shift) && first >= Number(shift.data))
      return from(inner, first - Number(shift.data));
    if (
      word.op === op.ubfe &&
      isConstant(shift) &&
      isConstant(innerLength) &&
      first + length <= Number(innerLength.data)
    ) {
      return from(inner, first + Number(shift.data));
    }
    const fits = length === 32 || possibleBits(word) >>> 0 < 2 ** (first + length - Number(opcode === op.sbfe));
    return fits ? b.op(op.lshr, word, offset) : null;
  };
}

/** ((x >> n) << n) | (x & (2^n - 1)) → x, which is how a thread's index comes back from its wave's and its lane's. */
function rejoined(high: Inst, low: Inst): Inst | null {
  if (high.op !== op.shl || low.op !== op.bitAnd || !isConstant(high.args[1]!) || low.type !== U32) return null;
  const [shifted, count] = high.args as [Inst, Inst];
  const isSplit = shifted.op === op.lshr && shifted.args[0] === low.args[0] && shifted.args[1] === count;
  return isSplit && hasBits(low.args[1]!, 2 ** Number(count.data) - 1) ? low.args[0]! : null;
}

/** The lanes below this one in both words of a full mask are as many as its number, whatever is added between the two. */
function laneNumber(b: Builder, count: Inst, rest: Inst): Inst | null {
  const countsAll = (value: Inst, half: number): boolean =>
    value.op === op.countBelow && value.data === half && isAllOnes(value.args[0]!);
  if (count.op !== op.countBelow || !isAllOnes(count.args[0]!)) return null;
  const terms = rest.op === op.iadd ? rest.args : [rest, b.u32(0)];
  const at = terms.findIndex((term) => countsAll(term, 1 - op.countBelow.of(count)));
  return at < 0 ? null : b.op(op.iadd, b.emit(op.laneId, U32, []), terms[1 - at]!);
}

function bitAnd(b: Builder, type: Type, args: Inst[]): Inst | null {
  const x = args[0]!;
  const y = args[1]!;
  if (x.type !== type || y.type !== type) return null;
  if (x === y || isAllOnes(y)) return x;
  if (!isConstant(y)) return onFlags(b, op.and, x, y);
  if (hasBits(y, 0)) return y;
  if (type === U32) {
    const possible = possibleBits(x);
    if ((possible & ~(y.data as number)) === 0) return x;
    if ((possible & (y.data as number)) === 0) return b.u32(0);
    const part = onlyPartIn(x, y.data as number);
    if (part) return b.op(op.bitAnd, part, y);
    const source = sourceOfBits(x, y.data as number);
    if (source?.shift === 0) return b.op(op.bitAnd, source.value, y);
  }
  return gatherConstants(b, op.bitAnd, x, y);
}

function shiftRight(b: Builder, type: Type, args: Inst[]): Inst | null {
  const x = args[0]!;
  const count = args[1]!;
  if (hasBits(count, 0) || hasBits(x, 0)) return x;
  if (type !== U32 || !isConstant(count)) return null;
  const bits = Number(count.data);
  if (x.op === op.shl && x.args[1] === count) return b.op(op.bitAnd, x.args[0]!, b.u32(-1 >>> bits));
  return possibleBits(x) >>> bits === 0 ? b.u32(0) : null;
}

/** (c ? k1 : k2) ∘ k → c ? k1 ∘ k : k2 ∘ k */
function onEachChoice(b: Builder, opcode: Op, x: Inst, y: Inst): Inst | null {
  if (x.op !== op.select || !isConstant(y) || !isConstant(x.args[1]!) || !isConstant(x.args[2]!)) return null;
  return b.select(x.args[0]!, b.op(opcode, x.args[1]!, y), b.op(opcode, x.args[2]!, y));
}

/** A comparison of a choice between constants is that choice's condition; of a value with itself, a constant. */
function comparison(opcode: Op, reflexive: boolean): Identity {
  return (b, type, args) => {
    const x = args[0]!;
    const y = args[1]!;
    if (type !== BOOL) return null;
    if (x === y) return b.bool(reflexive);
    return onEachChoice(b, opcode, x, y);
  };
}

function isSurelyBelow(value: Inst, limit: Inst): boolean {
  return value.type === U32 && isConstant(limit) && possibleBits(value) >>> 0 < (limit.data as number);
}

const zeroShift: Identity = (_, __, args) => (hasBits(args[1]!, 0) || hasBits(args[0]!, 0) ? args[0]! : null);

export const integerIdentities: Identities = {
  iadd: (b, _, args) => {
    const x = args[0]!;
    const y = args[1]!;
    if (hasBits(y, 0)) return x;
    return gatherConstants(b, op.iadd, x, y) ?? rejoined(x, y) ?? laneNumber(b, x, y) ?? laneNumber(b, y, x);
  },
  isub: (b, type, args) => {
    if (args[0] === args[1]) return b.fn.zero(type);
    return isConstant(args[1]!) ? b.op(op.iadd, args[0]!, b.op(op.ineg, args[1]!)) : null;
  },
  imul: (b, _, args) => {
    if (hasBits(args[1]!, 0)) return args[1]!;
    return hasBits(args[1]!, 1) ? args[0]! : gatherConstants(b, op.imul, args[0]!, args[1]!);
  },
  bitAnd,
  bitOr: (b, _, args) => {
    if (args[0] === args[1] || hasBits(args[1]!, 0)) return args[0]!;
    if (isAllOnes(args[1]!)) return args[1]!;
    return (
      gatherConstants(b, op.bitOr, args[0]!, args[1]!) ??
      onFlags(b, op.or, args[0]!, args[1]!) ??
      rejoined(args[0]!, args[1]!)
    );
  },
  bitXor: (b, type, args) => {
    if (args[0] === args[1]) return b.fn.zero(type);
    if (hasBits(args[1]!, 0)) return args[0]!;
    if (isAllOnes(args[1]!)) return b.op(op.bitNot, args[0]!);
    return cancelled(args[0]!, args[1]!) ?? cancelled(args[1]!, args[0]!);
  },
  bitNot: (_, __, args) => (args[0]!.op === op.bitNot ? args[0]!.args[0]! : null),
  shl: (b, type, args, data) => zeroShift(b, type, args, data) ?? onEachChoice(b, op.shl, args[0]!, args[1]!),
  lshr: shiftRight,
  ubfe: extractField(op.ubfe),
  sbfe: extractField(op.sbfe),
  ashr: zeroShift,
  ieq: comparison(op.ieq, true),
  ine: comparison(op.ine, false),
  ult: (b, type, args, data) => {
    if (hasBits(args[1]!, 0)) return b.bool(false);
    return isSurelyBelow(args[0]!, args[1]!) ? b.bool(true) : comparison(op.ult, false)(b, type, args, data);
  },
  ugt: (b, type, args, data) => {
    if (hasBits(args[0]!, 0)) return b.bool(false);
    return isSurelyBelow(args[1]!, args[0]!) ? b.bool(true) : comparison(op.ugt, false)(b, type, args, data);
  },
  ule: comparison(op.ule, true),
  sle: (b, _, args) => {
    const [x, y] = args as [Inst, Inst];
    const isSurelyWithin = x.type === U32 && isConstant(y) && possibleBits(x) >>> 0 <= ((y.data as number) | 0);
    return isSurelyWithin ? b.bool(true) : null;
  },
  uge: comparison(op.uge, true),
};

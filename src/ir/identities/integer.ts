/** Identities on integers. */

import { BUDGETS } from "../../support/budgets.js";
import { lowBits } from "../bits.js";
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import type { Op } from "../op.js";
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
  iadd: (b, _, args) => (hasBits(args[1]!, 0) ? args[0]! : gatherConstants(b, op.iadd, args[0]!, args[1]!)),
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
    return gatherConstants(b, op.bitOr, args[0]!, args[1]!) ?? onFlags(b, op.or, args[0]!, args[1]!);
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

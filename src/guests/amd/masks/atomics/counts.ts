/**
 * Values that count active lanes, and multiples of those. That is how compilers sum an operand which all lanes share.
 *
 *   bitCount(exec) * u   is u, summed over all lanes;   countBelow(exec) * u   over those below
 */

import { hasBits } from "../../../../ir/identities/rule.js";
import type { Inst } from "../../../../ir/inst.js";
import { op } from "../../../../ir/ops/index.js";
import { type ActiveLanes, lanesBelow } from "../../../../simt/idioms/active.js";
import { overBudget } from "../../../../support/budgets.js";

/** In an active lane: `factor` times the number of active lanes in its set, or times the parity of that number. */
export interface Multiple {
  sets: readonly bigint[];
  factor: bigint | Inst;
  isParity: boolean;
}

/** A count fits in these bits. */
const COUNT_MASK = 0x7f;

export function multipleOf(given: Inst, active: ActiveLanes, depth = 1): Multiple | null {
  if (overBudget("aggregateCountDepth", depth)) return null;
  const value = active.unmasked(given);
  const [first, second] = value.args as [Inst, Inst];
  const of = (operand: Inst): Multiple | null => multipleOf(operand, active, depth + 1);
  const plain = (operand: Inst): Multiple | null => {
    const count = of(operand);
    return count?.factor === 1n ? count : null;
  };
  switch (value.op) {
    case op.bitCount:
    case op.countBelow: {
      const word = active.wordOf(first);
      if (word === undefined || (value.op === op.countBelow && op.countBelow.of(value) !== word)) return null;
      const inWord = lanesBelow(32) << BigInt(32 * word);
      const sets = active.lanes.map((lane) => (value.op === op.bitCount ? inWord : inWord & lanesBelow(lane)));
      return { sets, factor: 1n, isParity: false };
    }
    case op.iadd: {
      const left = of(first);
      const right = left && of(second);
      return right && sumOf(left!, right);
    }
    case op.ineg:
      return scaled(of(first), -1n);
    case op.shl:
      return second.op === op.constant && Number(second.data) < 32 ? scaled(of(first), 1n << bitsOf(second)) : null;
    case op.imul: {
      if (second.op === op.constant) return scaled(of(first), bitsOf(second));
      const count = plain(first);
      const other = count ?? plain(second);
      return other && { ...other, factor: active.unmasked(count ? second : first) };
    }
    case op.bitAnd: {
      if (second.op !== op.constant) return null;
      const count = plain(first);
      if (hasBits(second, 1)) return count && { ...count, isParity: true };
      return (bitsOf(second) & BigInt(COUNT_MASK)) === BigInt(COUNT_MASK) ? count : null;
    }
    case op.pack64:
      return hasBits(active.unmasked(second), 0) ? plain(first) : null;
    default:
      return null;
  }
}

export const isPrefix = ({ sets }: Multiple): boolean => sets.every((set, lane) => set === lanesBelow(lane));

export function sumOf(a: Multiple, b: Multiple): Multiple | null {
  if (a.isParity !== b.isParity) return null;
  const sameLanes = a.sets.every((set, lane) => set === b.sets[lane]);
  if (sameLanes && typeof a.factor === "bigint" && typeof b.factor === "bigint")
    return { ...a, factor: a.factor + b.factor };
  if (a.factor !== b.factor || a.isParity || a.sets.some((set, lane) => set & b.sets[lane]!)) return null;
  return { ...a, sets: a.sets.map((set, lane) => set | b.sets[lane]!) };
}

function scaled(multiple: Multiple | null, by: bigint): Multiple | null {
  return multiple && typeof multiple.factor === "bigint" ? { ...multiple, factor: multiple.factor * by } : null;
}

function bitsOf(constant: Inst): bigint {
  return BigInt(op.constant.of(constant));
}

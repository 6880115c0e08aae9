/** What flow recovery knows of one word, and how that passes through arithmetic. */

import type { Chain, ReadWord } from "../../../host/origins.js";
import { BUDGETS } from "../../../support/budgets.js";
import { LIMITS } from "../../../support/limits.js";
import { concatMap, times } from "../../../support/lists.js";

export interface Fact {
  /** The most that it can be. */
  readonly bound: number;
  /** All that it can be, where they are listed. */
  readonly choices: readonly number[] | undefined;
  /** The words of the state without which this would not hold. */
  readonly reads: readonly ReadWord[];
  /** Whether it is made from the program counter. Undefined where it is on some ways here only. */
  readonly isRelative: boolean | undefined;
  /** Where it is a word of the state and no more, which. */
  readonly origin?: Chain;
}

export const LARGEST_SIGNED = 0x7fffffff;
const LARGEST = 0xffffffff;
const NO_READS: readonly ReadWord[] = [];

export const UNKNOWN: Fact = { bound: LARGEST, choices: undefined, reads: NO_READS, isRelative: false };

function derived(bound: number, choices: readonly number[] | undefined, from: readonly Fact[]): Fact {
  if (bound >= LARGEST && choices === undefined) return UNKNOWN;
  let { reads, isRelative } = UNKNOWN;
  for (const fact of from) {
    reads = withReads(reads, fact.reads);
    if (isRelative !== undefined && fact.isRelative !== false) isRelative = fact.isRelative;
  }
  return { bound, choices, reads, isRelative };
}

function withReads(ours: readonly ReadWord[], theirs: readonly ReadWord[]): readonly ReadWord[] {
  if (ours.length === 0 && theirs.length > 0) return theirs;
  return theirs.every((word) => ours.includes(word)) ? ours : [...new Set([...ours, ...theirs])];
}

/** `from` are the facts that it follows from, here and below. */
export function constant(value: number, from: readonly Fact[] = []): Fact {
  return derived(value >>> 0, [value >>> 0], from);
}

export function atMost(bound: number, from: readonly Fact[]): Fact {
  return derived(bound, undefined, from);
}

export function oneOf(values: readonly number[], from: readonly Fact[], most: number = BUDGETS.jumpChoices): Fact {
  const distinct = [...new Set(values.map((value) => value >>> 0))];
  return derived(Math.max(...distinct), distinct.length > most ? undefined : distinct, from);
}

export function constantOf({ bound, choices }: Fact): number | undefined {
  return choices?.length === 1 ? bound : undefined;
}

/** What holds of a word that is one or the other. It is `ours` itself where that already allows for `theirs`. */
export function either(ours: Fact, theirs: Fact): Fact {
  if (ours === theirs || ours === UNKNOWN) return ours;
  const [a, b] = [ours.choices, theirs.choices];
  const covers = a ? b?.every((value) => a.includes(value)) : theirs.bound <= ours.bound;
  const isRelative = ours.isRelative === theirs.isRelative ? ours.isRelative : undefined;
  const isSame = isRelative === ours.isRelative && (ours.origin === undefined || ours.origin === theirs.origin);
  if (covers && isSame && withReads(ours.reads, theirs.reads) === ours.reads) return ours;
  const from = [ours, theirs];
  const both = a && b ? oneOf([...a, ...b], from) : atMost(Math.max(ours.bound, theirs.bound), from);
  return both === UNKNOWN ? both : { ...both, isRelative };
}

/** The same word, now known to be at most `bound` because of `why`. */
export function narrowed(fact: Fact, bound: number, why: Fact): Fact {
  if (bound < 0 || bound >= fact.bound || constantOf(fact) !== undefined) return fact;
  const choices = fact.choices?.filter((choice) => choice <= bound);
  return choices?.length ? oneOf(choices, [fact, why], choices.length) : atMost(bound, [fact, why]);
}

type Fold = (a: number, b: number, c: number) => number;

export interface Operation {
  /** The exact result, so that a value past 32 bits, or below zero, is the carry. */
  readonly fold: Fold;
  /** A bound for operands that are not all constant. */
  readonly bound?: (a: Fact, b: Fact, c: Fact) => number;
  /** It multiplies, so a loop cannot creep up on the limit of a table with it. */
  readonly scales?: true;
}

const least = (...facts: Fact[]): number => Math.min(...facts.map(({ bound }) => bound));
const most = (...facts: Fact[]): number => Math.max(...facts.map(({ bound }) => bound));
const median = (...values: number[]): number => values.sort((a, b) => a - b)[1]!;
const ones = (width: number): number => 2 ** Math.min(width, 32) - 1;
const filled = (...facts: Fact[]): number => ones(32 - Math.clz32(most(...facts)));
const shiftAdd = (count: number): Operation => ({ fold: (a, b) => a * 2 ** count + b, scales: true });
const mul24: Fold = (a, b, c) => Math.imul(a & 0xffffff, b & 0xffffff) + c;

/** Two operands that are not negative bound a signed median, whatever the third is. */
function boundOfMedian(limit: number): Operation["bound"] {
  return (a, b, c) => {
    const middle = median(a.bound, b.bound, c.bound);
    return middle <= limit ? middle : LARGEST;
  };
}

/** By a mnemonic without its unit. A missing operand is 0, and the third of a scalar carry is SCC. */
const OPERATIONS: Readonly<Record<string, Operation>> = {
  add: { fold: (a, b) => a + b },
  sub: { fold: (a, b) => a - b },
  addc: { fold: (a, b, c) => a + b + c },
  subb: { fold: (a, b, c) => a - b - c },
  lshl1_add: shiftAdd(1),
  lshl2_add: shiftAdd(2),
  lshl3_add: shiftAdd(3),
  lshl4_add: shiftAdd(4),
  lshl_add: { fold: (a, b, c) => (a << b) + c, scales: true },
  add_lshl: { fold: (a, b, c) => (a + b) << c },
  lshl_or: { fold: (a, b, c) => (a << b) | c, scales: true },
  mul: { fold: Math.imul, scales: true },
  mul_u32_u24: { fold: mul24, scales: true },
  mad_u32_u24: { fold: mul24, scales: true },
  and: { fold: (a, b) => a & b, bound: (a, b) => least(a, b) },
  or: { fold: (a, b) => a | b, bound: (a, b) => filled(a, b) },
  xor: { fold: (a, b) => a ^ b, bound: (a, b) => filled(a, b) },
  andn2: { fold: (a, b) => a & ~b, bound: (a, b) => Math.min(a.bound, ~(constantOf(b) ?? 0) >>> 0) },
  min_u32: { fold: (a, b) => Math.min(a, b), bound: (a, b) => least(a, b) },
  max_u32: { fold: (a, b) => Math.max(a, b), bound: (a, b) => most(a, b) },
  min3_u32: { fold: Math.min, bound: least },
  med3_u32: { fold: median, bound: boundOfMedian(LARGEST) },
  med3_i32: { fold: (a, b, c) => median(a | 0, b | 0, c | 0), bound: boundOfMedian(LARGEST_SIGNED) },
  min_i32: {
    fold: (a, b) => Math.min(a | 0, b | 0),
    bound: (a, b) => (most(a, b) <= LARGEST_SIGNED ? least(a, b) : LARGEST),
  },
  max_i32: {
    fold: (a, b) => Math.max(a | 0, b | 0),
    bound: (a, b) => (least(a, b) <= LARGEST_SIGNED ? Math.min(most(a, b), LARGEST_SIGNED) : LARGEST),
  },
  lshl: { fold: (a, b) => a << b, scales: true },
  lshr: { fold: (a, b) => a >>> b, bound: (a, b) => a.bound >>> (constantOf(b) ?? 0) },
  ashr: { fold: (a, b) => a >> b },
  bfe_u32: { fold: (a, b, c) => (a >>> b) & ones(c), bound: (_a, _b, c) => ones(c.bound) },
  sext_i32_i8: { fold: (a) => (a << 24) >> 24 },
  sext_i32_i16: { fold: (a) => (a << 16) >> 16 },
};

/** For the integer arithmetic of either unit. The sources of a `rev` form are left for the caller to swap. */
export function operationOf(mnemonic: string): Operation | undefined {
  // GCN's vector carries have the scalar unit's names, but take a mask.
  if (/^v_(addc|subb)/.test(mnemonic)) return undefined;
  const name = mnemonic.slice(2).replace(/rev|k(?=_)|_nc|_lo(?=_u32)|_co(?=_u32)/, "");
  return OPERATIONS[name] ?? (/_[biu]32$/.test(name) ? OPERATIONS[name.slice(0, -4)] : undefined);
}

export type Operands = readonly [Fact, Fact, Fact];

/** The exact results for all that the operands can be, unless there are more than `limit`. */
export function outcomes({ fold, scales }: Operation, operands: Operands, limit: number): number[] | undefined {
  const count = operands.reduce((all, { bound, choices }) => all * (choices?.length ?? bound + 1), 1);
  const isListed = scales || operands.every(({ choices }) => choices);
  if (count > (isListed ? limit : Math.min(limit, BUDGETS.jumpChoices))) return undefined;
  const [as, bs, cs] = operands.map(({ bound, choices }) => choices ?? times(bound + 1, (value) => value));
  return concatMap(as!, (a) => concatMap(bs!, (b) => cs!.map((c) => fold(a, b, c))));
}

export function applied(operation: Operation, operands: Operands, limit: number = LIMITS.jumpTableEntries): Fact {
  const results = outcomes(operation, operands, limit);
  if (results !== undefined) return oneOf(results, operands, limit);
  const subsets =
    operation === OPERATIONS.and ? subsetsOf(constantOf(operands[0]) ?? constantOf(operands[1])) : undefined;
  return subsets ? oneOf(subsets, operands) : atMost(operation.bound?.(...operands) ?? LARGEST, operands);
}

/** What is left by a constant mask that has gaps, such as one that both bounds an index and keeps it scaled. */
function subsetsOf(mask: number | undefined): number[] | undefined {
  if (mask === undefined || (mask & (mask + 1)) === 0) return undefined;
  const subsets = [0];
  for (let subset = mask; subset !== 0; subset = ((subset - 1) & mask) >>> 0) {
    if (subsets.push(subset) > BUDGETS.jumpChoices) return undefined;
  }
  return subsets;
}

const COMPARE = /^[sv]_cmp[kx]?_(lt|le|gt|ge|eq|lg|ne)_([iu])32$/;

/** The two sides of an integer compare, once it is known whether it `holds`. */
export function compared(mnemonic: string, holds: boolean, a: Fact, b: Fact): [Fact, Fact] {
  const [, relation, kind] = COMPARE.exec(mnemonic) ?? [];
  if (relation === undefined) return [a, b];
  if (!/[te]$/.test(relation) || relation === "ne") {
    return holds === (relation === "eq") ? [narrowed(a, b.bound, b), narrowed(b, a.bound, a)] : [a, b];
  }
  const isRising = holds === (relation[0] === "l");
  const [less, more] = isRising ? [a, b] : [b, a];
  // A signed compare says the same as an unsigned one once the lesser side is known not to be negative.
  if (kind === "i" && less.bound > LARGEST_SIGNED) return [a, b];
  const high = kind === "i" ? narrowed(more, LARGEST_SIGNED, less) : more;
  const low = high === UNKNOWN ? less : narrowed(less, high.bound - Number(holds === (relation[1] === "t")), high);
  return isRising ? [low, high] : [high, low];
}

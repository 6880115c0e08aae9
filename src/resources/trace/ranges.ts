/** What values an operation can give, from those that its operands can have. */
import { f32FromBits } from "../../ir/bits.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, F32, type Type, U32 } from "../../ir/types.js";
import { BuiltIn, Decoration } from "../../spirv-binary/enums.js";
import { BUDGETS } from "../../support/budgets.js";
import { byRow } from "../../support/memo.js";

/**
 * A word equals, modulo 2^32, an integer from `least` to `most` that is a multiple of `factor`, a power of two. So a sum
 * may pass through negative numbers and lose nothing. It has no bit that `bits` lacks. A boolean is 0 or 1. A float lies
 * between the two, and may be NaN only where both are infinite.
 */
export type Range = readonly [least: number, most: number, factor: number, bits?: number];

export const WORDS = 2 ** 32;
const HALF = WORDS / 2;
export const ANY: Range = [0, WORDS - 1, 1];
const EITHER: Range = [0, 1, 1];
const ANY_FLOAT: Range = [-Infinity, Infinity, 1];

export const hasRange = (type: Type): boolean => type === U32 || type === BOOL || type === F32;

export function anyOf(type: Type): Range {
  return type === F32 ? ANY_FLOAT : type === BOOL ? EITHER : ANY;
}

export const factorOf = (word: number): number => (word & -word) >>> 0 || WORDS;
export const exactly = (word: number): Range => [word | 0, word | 0, factorOf(word)];

export function constantRange({ type, data }: Inst): Range {
  if (type !== F32) return hasRange(type) ? exactly(data as number) : ANY;
  return rounded([f32FromBits(data as number)], 0);
}

export function between(least: number, most: number, factor = 1): Range {
  const unit = Math.min(factor, WORDS);
  const [first, last] = [Math.ceil(least / unit) * unit, Math.floor(most / unit) * unit];
  if (!(last - first < WORDS && Number.isSafeInteger(first) && Number.isSafeInteger(last)))
    return [0, WORDS - unit, unit];
  const turns = Math.floor((first + HALF) / WORDS) * WORDS;
  return first === last ? exactly(first) : [first - turns, last - turns, unit];
}

/** The same words as numbers from `origin` on. */
function from(origin: number, [least, most, factor]: Range): Range {
  const turns = Math.floor((least - origin) / WORDS) * WORDS;
  if (most - turns < origin + WORDS) return [least - turns, most - turns, factor];
  return [origin, origin + WORDS - Math.min(factor, HALF), factor];
}

export const unsigned = (range: Range): Range => from(0, range);
export const signed = (range: Range): Range => from(-HALF, range);

export function joined(x: Range, y: Range): Range {
  return [Math.min(x[0], y[0]), Math.max(x[1], y[1]), Math.min(x[2], y[2])];
}

/** The least and the greatest value of a word, read as unsigned. */
export type Span = readonly [least: number, most: number];

/** Gives a word's span where more is known of it than its operands tell. */
type Refine = (value: Inst, byOperands: () => Span) => Span;

/** By its operands alone. `Bounds` also follows loops and branches. */
export function rangeOf(value: Inst, depth: number = BUDGETS.rangeDepth, refine?: Refine): Span {
  const spanOf = (range: Range): Span => [unsigned(range)[0], unsigned(range)[1]];
  const within = (inst: Inst, left: number): Range => {
    if (inst.op === op.constant) return constantRange(inst);
    if (left === 0 || inst.type !== U32) return anyOf(inst.type);
    // No host has a workgroup as large as this.
    const byOperands = (): Range =>
      THREAD_IDS.includes(builtInOf(inst)) ? [0, 0xffff, 1] : rangeByOperands(inst, (arg) => within(arg, left - 1));
    return refine ? between(...refine(inst, () => spanOf(byOperands()))) : byOperands();
  };
  return spanOf(within(value, depth));
}

const THREAD_IDS: readonly unknown[] = [BuiltIn.LocalInvocationId, BuiltIn.LocalInvocationIndex];

/** The built-in input that a value is, or is a component of. */
export function builtInOf(value: Inst): number | undefined {
  const load = value.op === op.extract ? value.args[0]! : value;
  if (load.op !== op.load || load.args[0]!.op !== op.global) return undefined;
  return annotationValue(op.global.of(load.args[0]!).decorations, Decoration.BuiltIn);
}

type Rule = (x: Range, y: Range, z: Range) => Range;

const ruleFor = byRow(({ name }: Op) => RULES.get(name));

export function ruleOf({ op: opcode, type, args }: Inst): Rule | undefined {
  if (!hasRange(type)) return undefined;
  for (const arg of args) if (!hasRange(arg.type)) return undefined;
  return ruleFor(opcode);
}

export function rangeByOperands(value: Inst, operand: (arg: Inst) => Range): Range {
  const rule = ruleOf(value);
  if (!rule) return anyOf(value.type);
  const [x, y, z] = value.args as [Inst, Inst?, Inst?];
  return rule(operand(x), y ? operand(y) : ANY, z ? operand(z) : ANY);
}

/** All the bits up to a number's highest. */
const spread = (most: number): number => (most >>> 0 === 0 ? 0 : -1 >>> Math.clz32(most));

const corners = (x: Range, y: Range): number[] => [x[0] * y[0], x[0] * y[1], x[1] * y[0], x[1] * y[1]];
export const sum = (x: Range, y: Range): Range => between(x[0] + y[0], x[1] + y[1], Math.min(x[2], y[2]));
const negated = (x: Range): Range => [-x[1], -x[0], x[2]];

export function product(x: Range, y: Range): Range {
  const ends = corners(x, y);
  return between(Math.min(...ends), Math.max(...ends), x[2] * y[2]);
}

const powers = (count: Range): Range | undefined =>
  count[0] >= 0 && count[1] < 32 ? [2 ** count[0], 2 ** count[1], 2 ** count[0]] : undefined;

function quotient(x: Range, y: Range | undefined): Range {
  if (!y || y[0] === 0) return ANY;
  const ends = corners(x, [1 / y[0], 1 / y[1], 1]).map(Math.floor);
  return between(Math.min(...ends), Math.max(...ends), Math.max(x[2] / y[1], 1));
}

export function bitsOf(range: Range): number {
  const [least, most, factor] = unsigned(range);
  return least === most ? least | 0 : (range[3] ?? -1) & spread(most) & -factor;
}

const withBits = (bits: number, most: number): Range => {
  const [least, last, factor] = between(0, Math.min(bits >>> 0, most), factorOf(bits));
  return [least, last, factor, bits];
};
const masked = (x: Range, y: Range): Range => withBits(bitsOf(x) & bitsOf(y), Math.min(unsigned(x)[1], unsigned(y)[1]));
const anyBits = (x: Range, y: Range): Range => withBits(bitsOf(x) | bitsOf(y), unsigned(x)[1] + unsigned(y)[1]);

function shiftedDown(x: Range, count: Range): Range {
  const [least, most, factor] = quotient(unsigned(x), powers(count));
  return [least, most, factor, count[0] === count[1] && powers(count) ? bitsOf(x) >>> count[0] : -1];
}

const lesser = (x: Range, y: Range): Range => [Math.min(x[0], y[0]), Math.min(x[1], y[1]), Math.min(x[2], y[2])];
const greater = (x: Range, y: Range): Range => [Math.max(x[0], y[0]), Math.max(x[1], y[1]), Math.min(x[2], y[2])];
const decided = (holds: boolean, fails: boolean): Range => (holds ? exactly(1) : fails ? exactly(0) : EITHER);
const below = (x: Range, y: Range): Range => decided(x[1] < y[0], x[0] >= y[1]);
const opposite = (x: Range): Range => [1 - x[1], 1 - x[0], 1];
const equal = (x: Range, y: Range): Range =>
  decided(x[0] === x[1] && x[0] === y[0] && x[0] === y[1], x[1] < y[0] || y[1] < x[0]);

/** The operations that read words as unsigned, or as signed. */
function onNumbers(letter: string, read: (range: Range) => Range): Record<string, Rule> {
  const on =
    (rule: (x: Range, y: Range) => Range): Rule =>
    (x, y) =>
      rule(read(x), read(y));
  return {
    [`${letter}min`]: on(lesser),
    [`${letter}max`]: on(greater),
    [`${letter}clamp`]: (x, y, z) => (read(y)[1] <= read(z)[0] ? lesser(greater(read(x), read(y)), read(z)) : ANY),
    [`${letter}lt`]: on(below),
    [`${letter}gt`]: on((x, y) => below(y, x)),
    [`${letter}ge`]: on((x, y) => opposite(below(x, y))),
    [`${letter}le`]: on((x, y) => opposite(below(y, x))),
    [`${letter}tof`]: (x) => rounded([read(x)[0], read(x)[1]]),
    [`fto${letter}`]: ([least, most]) => {
      const [lowest, highest] = read(ANY);
      return least > lowest - 1 && most < highest ? between(Math.trunc(least), Math.trunc(most)) : ANY;
    },
  };
}

const SMALLEST_NORMAL = 2 ** -126;

/** The floats round some exact results, in any rounding mode and with denormals flushed or not. */
function rounded(results: number[], error = 2 ** -22): Range {
  const [least, most] = [Math.min(...results), Math.max(...results)];
  if (!(least > -(2 ** 120) && most < 2 ** 120)) return ANY_FLOAT;
  const lower = (end: number): number =>
    end >= SMALLEST_NORMAL ? end * (1 - error) : end >= 0 ? 0 : Math.min(end * (1 + error), -SMALLEST_NORMAL);
  return [lower(least), -lower(-most), 1];
}

const mayBeNan = (x: Range): boolean => x[0] === -Infinity && x[1] === Infinity;
const floatSum = (x: Range, y: Range): Range => rounded([x[0] + y[0], x[1] + y[1]]);
const floatBelow = (x: Range, y: Range): Range => (mayBeNan(x) || mayBeNan(y) ? EITHER : below(x, y));

const RULES = new Map<string, Rule>(
  Object.entries({
    iadd: sum,
    isub: (x, y) => sum(x, negated(y)),
    ineg: (x) => sum(exactly(0), negated(x)),
    imul: product,
    umulHigh: (x, y) => between(0, (unsigned(x)[1] * unsigned(y)[1]) / WORDS + 2 ** -16),
    udiv: (x, y) => between(0, unsigned(y)[0] > 0 ? unsigned(x)[1] / unsigned(y)[0] : WORDS - 1),
    umod: (x, y) => (unsigned(y)[0] > 0 ? between(0, Math.min(unsigned(x)[1], unsigned(y)[1] - 1)) : ANY),
    shl: (x, y) => product(x, powers(y) ?? ANY),
    lshr: shiftedDown,
    ashr: (x, y) => quotient(signed(x), powers(y)),
    ubfe: (x, y, z) => masked(shiftedDown(x, y), [0, (powers(z)?.[1] ?? WORDS) - 1, 1]),
    sbfe: (x, y, z) =>
      y[0] === 0 && y[1] === 0 && z[0] > 0 && z[1] <= 32 && unsigned(x)[1] < 2 ** (z[0] - 1) ? x : ANY,
    bitAnd: masked,
    bitOr: anyBits,
    bitXor: anyBits,
    bitCount: (x) => [0, 32 - Math.clz32(unsigned(x)[1]), 1],
    ieq: (x, y) => equal(unsigned(x), unsigned(y)),
    ine: (x, y) => opposite(equal(unsigned(x), unsigned(y))),
    ...onNumbers("u", unsigned),
    ...onNumbers("s", signed),
    select: (x, y, z) => (x[0] === x[1] ? (x[0] ? y : z) : joined(y, z)),
    not: opposite,
    and: lesser,
    or: greater,

    fadd: floatSum,
    fsub: (x, y) => floatSum(x, negated(y)),
    fmul: (x, y) => rounded(corners(x, y)),
    fma: (x, y, z) => floatSum(rounded(corners(x, y)), z),
    floor: (x) => [Math.floor(x[0]), Math.floor(x[1]), 1],
    nmin: lesser,
    nmax: greater,
    nclamp: (x, y, z) => (y[1] <= z[0] ? lesser(greater(x, y), z) : ANY_FLOAT),
    folt: floatBelow,
    foge: (x, y) => opposite(floatBelow(x, y)),
  } satisfies Record<string, Rule>),
);

/** The least and the greatest value that a word can have, read as unsigned. */
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { BuiltIn, Decoration } from "../../spirv-binary/enums.js";
import { BUDGETS } from "../../support/budgets.js";

export type Range = readonly [least: number, most: number];

const WORDS = 2 ** 32;
const ANY: Range = [0, WORDS - 1];
/** No host has a workgroup as large as this. */
const THREAD_IDS: Range = [0, 0xffff];

/** Gives a value's range where more is known of it than its operands tell. */
type Refine = (value: Inst, byOperands: () => Range) => Range;

export function rangeOf(value: Inst, depth: number = BUDGETS.rangeDepth, refine?: Refine): Range {
  if (value.type !== U32) return ANY;
  if (value.op === op.constant) return [Number(value.data), Number(value.data)];
  if (depth === 0) return ANY;
  const byOperands = (): Range => rangeByOperands(value, (index) => rangeOf(value.args[index]!, depth - 1, refine));
  const [least, most] = refine ? refine(value, byOperands) : byOperands();
  return [least, Math.min(most, possibleBits(value, 1) >>> 0)];
}

/** A range whose ends wrap alike keeps its order. */
function wrapped(least: number, most: number): Range {
  const turns = Math.floor(least / WORDS) * WORDS;
  return Number.isSafeInteger(most) && most - turns < WORDS ? [least - turns, most - turns] : ANY;
}

function rangeByOperands(value: Inst, operand: (index: number) => Range): Range {
  switch (value.op) {
    case op.extract:
    case op.load:
      return isThreadId(value.op === op.load ? value : value.args[0]!) ? THREAD_IDS : ANY;
    case op.select: {
      const [x, y] = [operand(1), operand(2)];
      return [Math.min(x[0], y[0]), Math.max(x[1], y[1])];
    }
    default:
      return Object.hasOwn(BINARY, value.op.name) ? BINARY[value.op.name]!(operand(0), operand(1)) : ANY;
  }
}

/** All the bits up to a number's highest. */
function spread(most: number): number {
  return 2 ** (32 - Math.clz32(most)) - 1;
}

const shiftedDown = (x: Range, y: Range): Range => (y[1] < 32 ? [x[0] >>> y[1], x[1] >>> y[0]] : ANY);
const areNotNegative = (...ranges: Range[]): boolean => ranges.every(([, most]) => most < WORDS / 2);
const lesser = (x: Range, y: Range): Range => [Math.min(x[0], y[0]), Math.min(x[1], y[1])];
const anyBits = (x: Range, y: Range): Range => [0, Math.min(x[1] + y[1], spread(Math.max(x[1], y[1])))];

const BINARY: Readonly<Record<string, (x: Range, y: Range) => Range>> = {
  iadd: (x, y) => wrapped(x[0] + y[0], x[1] + y[1]),
  isub: (x, y) => wrapped(x[0] - y[1], x[1] - y[0]),
  imul: (x, y) => wrapped(x[0] * y[0], x[1] * y[1]),
  shl: (x, y) => (y[1] < 32 ? wrapped(x[0] * 2 ** y[0], x[1] * 2 ** y[1]) : ANY),
  lshr: shiftedDown,
  ashr: (x, y) => (areNotNegative(x) ? shiftedDown(x, y) : ANY),
  bitAnd: (x, y) => [0, Math.min(x[1], y[1])],
  bitOr: anyBits,
  bitXor: anyBits,
  umin: lesser,
  umax: (x, y) => [Math.max(x[0], y[0]), Math.max(x[1], y[1])],
  smin: (x, y) => (areNotNegative(x, y) ? lesser(x, y) : ANY),
  smax: (x, y) => (areNotNegative(x) || areNotNegative(y) ? [0, Math.min(Math.max(x[1], y[1]), WORDS / 2 - 1)] : ANY),
};

function isThreadId(load: Inst): boolean {
  const pointer = load.op === op.load ? load.args[0]! : undefined;
  if (pointer?.op !== op.global) return false;
  const builtIn = annotationValue(op.global.of(pointer).decorations, Decoration.BuiltIn);
  return builtIn === BuiltIn.LocalInvocationId || builtIn === BuiltIn.LocalInvocationIndex;
}

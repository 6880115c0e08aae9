/** Says what several scalars are as one vector, and how much shorter the text gets if they are written so. */
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { isScalar, partCount, scalarOf } from "../../../ir/types.js";
import { BUDGETS } from "../../../support/budgets.js";
import { times } from "../../../support/lists.js";
import { isCount } from "../../operands.js";
import { INFIX_OPERATORS } from "../../text/expression.js";
import { glslOp } from "../ops.js";
import { argsOf, type Graph, isPrecise, selectionOf } from "./graph.js";

export type Lanes = readonly Inst[];

/** One operation for all the lanes. An operand is lanes again, or one value that they share as a scalar. */
export interface Shape {
  row: Op;
  operands: readonly (Lanes | Inst)[];
}

const DERIVATIVES = new Set<Op>([op.dPdx, op.dPdy, op.dPdxFine, op.dPdyFine, op.dPdxCoarse, op.dPdyCoarse]);
const SCALAR_ONLY = new Set<Op>([op.pack64, op.low32, op.high32, op.umulHigh, op.smulHigh, op.srem, op.frem]);
const SWAPPABLE = new Set<Op>([op.fmin, op.fmax]);

export const areSame = (lanes: Lanes): boolean => lanes.every((lane) => lane === lanes[0]);
export const areLiterals = (lanes: Lanes): boolean => lanes.every((lane) => lane.op === op.constant);

/** Their vector and its components, where they are all of one. Uniforms count only as a member of a block could hold them. */
export function sourceOf(lanes: Lanes): [vector: Inst, components: number[]] | undefined {
  const selections = lanes.map(selectionOf);
  const vector = selections[0]?.[0];
  if (!vector || selections.some((selection) => selection?.[0] !== vector)) return undefined;
  const components = selections.map((selection) => selection![1][0]!);
  const isMember =
    components.every((index, at) => index === components[0]! + at) && components[0]! % (lanes.length > 2 ? 4 : 2) === 0;
  return vector.op === glslOp.field && !isMember ? undefined : [vector, components];
}

/** How likely two values are to be lanes of one vector. */
function likeness(a: Inst, b: Inst, depth = 2): number {
  if (a === b) return 5;
  if (a.op !== b.op) return 0;
  if (a.op === op.constant) return 3;
  const [first, second] = [selectionOf(a), selectionOf(b)];
  if (first && second) return first[0] === second[0] ? 4 + Number(second[1][0] === first[1][0]! + 1) / 2 : 0.5;
  if (depth === 0 || a.op === op.phi || a.args.length === 0) return 1;
  const [x, y] = [argsOf(a), argsOf(b)];
  const total = (args: Lanes): number =>
    x.reduce((sum, arg, index) => sum + (args[index] ? likeness(arg, args[index], depth - 1) : 0), 0);
  return 1 + (0.7 * Math.max(total(y), a.op.commutative ? total(swapped(y)) : 0)) / x.length;
}

const swapped = ([a, b, ...rest]: Lanes): Inst[] => [b!, a!, ...rest];

/** Turns lists of operands into lanes, with the first two of each list in the order that fits the list before. */
export function aligned(lists: readonly Lanes[], maySwap: boolean): Lanes[] {
  const rows = [lists[0]!];
  for (const list of lists.slice(1)) {
    const [a, b] = rows.at(-1) as [Inst, Inst];
    const score = ([x, y]: Lanes): number => likeness(a, x!) + likeness(b, y!);
    rows.push(maySwap && score(swapped(list)) > score(list) ? swapped(list) : list);
  }
  return lists[0]!.map((_, index) => rows.map((row) => row[index]!));
}

export function shapeOf(lanes: Lanes): Shape | undefined {
  const [{ op: row, type, block, args }] = lanes as [Inst];
  const isAlike = (lane: Inst): boolean =>
    lane.op === row && lane.type === type && lane.block === block && lane.args[0]!.type === args[0]!.type;
  const isComponentwise =
    (row.scalar !== undefined && !SCALAR_ONLY.has(row)) ||
    DERIVATIVES.has(row) ||
    row === glslOp.copySign ||
    row === op.phi ||
    row === op.select ||
    (row === op.bitcast && isScalar(args[0]!.type));
  if (!isComponentwise || scalarOf(type).kind === "bool" || new Set(lanes).size < lanes.length || !lanes.every(isAlike))
    return undefined;
  const operands = aligned(lanes.map(argsOf), row.commutative || SWAPPABLE.has(row));
  const isShared = (index: number): boolean =>
    row === op.select ? index === 0 : isCount(lanes[0]!, index) && !INFIX_OPERATORS.has(row);
  if (
    operands.some((each, index) =>
      isShared(index) ? !areSame(each) : each.some((lane) => lane.type !== each[0]!.type),
    )
  )
    return undefined;
  return crossProduct(lanes) ?? { row, operands: operands.map((each, index) => (isShared(index) ? each[0]! : each)) };
}

/** a.y b.z - a.z b.y, and so on round. */
function crossProduct(lanes: Lanes): Shape | undefined {
  const isDifference = (lane: Inst): boolean =>
    lane.op === op.fsub && !isPrecise(lane) && lane.args.every((arg) => arg.op === op.fmul && !isPrecise(arg));
  if (lanes.length !== 3 || !lanes.every(isDifference)) return undefined;
  const factors = (lane: number, side: number): Inst[] => argsOf(lanes[lane % 3]!.args[side]!);
  const common = (x: Inst[], y: Inst[]): Inst | undefined => x.find((factor) => y.includes(factor));
  const a = times(3, (axis) => common(factors(axis + 2, 0), factors(axis + 1, 1)));
  const b = times(3, (axis) => common(factors(axis + 1, 0), factors(axis + 2, 1)));
  const isProduct = ([x, y]: Inst[], p?: Inst, q?: Inst): boolean => (x === p && y === q) || (x === q && y === p);
  const fits = (lane: number): boolean =>
    isProduct(factors(lane, 0), a[(lane + 1) % 3], b[(lane + 2) % 3]) &&
    isProduct(factors(lane, 1), a[(lane + 2) % 3], b[(lane + 1) % 3]);
  return [0, 1, 2].every(fits) ? { row: op.cross, operands: [a as Inst[], b as Inst[]] } : undefined;
}

/** The tokens that are saved against `vecN(a, b, ...)`. `open` has the phis that are being asked about. */
export function gainOf(graph: Graph, lanes: Lanes, depth: number = BUDGETS.vectorDepth, open: Lanes = []): number {
  const count = lanes.length;
  const gathering = count + 2;
  if (areSame(lanes)) return gathering + count - 1;
  const source = sourceOf(lanes);
  if (source) return gathering + 3 * count - (partCount(source[0].type) === count ? 1 : 3);
  if (open.includes(lanes[0]!)) return gathering + count;
  const shape = depth > 0 ? shapeOf(lanes) : undefined;
  if (!shape) return 0;
  const { row } = shape;
  const operands = shape.operands.filter((operand): operand is Lanes => !("op" in operand));
  const tokens =
    row === op.cross
      ? 8
      : row === op.phi
        ? 2 + 3 * operands.length
        : INFIX_OPERATORS.has(row) || row === op.fneg
          ? 1
          : 2 + shape.operands.length;
  const named = lanes.filter((lane) => graph.useCount(lane) > 1).length;
  let gain =
    (count - 1) * tokens - (operands.length - 1) * gathering + (named === count ? 2 * (count - 1) : named > 0 ? -3 : 0);
  for (const operand of operands)
    gain += gainOf(graph, operand, depth - 1, row === op.phi ? [...open, ...lanes] : open);
  return Math.max(gain, 0);
}

/** Whether its operands are vectors too, two steps down, with nothing left to gather. */
export function isClean(graph: Graph, lanes: Lanes, depth = 2): boolean {
  if (areSame(lanes) || areLiterals(lanes) || sourceOf(lanes)) return true;
  if (depth === 0) return gainOf(graph, lanes) > 0 || lanes.every((lane) => lane.op === op.load);
  return (
    shapeOf(lanes)?.operands.every((operand) => "op" in operand || isClean(graph, operand, depth - 1)) ??
    lanes.every((lane) => lane.op === op.load)
  );
}

/** The components that lanes in no order come from, as far down as that shows. */
export function orderOf(lanes: Lanes, depth: number = BUDGETS.vectorDepth): number[] | undefined {
  const selections = lanes.map(selectionOf);
  if (
    selections.every((selection) => selection && selection[0] === selections[0]![0]) &&
    new Set(lanes).size === lanes.length
  )
    return selections.map((selection) => selection![1][0]!);
  for (const operand of (depth > 0 && shapeOf(lanes)?.operands) || []) {
    const order = "op" in operand ? undefined : orderOf(operand, depth - 1);
    if (order) return order;
  }
  return undefined;
}

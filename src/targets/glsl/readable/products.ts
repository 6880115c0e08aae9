/**
 * Finds the products of vectors and matrices among sums. Their terms are added in whatever order GLSL likes.
 *
 *   a.x * b.x + a.y * b.y + c      →      dot(a, b) + c
 *   c0 * v.x + c1 * v.y + c2       →      m * vec3(v, 1.0)
 */
import { type Inst, resolve } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import { F32, matrixType, partCount, scalarOf, type VectorType, vectorType } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { groupBy } from "../../../support/maps.js";
import { type Field, glslOp } from "../ops.js";
import { argsOf, type Graph, isPrecise, selectionOf } from "./graph.js";
import { aligned, areLiterals, areSame, gainOf, type Lanes, orderOf, sourceOf } from "./lanes.js";
import type { Vectorizer } from "./vectors.js";

interface Term {
  value: Inst;
  isNegative: boolean;
}

const MOST_TERMS = 16;
/** What `dot` and two constructors take more than the operators. */
const DOT_TOKENS = 8;

const isSum = (inst: Inst): boolean =>
  (inst.op === op.fadd || inst.op === op.fsub) && scalarOf(inst.type) === F32 && !isPrecise(inst);
const isProduct = ({ value }: Term): boolean => value.op === op.fmul && !isPrecise(value);

/** Offers the terms of each sum, the last sum first, and rebuilds it from those that come back. */
function rewriteSums(
  graph: Graph,
  isVector: boolean,
  change: (terms: Term[], sum: Inst) => Term[] | undefined,
  after: () => void,
): void {
  const sums = graph.fn.blocks.flatMap(({ insts }) =>
    insts.filter((inst) => isSum(inst) && graph.isLive(inst) && (inst.type.kind === "vector") === isVector),
  );
  const isPart = (value: Inst, sum: Inst): boolean =>
    isSum(value) && graph.useCount(value) === 1 && value.block === sum.block;
  const parts = new Set(sums.flatMap((sum) => argsOf(sum).filter((arg) => isPart(arg, sum))));
  const wholes = sums.filter((sum) => !parts.has(sum)).reverse();
  for (const sum of wholes) {
    if (!graph.isLive(sum)) continue;
    const terms: Term[] = [{ value: sum, isNegative: false }];
    for (let at = 0; at < terms.length && terms.length < MOST_TERMS; ) {
      const { value, isNegative } = terms[at]!;
      if (value === sum || isPart(value, sum))
        terms.splice(
          at,
          1,
          ...argsOf(value).map((arg, index) => ({
            value: arg,
            isNegative: isNegative !== (index === 1 && value.op === op.fsub),
          })),
        );
      else at++;
    }
    wholes.push(...terms.flatMap(({ value }) => (isPart(value, sum) ? value : [])));
    let changed: Term[] | undefined;
    for (let next = change(terms, sum); next; next = change(next, sum)) changed = next;
    if (!changed) continue;
    const [first, ...rest] = changed.toSorted((a, b) => Number(a.isNegative) - Number(b.isNegative));
    const make = (row: typeof op.fadd, ...args: Inst[]): Inst => graph.make(sum.block!, row, sum.type, args);
    const total = rest.reduce(
      (whole, { value, isNegative }) => make(isNegative === first!.isNegative ? op.fadd : op.fsub, whole, value),
      first!.value,
    );
    graph.replace(sum, first!.isNegative ? make(op.fneg, total) : total);
    after();
  }
}

const replacing = (terms: Term[], old: readonly Term[], value: Inst): Term[] =>
  terms.flatMap((term) => (term === old[0] ? { value, isNegative: term.isNegative } : old.includes(term) ? [] : term));

interface Dot {
  terms: Term[];
  sides: Lanes[];
  gain: number;
  /** It is no lane of a sum of vectors. */
  isSure: boolean;
}

/** With `onlySure` it leaves the sums that might be lanes of a vector. */
export function findDots(graph: Graph, vectorizer: Vectorizer, onlySure: boolean): void {
  const change = (terms: Term[], sum: Inst): Term[] | undefined => {
    const groups = [...groupBy(terms.filter(isProduct), ({ isNegative }) => isNegative).values()];
    const dots = groups.flatMap(choices).map((chosen) => weigh(graph, chosen, terms));
    const [best] = dots.filter(({ gain, isSure }) => gain > 0 && (isSure || !onlySure)).sort((a, b) => b.gain - a.gain);
    if (!best) return undefined;
    const sides = best.sides.map((side) => vectorizer.gather(sum.block!, side));
    return replacing(terms, best.terms, graph.make(sum.block!, op.dot, F32, sides));
  };
  rewriteSums(graph, false, change, () => onlySure || vectorizer.run());
}

/** Compilers keep the terms of a dot product next to each other. */
function choices(products: Term[]): Term[][] {
  return [4, 3, 2].flatMap((length) =>
    products.slice(length - 1).map((_, start) => products.slice(start, start + length)),
  );
}

function isInBuffer(vector: Inst | undefined): boolean {
  return vector?.op === glslOp.field || (vector?.op === op.load && storageOf(vector.args[0]!) !== StorageClass.Input);
}

function weigh(graph: Graph, chosen: Term[], all: Term[]): Dot {
  let sides = aligned(
    chosen.map(({ value }) => argsOf(value)),
    true,
  );
  const order = orderOf(sides[0]!) ?? orderOf(sides[1]!);
  if (order)
    sides = sides.map((side) => [...side.keys()].sort((a, b) => order[a]! - order[b]!).map((index) => side[index]!));
  const [a, b] = sides as [Lanes, Lanes];
  if (a.every((lane, index) => lane === b[index])) return { terms: chosen, sides, gain: 100 * a.length, isSure: true };
  if (sides.some(areSame)) return { terms: chosen, sides, gain: 0, isSure: false };
  const gain = gainOf(graph, a) + gainOf(graph, b) - DOT_TOKENS + (sides.some(areLiterals) ? 2 : 0);
  const isColumn = (side: Lanes): boolean => side.every((lane) => selectionOf(lane)) && !sourceOf(side);
  const rowAt = sides.findIndex((side) => side.length > 2 && isInBuffer(sourceOf(side)?.[0]));
  const isSure = sides.every((side) => sourceOf(side)) || (rowAt >= 0 && !isColumn(sides[1 - rowAt]!));
  const [row] = (rowAt >= 0 && a.length === 3 && sourceOf(sides[rowAt]!)) || [];
  const last = all.find(
    ({ value, isNegative }) =>
      isNegative === chosen[0]!.isNegative && row && selectionOf(value)?.[0] === row && selectionOf(value)![1][0] === 3,
  );
  if (!last) return { terms: chosen, sides, gain, isSure };
  const one = graph.constant(last.value.block!, F32, [1]);
  return {
    terms: [...chosen, last],
    sides: sides.map((side, at) => [...side, at === rowAt ? last.value : one]),
    gain: gain + 4,
    isSure,
  };
}

/** For the first components of a whole row of uniforms. */
export function columnOf(value: Inst): Field | undefined {
  const [vector, components] = selectionOf(value) ?? [value, []];
  const isRow = vector.op === glslOp.field && vector.type === vectorType(F32, 4);
  return isRow && value.type.kind === "vector" && components.every((index, at) => index === at)
    ? glslOp.field.of(vector)
    : undefined;
}

/** The longest run of two to four whose columns follow each other in memory. */
function adjacent<Item extends { column: Inst }>(items: readonly Item[]): Item[] {
  const follows = (a: Field, b: Field, rows: number): boolean =>
    a.block === b.block && b.offset === a.offset + 16 * rows;
  const runs = items.map((first) => {
    const run = [0, 1, 2, 3].map((rows) =>
      items.find(({ column }) => follows(columnOf(first.column)!, columnOf(column)!, rows)),
    );
    return run.slice(0, [...run, undefined].indexOf(undefined)) as Item[];
  });
  return runs.sort((a, b) => b.length - a.length).find(({ length }) => length > 1) ?? [];
}

export function findMatrices(graph: Graph, vectorizer: Vectorizer): void {
  const matrixOf = (run: readonly { column: Inst }[]): Inst =>
    graph.make(
      graph.fn.blocks[0]!,
      op.construct,
      matrixType(run[0]!.column.type as VectorType, run.length),
      run.map(({ column }) => column),
    );
  const change = (terms: Term[], sum: Inst): Term[] | undefined => {
    const scaled = terms.flatMap((term) => {
      const factors = isProduct(term) ? argsOf(term.value) : [term.value];
      const column = factors.find(columnOf);
      const other = factors.find((factor) => factor !== column);
      const isScaled = column && !term.isNegative && (factors.length === 1 || other?.op === glslOp.splat);
      return isScaled
        ? [{ term, column, factor: other ? argsOf(other)[0]! : graph.constant(sum.block!, F32, [1]) }]
        : [];
    });
    const run = adjacent(scaled);
    if (run.filter(({ factor }) => factor.op !== op.constant).length < 2) return undefined;
    const vector = vectorizer.gather(
      sum.block!,
      run.map(({ factor }) => factor),
    );
    return replacing(
      terms,
      run.map(({ term }) => term),
      graph.make(sum.block!, op.matrixTimesVector, sum.type, [matrixOf(run), vector]),
    );
  };
  rewriteSums(graph, true, change, () => vectorizer.run());
  graph.forEach((gathered) => {
    if (gathered.op !== op.construct || gathered.type.kind !== "vector") return;
    const parts = argsOf(gathered);
    const dots = parts.flatMap((part, at) => {
      const column = part.op === op.dot ? argsOf(part).find(columnOf) : undefined;
      return column ? [{ at, part, column, vector: part.args[1 - part.args.indexOf(column)]! }] : [];
    });
    const run = adjacent(dots);
    const [first] = run;
    if (
      !first ||
      run.some(
        ({ at, part, vector }, index) =>
          at !== first.at + index || vector !== first.vector || part.block !== first.part.block,
      )
    )
      return;
    const product = graph.make(first.part.block!, op.vectorTimesMatrix, vectorType(F32, run.length), [
      first.vector,
      matrixOf(run),
    ]);
    const rest = parts.toSpliced(first.at, run.length, product).map(resolve);
    for (const [index, { part }] of run.entries()) graph.replace(part, graph.select(product, [index]), product);
    graph.replace(
      gathered,
      run.length === partCount(gathered.type)
        ? product
        : graph.make(gathered.block!, op.construct, gathered.type, rest),
    );
  });
}

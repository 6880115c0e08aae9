/** Rules that rewrite an expression, written as `(fadd a (fneg b))`. A number fits a vector that has it in every component. */

import { hasBits } from "../../../ir/identities/rule.js";
import { type Inst, InstFlag } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, scalarOf, shapedLike, type Type, U32 } from "../../../ir/types.js";
import { groupBy } from "../../../support/maps.js";
import { glslOp } from "../ops.js";
import { argsOf, type Graph, isPrecise, numbersOf } from "./graph.js";

/** A number in hex is a word, and any other a float. */
type Pattern = string | number | bigint | readonly [Op, ...Pattern[]];

/** What a rule's variables stand for. A rule's test may add numbers for its result to use. */
export type Bindings = Record<string, Inst | readonly number[]>;

export type Rule = readonly [from: string, to: string, test?: (found: Record<string, Inst>) => boolean | Bindings];

interface Parsed {
  from: readonly [Op, ...Pattern[]];
  to: Pattern;
  test: Rule[2];
  isExact: boolean;
}

const COMMUTES = new Set<Op>([op.dot, op.fmin, op.fmax, op.nmin, op.nmax]);
const REDUCES = new Set<Op>([op.dot, op.length, op.distance]);

function parse(text: string): Pattern {
  const rows: Record<string, Op> = { ...op, ...glslOp };
  const tokens = text.match(/[()]|[^\s()]+/g)!;
  const next = (): Pattern => {
    const token = tokens.shift()!;
    if (token !== "(")
      return token.startsWith("0x") ? BigInt(token) : Number.isNaN(Number(token)) ? token : Number(token);
    const list: [Op, ...Pattern[]] = [rows[tokens.shift()!]!];
    while (tokens[0] !== ")") list.push(next());
    tokens.shift();
    return list;
  };
  return next();
}

export class Rules {
  private byRoot: Map<Op, Parsed[]> | undefined;

  /** The `rounding` rules apply only where nothing that they match is precise. */
  constructor(
    private readonly exact: readonly Rule[],
    private readonly rounding: readonly Rule[],
  ) {}

  apply(graph: Graph): void {
    const parsed = (rules: readonly Rule[], isExact: boolean): Parsed[] =>
      rules.map(([from, to, test]) => ({ from: parse(from) as Parsed["from"], to: parse(to), test, isExact }));
    this.byRoot ??= groupBy([...parsed(this.exact, true), ...parsed(this.rounding, false)], ({ from }) => from[0]);
    const improve = (inst: Inst): Inst => {
      for (const rule of this.byRoot!.get(inst.op) ?? []) {
        const found = firstMatch(rule, inst);
        if (found) graph.replace(inst, build(rule.to, found, inst, inst.type));
        if (found) return inst.forward ?? inst;
      }
      return inst;
    };
    const build = (pattern: Pattern, found: Bindings, root: Inst, shape: Type): Inst => {
      if (typeof pattern === "bigint") return graph.fn.constant(U32, Number(pattern));
      const bound = typeof pattern === "string" ? found[pattern]! : typeof pattern === "number" ? [pattern] : undefined;
      if (bound) return "op" in bound ? bound : graph.constant(root.block!, shape, bound);
      const [row, ...operands] = pattern as Parsed["from"];
      const named = operands.map((operand) => (typeof operand === "string" ? found[operand] : undefined));
      const like = named.find((each): each is Inst => each !== undefined && "op" in each)?.type ?? shape;
      const inner = row === glslOp.splat ? scalarOf(shape) : row === op.select ? shape : like;
      const args = operands.map((operand) => build(operand, found, root, inner));
      const { type } = args.at(-1)!;
      const result =
        row === glslOp.splat
          ? shape
          : REDUCES.has(row)
            ? scalarOf(type)
            : row.result === "bool"
              ? shapedLike(type, BOOL)
              : type;
      const made = graph.make(root.block!, row, result, args, null, root.flags & InstFlag.Precise);
      return graph.useCount(made) === 0 ? improve(made) : made;
    };
    for (const block of graph.fn.blocks) for (const inst of [...block.insts]) if (graph.isLive(inst)) improve(inst);
  }
}

function isNumber(value: Inst, number: number): boolean {
  return numbersOf(value)?.every((each) => Object.is(each, Math.fround(number))) === true;
}

function firstMatch({ from, test, isExact }: Parsed, root: Inst): Bindings | undefined {
  let result: Bindings | undefined;
  const match = (
    pattern: Pattern,
    value: Inst,
    found: Record<string, Inst>,
    then: (found: Record<string, Inst>) => boolean,
  ): boolean => {
    if (typeof pattern === "bigint") return value.type === U32 && hasBits(value, Number(pattern)) && then(found);
    if (typeof pattern === "number") return isNumber(value, pattern) && then(found);
    if (typeof pattern === "string")
      return found[pattern] ? found[pattern] === value && then(found) : then({ ...found, [pattern]: value });
    const [row, ...operands] = pattern;
    if (value.op !== row || (!isExact && isPrecise(value))) return false;
    const each = (args: readonly Inst[], index: number, known: Record<string, Inst>): boolean =>
      index === operands.length
        ? then(known)
        : match(operands[index]!, args[index]!, known, (more) => each(args, index + 1, more));
    const args = argsOf(value);
    return (
      each(args, 0, found) || ((row.commutative || COMMUTES.has(row)) && each([args[1]!, args[0]!, args[2]!], 0, found))
    );
  };
  match(from, root, {}, (found) => {
    const verdict = test?.(found) ?? true;
    if (verdict) result = verdict === true ? found : { ...found, ...verdict };
    return verdict !== false;
  });
  return result;
}

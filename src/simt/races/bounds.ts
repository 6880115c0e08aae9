/** What is known of a value where it is used: the conditions that hold there, and the range that they leave it. */
import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isScalar } from "../../ir/types.js";
import { rangeOf, type Span } from "../../resources/trace/ranges.js";
import { BUDGETS } from "../../support/budgets.js";
import { tabulate } from "../tabulate.js";
import type { Workgroup } from "../workgroup.js";

/** A condition that holds, or fails, and those further out. */
export interface Guard {
  readonly condition: Inst;
  readonly truth: boolean;
  readonly outer: Guard | null;
}

/** `less < more`, or with `gap` 0 `less <= more`. */
export interface Comparison {
  readonly less: Inst;
  readonly more: Inst;
  readonly gap: number;
  readonly signed: boolean;
}

const ORDERINGS = new Map<Op, readonly [swapped: boolean, strict: boolean, signed: boolean]>([
  [op.ult, [false, true, false]],
  [op.ule, [false, false, false]],
  [op.ugt, [true, true, false]],
  [op.uge, [true, false, false]],
  [op.slt, [false, true, true]],
  [op.sle, [false, false, true]],
  [op.sgt, [true, true, true]],
  [op.sge, [true, false, true]],
]);

/** With these, threads turn their ids into places on a grid. The guest's results are IEEE's, as no reciprocal's is. */
const EXACT_ON_FLOATS: ReadonlySet<string> = new Set(
  "constant select bitcast utof stof ftou ftos fadd fsub fmul fma floor nmin nmax nclamp foge folt isNan".split(" "),
);

const ANY: Span = [0, 2 ** 32 - 1];
const LARGEST_SIGNED = 2 ** 31 - 1;

export function comparisonOf({ condition, truth }: Guard): Comparison | null {
  const ordering = ORDERINGS.get(condition.op);
  if (ordering === undefined) return null;
  const [swapped, strict, signed] = ordering;
  const first = Number(swapped === truth);
  return { less: condition.args[first]!, more: condition.args[1 - first]!, gap: Number(strict === truth), signed };
}

/** The innermost guards, as many as the budget allows. */
export function listGuards(guard: Guard | null): Guard[] {
  const guards: Guard[] = [];
  for (let at = guard; at !== null && guards.length < BUDGETS.raceGuards; at = at.outer) guards.push(at);
  return guards;
}

export class Bounds {
  private readonly tables = new Map<Inst, Int32Array | null>();
  /** Of phis, and of the values that have a table. */
  private readonly ranges = new Map<Inst, Span>();
  private readonly guards: (Guard | null)[] = [];
  private openPhis = 0;

  constructor(
    private readonly fn: Func,
    private readonly workgroup: Workgroup,
  ) {}

  /** The value for each thread, or null where it depends on more than the thread's place. */
  tableOf(value: Inst, depth = 0): Int32Array | null {
    let table = this.tables.get(value);
    if (table === undefined) {
      const operands = depth < BUDGETS.raceAddressDepth ? this.operandTables(value, depth + 1) : null;
      table = operands && tabulate(value, this.workgroup, operands);
      this.tables.set(value, table);
    }
    return table;
  }

  guardsOf(block: Block): Guard | null {
    const { guards, fn } = this;
    if (guards.length === 0) {
      const { parent } = shapeOf(fn).dominators;
      for (const each of fn.blocks) {
        const { predecessors: from, id } = each;
        guards.push(from.length === 1 ? this.guardsOn(from[0]!, each) : (guards[parent[id]!] ?? null));
      }
    }
    return guards[block.id]!;
  }

  /** Adds a condition, and the parts of it that must then hold or fail too. */
  guarded(outer: Guard | null, condition: Inst, truth: boolean, depth = 0): Guard | null {
    const { op: opcode, args, block } = condition;
    if (opcode === op.constant || depth > BUDGETS.knownBitsDepth) return outer;
    if (opcode === op.not) return this.guarded(outer, args[0]!, !truth, depth);
    let all = outer;
    if (opcode === (truth ? op.and : op.or)) for (const part of args) all = this.guarded(all, part, truth, depth + 1);
    // `a && b` with a branch: only one edge can have brought the outcome.
    const edges =
      opcode === op.phi
        ? [...args.keys()].filter((edge) => args[edge]!.data !== Number(!truth) || args[edge]!.op !== op.constant)
        : [];
    if (edges.length === 1 && block!.predecessors.every(({ id }) => id < block!.id)) {
      const way = this.guards[block!.predecessors[edges[0]!]!.id];
      all = this.guarded(way ? { ...way, outer: all } : all, args[edges[0]!]!, truth, depth + 1);
    }
    return { condition, truth, outer: all };
  }

  rangeOf(value: Inst, guards: readonly Guard[]): Span {
    const comparisons = guards.flatMap((guard) => comparisonOf(guard) ?? []);
    return rangeOf(value, BUDGETS.rangeDepth, (part, byOperands) => {
      let [least, most] = part.op === op.phi ? this.rangeOfPhi(part) : (this.rangeOfTable(part) ?? byOperands());
      for (const { less, more, gap, signed } of comparisons) {
        if (less !== part || (signed && most > LARGEST_SIGNED)) continue;
        const bound = this.rangeOf(more, [])[1];
        most = Math.max(Math.min(most, (signed ? Math.min(bound, LARGEST_SIGNED) : bound) - gap), least);
      }
      return [least, most];
    });
  }

  private guardsOn({ id, terminator, successors }: Block, to: Block): Guard | null {
    const outer = this.guards[id]!;
    return terminator!.op === op.branch ? this.guarded(outer, terminator!.args[0]!, successors[0] === to) : outer;
  }

  private operandTables(value: Inst, depth: number): Int32Array[] | null {
    const { type, op: opcode, args } = value;
    if (!isScalar(type) || type.bits > 32) return null;
    const isOnFloats = type.kind === "float" || args[0]?.type.kind === "float";
    if (isOnFloats && !(EXACT_ON_FLOATS.has(opcode.name) && this.fn.floatModes.rounding[32] !== "RoundingModeRTZ"))
      return null;
    if (args.length > 0 && opcode.scalar === undefined && opcode !== op.select && opcode !== op.countBelow) return null;
    // Constants are left to the last, so that no table is made for one beside an operand that has none.
    if (!args.every((arg) => arg.op === op.constant || this.tableOf(arg, depth))) return null;
    const tables = args.map((arg) => this.tableOf(arg, 0));
    return tables.every((table) => table !== null) ? tables : null;
  }

  private rangeOfTable(value: Inst): Span | undefined {
    const table = this.ranges.has(value) ? null : this.tableOf(value);
    if (table !== null) {
      const words = new Uint32Array(table.buffer, table.byteOffset, table.length);
      this.ranges.set(value, [words.reduce((a, b) => Math.min(a, b)), words.reduce((a, b) => Math.max(a, b))]);
    }
    return this.ranges.get(value);
  }

  /** By induction: a loop's phi stays in a range that holds its start, if each turn that begins there ends there. */
  private rangeOfPhi(phi: Inst): Span {
    const { ranges } = this;
    if (ranges.has(phi) || this.openPhis >= BUDGETS.knownBitsDepth) return ranges.get(phi) ?? ANY;
    const block = phi.block!;
    this.guardsOf(block);
    const arriving = (isWanted: (from: Block) => boolean, [least, most]: Span): Span => {
      for (const [edge, from] of block.predecessors.entries()) {
        if (!isWanted(from)) continue;
        const range = this.rangeOf(phi.args[edge]!, listGuards(this.guardsOn(from, block)));
        [least, most] = [Math.min(least, range[0]), Math.max(most, range[1])];
      }
      return [least, most];
    };
    this.openPhis++;
    ranges.set(phi, ANY);
    const start = arriving(({ id }) => id < block.id, [Infinity, 0]);
    const guesses: Span[] = [[0, start[1]], [start[0], 2 ** 30], ANY];
    for (const guess of guesses) {
      const before = ranges.set(phi, guess).size;
      const range = arriving(({ id }) => id >= block.id, start);
      ranges.set(phi, range);
      if (range[0] >= guess[0] && range[1] <= guess[1]) break;
      // What was found meanwhile rests on the guess.
      for (const value of [...ranges.keys()].slice(before)) ranges.delete(value);
    }
    this.openPhis--;
    return ranges.get(phi)!;
  }
}

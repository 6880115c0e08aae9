/** What a thread's place in its workgroup decides: some values, and whether it gets to an instruction. */
import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isScalar } from "../../ir/types.js";
import { WORDS } from "../../resources/trace/ranges.js";
import { BUDGETS } from "../../support/budgets.js";
import { times } from "../../support/lists.js";
import { getOrMake } from "../../support/maps.js";
import { tabulate } from "../tabulate.js";
import type { Workgroup } from "../workgroup.js";

export interface Guard {
  readonly id: number;
  /** Those that may get there. */
  readonly threads: readonly number[];
  /** Each has its entry of the table below the value. */
  readonly limit?: readonly [table: Int32Array, value: Inst];
}

/** With these, threads turn their ids into places on a grid. The guest's results are IEEE's, as no reciprocal's is. */
const EXACT_ON_FLOATS =
  /^(constant|select|bitcast|[us]tof|fto[us]|fadd|fsub|fmul|fma|floor|nmin|nmax|nclamp|foge|folt|isNan)$/;

export class Threads {
  private readonly tables: (Int32Array | null | undefined)[];
  private readonly atBlock: Guard[];
  private readonly guards = new Map<string, Guard>();

  constructor(
    private readonly fn: Func,
    private readonly workgroup: Workgroup,
  ) {
    this.tables = new Array(fn.idBound);
    this.atBlock = [{ id: 0, threads: times(workgroup.threads, (thread) => thread) }];
  }

  /** The value for each thread, or null where it depends on more than the thread's place. */
  tableOf(value: Inst, depth = 0): Int32Array | null {
    if (this.tables[value.id] !== undefined) return this.tables[value.id]!;
    const { type, op: opcode, args } = value;
    const isOnFloats = type.kind === "float" || args[0]?.type.kind === "float";
    const hasTable =
      (args.length === 0 || opcode.scalar !== undefined || opcode === op.select || opcode === op.countBelow) &&
      isScalar(type) &&
      type.bits <= 32 &&
      depth < BUDGETS.raceAddressDepth &&
      (!isOnFloats || (EXACT_ON_FLOATS.test(opcode.name) && this.fn.floatModes.rounding[32] !== "RoundingModeRTZ")) &&
      args.every((arg) => (arg.op === op.constant ? typeof arg.data === "number" : this.tableOf(arg, depth + 1)));
    const operands = hasTable && args.map((arg) => this.tableOf(arg)!);
    this.tables[value.id] = operands ? tabulate(value, this.workgroup, operands) : null;
    return this.tables[value.id]!;
  }

  guardOf(inst: Inst): Guard {
    const { atBlock, fn } = this;
    const { parent } = shapeOf(fn).dominators;
    const path: Block[] = [];
    for (let id = inst.block!.id; !atBlock[id]; id = parent[id]!) path.push(fn.blocks[id]!);
    for (const block of path.reverse()) atBlock[block.id] = this.entering(atBlock[parent[block.id]!]!, block, 0);
    const guard = atBlock[inst.block!.id]!;
    return inst.op.effects & Effect.Predicated ? this.under(guard, inst.args[0]!, true, 0) : guard;
  }

  private entering(outer: Guard, block: Block, depth: number): Guard {
    const { terminator, successors } = block.predecessors[0]!;
    if (block.predecessors.length > 1 || terminator!.op !== op.branch) return outer;
    return this.under(outer, terminator!.args[0]!, successors[0] === block, depth);
  }

  private under(outer: Guard, condition: Inst, truth: boolean, depth: number): Guard {
    const { op: opcode, args, block } = condition;
    if (block === null || depth > BUDGETS.knownBitsDepth) return outer;
    const narrowed = (threads: () => Guard["threads"], limit: Guard["limit"]): Guard =>
      getOrMake(this.guards, `${outer.id} ${condition.id} ${truth}`, () => ({
        id: this.guards.size + 1,
        threads: threads(),
        limit,
      }));
    const table = this.tableOf(condition);
    if (table) return narrowed(() => outer.threads.filter((thread) => (table[thread] !== 0) === truth), outer.limit);
    if (opcode === op.not) return this.under(outer, args[0]!, !truth, depth);
    if (opcode === (truth ? op.and : op.or))
      return args.reduce((all, part) => this.under(all, part, truth, depth + 1), outer);
    if (opcode === op.phi) {
      // `a && b` by a branch: only one edge can have brought the outcome.
      const ways = block.predecessors.filter((_, edge) => args[edge] !== (truth ? this.fn.false : this.fn.true));
      if (ways.length !== 1 || ways[0]!.id === 0 || block.predecessors.some(({ id }) => id >= block.id)) return outer;
      return this.under(
        this.entering(outer, ways[0]!, depth + 1),
        args[block.predecessors.indexOf(ways[0]!)]!,
        truth,
        depth + 1,
      );
    }
    const less = (truth ? ["lt", "gt"] : ["ge", "le"]).indexOf(opcode.name.slice(1));
    const lesser = less >= 0 && args[less]!.block ? this.tableOf(args[less]!) : null;
    return lesser?.every((word) => word >= 0) ? narrowed(() => outer.threads, [lesser, args[1 - less]!]) : outer;
  }
}

/** A thread's number takes the low bits of a key, so that sorting the keys sorts the threads by address. */
const THREADS = 1024;

/** Some threads, each with the part of an address that its place decides. */
export class Lanes {
  readonly lowest: number = Infinity;
  readonly highest: number = -Infinity;
  /** How far each lies from the one before, or 0 where that varies. */
  private readonly stride: number;
  private readonly sorted = new Map<number, Float64Array>();

  constructor(
    readonly threads: readonly number[],
    readonly known: Int32Array,
  ) {
    this.stride = threads.length > 1 ? (known[threads[1]!]! - known[threads[0]!]!) / (threads[1]! - threads[0]!) : 0;
    for (const thread of threads) {
      if (known[thread] !== known[threads[0]!]! + this.stride * (thread - threads[0]!)) this.stride = 0;
      this.lowest = Math.min(this.lowest, known[thread]!);
      this.highest = Math.max(this.highest, known[thread]!);
    }
  }

  /** Whether one lies from `least` to `most` past one of `others`, modulo a period, that is another of its `group` of threads. */
  reaches(others: Lanes, least: number, most: number, period: number, group: number): boolean {
    if (
      Math.floor((this.highest - others.lowest - least) / period) <
      Math.ceil((this.lowest - others.highest - most) / period)
    )
      return false;
    if (period === WORDS && this.stride > 0 && this.stride === others.stride) {
      // The commonest case: both lie in one record of an array that has a record for each thread.
      const start = this.lowest - others.lowest - this.stride * (this.threads[0]! - others.threads[0]!);
      if (Math.max(most - start, start - least) < this.stride && this.stride < 2 ** 20) return false;
    }
    const residue = (value: number): number => value - Math.floor(value / period) * period;
    const startOf = (thread: number): number => Math.floor(thread / group) * period;
    const keys = getOrMake(this.sorted, period * 2048 + group, () =>
      new Float64Array(this.threads.map((at) => (startOf(at) + residue(this.known[at]!)) * THREADS + at)).sort(),
    );
    const holdsAnother = (from: number, to: number, thread: number): boolean => {
      const start = (startOf(thread) + from) * THREADS;
      let at = 0;
      for (let step = THREADS; step >= 1; step >>= 1)
        if (at + step <= keys.length && keys[at + step - 1]! < start) at += step;
      if (at < keys.length && keys[at]! % THREADS === thread) at++;
      return at < keys.length && keys[at]! < start + (Math.min(to, period) - from) * THREADS;
    };
    return others.threads.some((thread) => {
      const from = residue(others.known[thread]! + least);
      const to = from + most - least + 1;
      return holdsAnother(from, to, thread) || (to > period && holdsAnother(0, to - period, thread));
    });
  }
}

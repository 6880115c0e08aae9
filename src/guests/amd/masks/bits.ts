/**
 * A lane's booleans as functions of what they come from: phis, and comparisons.
 *
 * Comparisons of one word with constants hang together, as `x == 0` and `x > 1` do. So the word has a variable for each
 * bound that the code compares it with, and is below a bound where that one's variable or a lower one's is set.
 */
import { ALWAYS, type Bdd, Bdds, NEVER } from "../../../analysis/bdd.js";
import type { Func } from "../../../ir/func.js";
import { possibleBits } from "../../../ir/identities/integer.js";
import type { Block, Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, U32 } from "../../../ir/types.js";
import { overBudget } from "../../../support/budgets.js";
import { getOrMake } from "../../../support/maps.js";
import { intTable } from "../../../support/tables.js";

const COMPARISONS = new Set<Op>([op.ieq, op.ine, op.ult, op.ule, op.ugt, op.uge, op.slt, op.sle, op.sgt, op.sge]);

/** The index of the constant that a word is compared with, or -1. */
function constantSide({ op: opcode, args }: Inst): number {
  if (!COMPARISONS.has(opcode) || args[0]!.type !== U32) return -1;
  const side = args.findIndex((arg) => arg.op === op.constant);
  return side >= 0 && args[1 - side]!.block !== null ? side : -1;
}

export class Bits extends Bdds {
  /** The value of each variable, in the order of the code. */
  private readonly values: Inst[] = [];
  private readonly levelOf: Int32Array;
  /** By block: the levels at which its boolean phis start, and all else that it defines. */
  private readonly starts: [number, number][];
  private readonly bounds = new Map<Inst, number[]>();
  private readonly functions = new Map<Inst, Bdd>();

  constructor(fn: Func) {
    super();
    this.levelOf = intTable(fn.idBound);
    fn.forEachInst((inst) => {
      const side = inst.type === BOOL ? constantSide(inst) : -1;
      if (side < 0) return;
      const bound = inst.args[side]!.data as number;
      getOrMake(this.bounds, inst.args[1 - side]!, () => [2 ** 31]).push(bound, (bound + 1) >>> 0);
    });
    for (const [word, all] of this.bounds) {
      const most = possibleBits(word) >>> 0;
      const bounds = [...new Set(all)].filter((bound) => bound > 0 && bound <= most).sort((a, b) => a - b);
      if (all.length === 3 || overBudget("bitBounds", bounds.length)) this.bounds.delete(word);
      else this.bounds.set(word, bounds);
    }
    const number = (insts: readonly Inst[]): number => {
      const first = this.values.length;
      for (const inst of insts) {
        this.levelOf[inst.id] = this.values.length;
        for (let count = inst.type === BOOL ? 1 : (this.bounds.get(inst)?.length ?? 0); count > 0; count--) {
          this.values.push(inst);
        }
      }
      return first;
    };
    this.starts = fn.blocks.map(({ phis, insts }) => [
      number(phis.filter(({ type }) => type === BOOL)),
      number([...phis.filter(({ type }) => type !== BOOL), ...insts]),
    ]);
  }

  /** Takes states back from the end of a block to just after its phis. What it computes may come out either way. */
  backThrough(block: Block): (states: Bdd) => Bdd {
    return this.substitution(this.starts[block.id]![1], () => null);
  }

  /** Takes them on to the end of a predecessor. */
  backOver(from: Block, to: Block): (states: Bdd) => Bdd {
    const edge = to.predecessors.indexOf(from);
    const { op: ending, args } = from.terminator!;
    const taken = ending === op.branch ? this.is(args[0]!, to === from.successors[0]) : ALWAYS;
    const before = this.substitution(this.starts[to.id]![0], (level) => this.of(this.values[level]!.args[edge]!));
    return (states) => this.and(taken, before(states));
  }

  is(value: Inst, truth: boolean): Bdd {
    return truth ? this.of(value) : this.not(this.of(value));
  }

  private of(value: Inst, depth = 0): Bdd {
    if (value.block === null) return value.data ? ALWAYS : NEVER;
    return getOrMake(this.functions, value, () => {
      const operand = (index: number): Bdd => this.of(value.args[index]!, depth + 1);
      const own = this.variable(this.levelOf[value.id]!);
      switch (overBudget("bitDepth", depth) ? null : value.op) {
        case op.not:
          return this.not(operand(0));
        case op.and:
          return this.and(operand(0), operand(1));
        case op.or:
          return this.or(operand(0), operand(1));
        case op.xor:
          return this.choose(operand(0), this.not(operand(1)), operand(1));
        case op.select:
          return this.choose(operand(0), operand(1), operand(2));
        case op.anyLane:
        case op.anyInQuad:
          return this.or(own, operand(0));
        default:
          return this.ofComparison(value) ?? own;
      }
    });
  }

  /** Between two bounds the outcome stays the same, so one word of each stretch tells it. */
  private ofComparison(comparison: Inst): Bdd | undefined {
    const side = constantSide(comparison);
    const word = comparison.args[1 - side];
    const bounds = word && this.bounds.get(word);
    if (bounds === undefined) return undefined;
    const [meaning, constant] = [comparison.op.scalar!(U32, BOOL), comparison.args[side]!.data as number];
    const at = (x: number): Bdd =>
      (side === 0 ? meaning(constant, x, 0, 0) : meaning(x, constant, 0, 0)) ? ALWAYS : NEVER;
    return bounds.reduceRight(
      (above, bound, index) => this.choose(this.variable(this.levelOf[word!.id]! + index), at(bound - 1), above),
      at(bounds.at(-1) ?? 0),
    );
  }
}

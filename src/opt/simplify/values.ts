/**
 * Folds each instruction again, now that its operands are known, and merges it with an equal one that dominates it.
 * Under a branch its condition is a constant.
 *
 *   a = x + 1;  if (c) { b = x + 1;  y = select(c, b, z) }   →   a = x + 1;  if (c) { y = a }
 *
 * While a function has `mask` markers, values merge only under one marker: the lanes pass skips the work under a
 * false mask, and could not if later work leaned on it.
 */
import type { Dominators } from "../../analysis/dominators.js";
import { shapeOf } from "../../analysis/shape.js";
import { Builder } from "../../ir/builder.js";
import { fold } from "../../ir/fold.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, resolve, resolveArgs } from "../../ir/inst.js";
import { ALL_OPS, Effect, type Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, type PointerType } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { overBudget } from "../../support/budgets.js";
import { truncate } from "../../support/lists.js";
import { intTable } from "../../support/tables.js";
import { type Scope, ValueTable } from "./value-table.js";

const NOT_MERGED = Effect.Reads | Effect.Writes | Effect.Pinned | Effect.Unique;

const OPPOSITE_COMPARISONS = [
  [op.ieq, op.ine],
  [op.ult, op.uge],
  [op.ugt, op.ule],
  [op.slt, op.sge],
  [op.sgt, op.sle],
  [op.foeq, op.fune],
  [op.fone, op.fueq],
  [op.folt, op.fuge],
  [op.fole, op.fugt],
  [op.fogt, op.fule],
  [op.foge, op.fult],
] as const;
/** By `Op.index`. */
const OPPOSITE: readonly (Op | undefined)[] = ALL_OPS.map((opcode) => {
  const pair: readonly Op[] | undefined = OPPOSITE_COMPARISONS.find((both) => both[0] === opcode || both[1] === opcode);
  return pair?.find((other) => other !== opcode);
});

/** Returns whether a phi folded after its uses had been visited, so that another round would find more. */
export function numberValues(fn: Func): boolean {
  const numbering = new Numbering(fn);
  const { preorder } = numbering.dominators;
  for (let at = 0; at < preorder.length; at++) numbering.visit(fn.blocks[preorder[at]!]!);
  let late = false;
  for (let again = true; again; late ||= again) {
    again = false;
    for (const block of fn.blocks) again = numbering.foldPhis(block) || again;
  }
  return late;
}

function isMergeable(inst: Inst): boolean {
  if (inst.op !== op.load) return (inst.op.effects & NOT_MERGED) === 0;
  const { storage } = inst.args[0]!.type as PointerType;
  if (storage === StorageClass.Input) return inst.type !== BOOL; // HelperInvocation changes with a demote.
  return storage === StorageClass.PushConstant || storage === StorageClass.UniformConstant;
}

/** A builder whose new instructions are numbered too. */
class Numbering extends Builder implements Scope {
  readonly dominators: Dominators;
  private readonly table: ValueTable;
  /** By a condition's id: one more than twice the id of the block from which on its value is known, plus that value. */
  private known: Int32Array;
  /** The new instructions of the block, up to `count`. One list serves all the blocks, so that it need not grow. */
  private readonly kept: Inst[] = [];
  private count = 0;
  /** With `mask` markers, the number of the stretch that each value lies in. */
  private readonly stretchOf: number[] | null;
  private stretch = 0;
  private mergingConvergent = false;

  constructor(fn: Func) {
    super(fn);
    this.dominators = shapeOf(fn).dominators;
    this.known = intTable(fn.idBound);
    this.table = new ValueTable(fn.blocks.reduce((sum, block) => sum + block.insts.length, 0));
    const hasMasks = fn.blocks[0]!.insts.some((inst) => inst.op === op.mask);
    this.stretchOf = hasMasks ? new Array(fn.idBound) : null;
  }

  visit(block: Block): void {
    const insts = block.insts;
    this.count = 0;
    this.block = block;
    this.stretch++;
    this.learnFromEdge(block);
    this.foldPhis(block);
    let changed = false;
    for (let at = 0; at < insts.length; at++) {
      const inst = insts[at]!;
      this.refreshArgs(inst);
      this.offset = inst.offset;
      if (inst.op === op.mask) this.stretch++;
      const result =
        this.foldPredicated(inst) ?? fold(this, inst.op, inst.type, inst.args, inst.data) ?? this.append(inst);
      if (result === inst) continue;
      inst.forward = result;
      changed = true;
    }
    if (changed || this.count !== insts.length) block.insts = this.kept.slice(0, this.count);
    this.refreshArgs(block.terminator!);
  }

  override append(inst: Inst): Inst {
    if (isMergeable(inst)) {
      this.mergingConvergent = (inst.op.effects & Effect.Convergent) !== 0;
      const opposite = inst.type === BOOL ? OPPOSITE[inst.op.index] : undefined;
      const negated = opposite && this.table.findWithOp(inst, opposite, this);
      if (negated) return this.not(negated);
      const earlier = this.table.findOrAdd(inst, this);
      if (earlier !== inst) return earlier;
      if (this.stretchOf !== null) this.stretchOf[inst.id] = this.stretch;
    }
    inst.block = this.block;
    this.kept[this.count++] = inst;
    return inst;
  }

  /** Replaces each phi that has one value besides itself, and returns whether there was one. */
  foldPhis(block: Block): boolean {
    let kept = 0;
    for (const phi of block.phis) {
      resolveArgs(phi);
      phi.forward = this.onlyValue(phi);
      if (phi.forward === null) block.phis[kept++] = phi;
    }
    if (kept === block.phis.length) return false;
    truncate(block.phis, kept);
    return true;
  }

  isAvailable(earlier: Inst): boolean {
    if (this.stretchOf !== null) return this.stretchOf[earlier.id] === this.stretch;
    if (this.mergingConvergent) return earlier.block === this.block;
    return this.dominators.dominates(earlier.block!.id, this.block.id);
  }

  private onlyValue(phi: Inst): Inst | null {
    let only: Inst | null = null;
    let undefinedSomewhere = false;
    for (const arg of phi.args) {
      if (arg.op === op.undef) undefinedSomewhere = true;
      else if (only === null && arg !== phi) only = arg;
      else if (arg !== only && arg !== phi) return null;
    }
    if (only === null) return this.fn.undef(phi.type);
    if (!undefinedSomewhere || only.block === null) return only;
    return only.block !== phi.block && this.dominators.dominates(only.block.id, phi.block!.id) ? only : null;
  }

  /** An operation whose predicate is false does nothing. */
  private foldPredicated(inst: Inst): Inst | null {
    const off = (inst.op.effects & Effect.Predicated) !== 0 && inst.args[0]!.op === op.constant && !inst.args[0]!.data;
    return off ? this.fn.undef(inst.type) : null;
  }

  private refreshArgs({ args }: Inst): void {
    for (let i = 0; i < args.length; i++) {
      if (args[i]!.forward !== null) args[i] = resolve(args[i]!);
      const { type, id } = args[i]!;
      const fact = type === BOOL && id < this.known.length ? this.known[id]! - 1 : -1;
      if (fact >= 0 && this.dominators.dominates(fact >> 1, this.block.id)) args[i] = this.bool((fact & 1) === 1);
    }
  }

  private setKnown({ id }: Inst, fact: number): void {
    if (id >= this.known.length) {
      const larger = intTable(2 * id);
      larger.set(this.known);
      this.known = larger;
    }
    this.known[id] = fact;
  }

  private learnFromEdge(block: Block): void {
    const from = block.predecessors[0];
    if (block.predecessors.length !== 1 || from!.terminator!.op !== op.branch) return;
    const tested = from!.terminator!.args[0]!;
    const holds = from!.successors[0] === block;
    if (tested.op !== op.not && tested.op !== op.constant && tested.op !== (holds ? op.and : op.or)) {
      this.setKnown(tested, 1 + 2 * block.id + Number(holds));
    } else this.learnParts(block, tested, holds);
  }

  private learnParts(block: Block, tested: Inst, holds: boolean): void {
    const facts: [Inst, boolean][] = [[tested, holds]];
    for (let count = 0; count < facts.length && !overBudget("branchFacts", count + 1); count++) {
      const [condition, value] = facts[count]!;
      if (condition.op === op.constant) continue;
      this.setKnown(condition, 1 + 2 * block.id + Number(value));
      if (condition.op === op.not) facts.push([condition.args[0]!, !value]);
      if (condition.op === (value ? op.and : op.or))
        facts.push([condition.args[0]!, value], [condition.args[1]!, value]);
    }
  }
}

/**
 * The instructions around an atomic that a trial evaluates: whatever depends on another lane, and the masks and selects in
 * between. All else is an input.
 */
import type { Block, Inst } from "../../../../ir/inst.js";
import { Effect, OpSet } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import { BOOL, isScalar } from "../../../../ir/types.js";
import { overBudget } from "../../../../support/budgets.js";

const ACROSS_LANES = new OpSet([
  op.laneId,
  op.laneBit,
  op.countBelow,
  op.ballot,
  op.readLane,
  op.readFirstLane,
  op.shuffle,
  op.permute,
]);

/** These lose none of their operands' randomness, and must agree with other uses of those. */
const REPACKING = new OpSet([op.masked, op.pack64, op.low32, op.high32]);

export class Slice {
  private readonly crosses = new Map<Inst, boolean>();
  private readonly inputs = new Map<Inst, boolean>();

  constructor(
    readonly atomic: Inst,
    /** The lanes that take part. */
    readonly mask: Inst,
    readonly waveSize: number,
    readonly differsByLane: (value: Inst) => boolean,
  ) {}

  /** Whether a value depends on other lanes or on the atomic. */
  crossesLanes(value: Inst, depth = 1): boolean {
    if (value.block === null || value === this.mask || overBudget("aggregateDepth", depth)) return false;
    let crosses = this.crosses.get(value);
    if (crosses === undefined) {
      this.crosses.set(value, false);
      crosses =
        value === this.atomic ||
        ACROSS_LANES.has(value.op) ||
        (value.op === op.phi && isLaneLoop(value.block)) ||
        this.operandsOf(value).some((arg) => this.crossesLanes(arg, depth + 1));
      this.crosses.set(value, crosses);
    }
    return crosses;
  }

  isInput(value: Inst): boolean {
    let isInput = this.inputs.get(value);
    if (isInput === undefined) {
      isInput = this.liesOutside(value);
      this.inputs.set(value, isInput);
    }
    return isInput;
  }

  private liesOutside(value: Inst): boolean {
    if (value === this.mask || value === this.atomic) return true;
    const isMasking = REPACKING.has(value.op) || (value.op === op.select && value.args[0] === this.mask);
    const isLogic = value.type === BOOL && value.args.includes(this.mask);
    return (
      this.operandsOf(value).length + Number(value.op === op.laneId) === 0 ||
      !(isMasking || isLogic || this.crossesLanes(value))
    );
  }

  /** None where a trial cannot evaluate it. Of a phi after the atomic's own `if`, the operand that comes from there. */
  operandsOf(value: Inst): readonly Inst[] {
    if (!isScalar(value.type)) return [];
    if (value.op === op.phi) {
      const edge = value.block!.predecessors.indexOf(this.atomic.block!);
      if (isLaneLoop(value.block!)) return value.args;
      return edge >= 0 && value.block!.id > this.atomic.block!.id ? [value.args[edge]!] : [];
    }
    const isKnown = value.op.scalar || value.op.evaluate || ACROSS_LANES.has(value.op) || value.op === op.anyLane;
    return isKnown && value.args.every((arg) => isScalar(arg.type)) ? value.args : [];
  }
}

/** A loop of one block that visits the lanes one by one, as LLVM's scans do. */
export function isLaneLoop(block: Block): boolean {
  const isLoop = block.predecessors.length === 2 && block.successors.length === 2 && block.successors.includes(block);
  return isLoop && block.insts.some((inst) => inst.op === op.readLane) && !block.insts.some(hasEffect);
}

const hasEffect = (inst: Inst): boolean => (inst.op.effects & Effect.Writes) !== 0;

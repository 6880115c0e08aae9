/**
 * Runs the few instructions around an atomic on a made-up wave, to learn what they compute.
 *
 * Whatever depends on another lane is evaluated, and so are the masks and selects in between. All else is an input, and
 * gets random bits.
 */
import { popCount, type Scalar, wrap } from "../../../ir/bits.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, isScalar, type ScalarType, scalarOf } from "../../../ir/types.js";
import { times } from "../../../lists.js";

/** A value in each lane. */
export type Lanes = readonly Scalar[];

const MAX_DEPTH = 160;

const ACROSS_LANES = new Set<unknown>([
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
const REPACKING = new Set<unknown>([op.masked, op.pack64, op.low32, op.high32]);

/** Which values a trial evaluates. */
export class Slice {
  private readonly crosses = new Map<Inst, boolean>();

  constructor(
    readonly atomic: Inst,
    /** The lanes that take part. */
    readonly mask: Inst,
    readonly waveSize: number,
    readonly differsByLane: (value: Inst) => boolean,
  ) {}

  /** Whether a value depends on other lanes or on the atomic. */
  crossesLanes(value: Inst, depth = MAX_DEPTH): boolean {
    if (value.block === null || value === this.mask || depth === 0) return false;
    let crosses = this.crosses.get(value);
    if (crosses === undefined) {
      this.crosses.set(value, false);
      crosses =
        value === this.atomic ||
        ACROSS_LANES.has(value.op) ||
        (value.op === op.phi && isLaneLoop(value.block)) ||
        this.operandsOf(value).some((arg) => this.crossesLanes(arg, depth - 1));
      this.crosses.set(value, crosses);
    }
    return crosses;
  }

  isInput(value: Inst): boolean {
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

export class Trial {
  readonly active: readonly number[];
  private readonly values = new Map<Inst, Lanes>();
  private readonly uniform = new Set<Lanes>();
  private state: number;

  constructor(
    private readonly slice: Slice,
    seed: number,
  ) {
    this.state = Math.imul(seed + 1, 0x9e3779b9);
    const { mask, waveSize } = slice;
    // From a full wave down to one lane, which is never left out.
    const density = seed % 4 === 3 ? 0 : 2 ** 32 / (1 + (seed % 4) ** 2);
    const chosen = this.random() % waveSize;
    const bits = this.each((lane) => Number(mask.op === op.constant || lane === chosen || this.random() < density));
    this.values.set(mask, bits);
    this.active = times(waveSize, (lane) => lane).filter((lane) => bits[lane]);
  }

  of(value: Inst, depth = MAX_DEPTH): Lanes {
    let lanes = this.values.get(value);
    if (lanes !== undefined) return lanes;
    if (value.op === op.constant) lanes = this.everywhere(op.constant.of(value));
    else if (depth === 0 || this.slice.isInput(value)) lanes = this.input(value);
    else if (value.op !== op.phi)
      lanes = this.evaluate(
        value,
        value.args.map((arg) => this.of(arg, depth - 1)),
      );
    else if (isLaneLoop(value.block!)) lanes = this.runLoop(value, depth - 1);
    else lanes = this.of(this.slice.operandsOf(value)[0]!, depth - 1);
    this.values.set(value, lanes);
    return lanes;
  }

  private each(valueIn: (lane: number) => Scalar): Lanes {
    const lanes = new Array<Scalar>(this.slice.waveSize);
    for (let lane = 0; lane < lanes.length; lane++) lanes[lane] = valueIn(lane);
    return lanes;
  }

  private everywhere(value: Scalar): Lanes {
    const lanes = new Array<Scalar>(this.slice.waveSize).fill(value);
    this.uniform.add(lanes);
    return lanes;
  }

  /** Xorshift. */
  private random(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return this.state >>> 0;
  }

  private input(value: Inst): Lanes {
    const { bits } = scalarOf(value.type);
    const draw = (): Scalar =>
      wrap(bits === 64 ? (BigInt(this.random()) << 32n) | BigInt(this.random()) : this.random(), bits);
    return this.slice.differsByLane(value) ? this.each(draw) : this.everywhere(draw());
  }

  /** Leaves the loop's values as they are in its last turn. */
  private runLoop(phi: Inst, depth: number): Lanes {
    const block = phi.block!;
    const back = block.predecessors.indexOf(block);
    const again = block.successors[0] === block ? 1 : 0;
    let next = block.phis.map((each) => this.of(each.args[1 - back]!, depth));
    for (let turn = 0; turn < this.slice.waveSize; turn++) {
      for (const inst of block.insts) this.values.delete(inst);
      for (const [index, each] of block.phis.entries()) this.values.set(each, next[index]!);
      next = block.phis.map((each) => this.of(each.args[back]!, depth));
      if (this.of(block.terminator!.args[0]!, depth)[0] !== again) break;
    }
    return this.values.get(phi)!;
  }

  private evaluate(inst: Inst, args: Lanes[]): Lanes {
    const [a, b] = args as [Lanes, Lanes];
    const { bits } = scalarOf(inst.type);
    const from = (lane: Scalar): Scalar => a[Number(lane) % a.length]!;
    const everywhere = (value: Scalar): Lanes => this.everywhere(value);
    switch (inst.op) {
      case op.laneId:
        return this.each((lane) => lane);
      case op.laneBit:
        return this.laneBits(a);
      case op.countBelow:
        return this.each((lane) => countBelow(Number(a[lane]), lane, op.countBelow.of(inst)));
      case op.ballot:
        return everywhere(wrap(ballot(a), bits));
      case op.anyLane:
        return everywhere(Number(a.includes(1)));
      case op.readFirstLane:
        return everywhere(from(Math.max(b.indexOf(1), 0)));
      case op.readLane:
      case op.shuffle:
        return this.uniform.has(b) ? everywhere(from(b[0]!)) : this.each((lane) => from(b[lane]!));
      case op.permute:
        return this.each((lane) => from(op.permute.of(inst)[lane]!));
      default:
        return this.evaluateInLanes(inst, args);
    }
  }

  private laneBits(masks: Lanes): Lanes {
    const common = this.uniform.has(masks) ? wordsOf(masks[0]!) : undefined;
    return this.each((lane) => ((common ?? wordsOf(masks[lane]!))[lane >> 5]! >>> lane) & 1);
  }

  private evaluateInLanes(inst: Inst, args: Lanes[]): Lanes {
    const meaning = inst.op.scalar?.(inst.args[0]!.type as ScalarType, inst.type as ScalarType);
    const [a, b = a, c = a, d = a] = args as [Lanes, Lanes?, Lanes?, Lanes?];
    const valueIn = (lane: number): Scalar =>
      meaning
        ? meaning(a[lane]!, b[lane]!, c[lane]!, d[lane]!)
        : (inst.op.evaluate!([a[lane]!, b[lane]!, c[lane]!], inst) as Scalar);
    return args.every((arg) => this.uniform.has(arg)) ? this.everywhere(valueIn(0)) : this.each(valueIn);
  }
}

function wordsOf(mask: Scalar): number[] {
  return typeof mask === "number" ? [mask, 0] : [Number(mask & 0xffffffffn), Number(mask >> 32n)];
}

function ballot(bits: Lanes): Scalar {
  const words = [0, 0];
  for (let lane = 0; lane < bits.length; lane++) words[lane >> 5]! |= (bits[lane] as number) << lane;
  return (BigInt(words[1]! >>> 0) << 32n) | BigInt(words[0]! >>> 0);
}

function countBelow(word: number, lane: number, half: number): number {
  const below = lane - 32 * half;
  return below <= 0 ? 0 : popCount(below >= 32 ? word : word & ~(-1 << below));
}

/** Runs the slice around an atomic on a made-up wave with random inputs, to learn what it computes. */
import { bitsBelow, type Scalar } from "../../../../ir/bits.js";
import type { Inst } from "../../../../ir/inst.js";
import { op } from "../../../../ir/ops/index.js";
import { type ScalarType, scalarOf } from "../../../../ir/types.js";
import { BUDGETS } from "../../../../support/budgets.js";
import { intTable } from "../../../../support/tables.js";
import { isLaneLoop, type Slice } from "./slice.js";

/** A word for each lane, or just one where all lanes agree. */
type Words = Int32Array;

/** A value in all lanes: its low word, and for 64 bits its high one. */
type Lanes = readonly Words[];

const wordAt = (words: Words, lane: number): number => words[lane & (words.length - 1)]!;

export function scalarAt(lanes: Lanes, lane: number): Scalar {
  const low = wordAt(lanes[0]!, lane) >>> 0;
  return lanes.length === 1 ? low : (BigInt(wordAt(lanes[1]!, lane) >>> 0) << 32n) | BigInt(low);
}

function everywhere(word: number): Words {
  const words = intTable(1);
  words[0] = word;
  return words;
}

export class Trial {
  readonly active: number[] = [];
  /** The one lane that runs the atomic, or -1. */
  readonly elected: number;
  private readonly values = new Map<Inst, Lanes>();
  private state: number;

  constructor(
    private readonly slice: Slice,
    seed: number,
  ) {
    this.state = Math.imul(seed + 1, 0x9e3779b9);
    const { mask, waveSize, atomic } = slice;
    // From a full wave down to one lane, which is never left out.
    const density = seed % 4 === 3 ? 0 : 2 ** 32 / (1 + (seed % 4) ** 2);
    const chosen = (this.random() >>> 0) % waveSize;
    const bits = intTable(waveSize);
    for (let lane = 0; lane < waveSize; lane++) {
      if (mask.op !== op.constant && lane !== chosen && this.random() >>> 0 >= density) continue;
      bits[lane] = 1;
      this.active.push(lane);
    }
    this.values.set(mask, [bits]);
    const runs = this.of(atomic.args[0]!)[0]!;
    const first = runs.indexOf(1);
    this.elected = runs.length > 1 && first === runs.lastIndexOf(1) && bits[first] === 1 ? first : -1;
  }

  at(value: Inst, lane: number): Scalar {
    return scalarAt(this.of(value), lane);
  }

  of(value: Inst, depth: number = BUDGETS.aggregateDepth): Lanes {
    let lanes = this.values.get(value);
    if (lanes !== undefined) return lanes;
    if (value.op === op.constant) lanes = this.tabulate(value, 1, () => op.constant.of(value));
    else if (depth === 0 || this.slice.isInput(value)) lanes = this.input(value);
    else if (value.op !== op.phi) lanes = this.evaluate(value, depth - 1);
    else if (isLaneLoop(value.block!)) lanes = this.runLoop(value, depth - 1);
    else lanes = this.of(this.slice.operandsOf(value)[0]!, depth - 1);
    this.values.set(value, lanes);
    return lanes;
  }

  /** Xorshift. */
  private random(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return this.state;
  }

  private input(value: Inst): Lanes {
    const { bits } = scalarOf(value.type);
    const draw = (): Words => {
      const words = intTable(this.slice.differsByLane(value) ? this.slice.waveSize : 1);
      for (let lane = 0; lane < words.length; lane++) words[lane] = this.random() >>> Math.max(32 - bits, 0);
      return words;
    };
    return bits === 64 ? [draw(), draw()] : [draw()];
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
      if (scalarAt(this.of(block.terminator!.args[0]!, depth), 0) !== again) break;
    }
    return this.values.get(phi)!;
  }

  private evaluate(inst: Inst, depth: number): Lanes {
    const { waveSize } = this.slice;
    const args = inst.args.map((arg) => this.of(arg, depth));
    const [a, b, c] = args as [Lanes, Lanes, Lanes];
    switch (inst.op) {
      case op.laneId:
        return this.tabulate(inst, waveSize, (lane) => lane);
      case op.laneBit:
        return this.tabulate(inst, waveSize, (lane) => (wordAt(a[lane >> 5]!, lane) >>> lane) & 1);
      case op.countBelow:
        return this.tabulate(inst, waveSize, (lane) => bitsBelow(wordAt(a[0]!, lane), op.countBelow.of(inst), lane));
      case op.ballot:
        return waveSize === 64 ? [ballot(a[0]!, 0), ballot(a[0]!, 32)] : [ballot(a[0]!, 0)];
      case op.anyLane:
        return [everywhere(Number(a[0]!.includes(1)))];
      case op.readFirstLane:
        return a.map((words) => everywhere(wordAt(words, Math.max(b[0]!.indexOf(1), 0))));
      case op.readLane:
      case op.shuffle:
        return a.map((words) => gather(words, b[0]!));
      case op.permute:
        return a.map((words) => gather(words, op.permute.of(inst)));
      case op.masked:
      case op.select:
        return b.map((words, half) => choose(a[0]!, words, c[half]!));
      case op.pack64:
        return [a[0]!, b[0]!];
      case op.low32:
        return [a[0]!];
      case op.high32:
        return [a[1]!];
      default:
        return this.evaluateInLanes(inst, args);
    }
  }

  private evaluateInLanes(inst: Inst, args: Lanes[]): Lanes {
    const count = args.every((arg) => arg.every(({ length }) => length === 1)) ? 1 : this.slice.waveSize;
    const [a, b = a, c = a, d = a] = args as [Lanes, Lanes?, Lanes?, Lanes?];
    if (inst.op === op.iadd && scalarOf(inst.type).bits >= 32) return add(a, b, count);
    const meaning = inst.op.scalar?.(inst.args[0]!.type as ScalarType, inst.type as ScalarType);
    return this.tabulate(inst, count, (lane) => {
      const [x, y] = [scalarAt(a, lane), scalarAt(b, lane)];
      if (meaning === undefined) return inst.op.evaluate!([x, y, scalarAt(c, lane)], inst) as Scalar;
      return args.length < 3 ? meaning(x, y, 0, 0) : meaning(x, y, scalarAt(c, lane), scalarAt(d, lane));
    });
  }

  private tabulate({ type }: Inst, count: number, valueIn: (lane: number) => Scalar): Lanes {
    const low = intTable(count);
    if (scalarOf(type).bits < 64) {
      for (let lane = 0; lane < count; lane++) low[lane] = valueIn(lane) as number;
      return [low];
    }
    const high = intTable(count);
    for (let lane = 0; lane < count; lane++) {
      const value = valueIn(lane) as bigint;
      low[lane] = Number(BigInt.asIntN(32, value));
      high[lane] = Number(BigInt.asIntN(32, value >> 32n));
    }
    return [low, high];
  }
}

function gather(words: Words, sources: ArrayLike<number>): Words {
  if (words.length === 1) return words;
  const gathered = intTable(sources.length);
  for (let lane = 0; lane < gathered.length; lane++) gathered[lane] = wordAt(words, sources[lane]!);
  return gathered;
}

function choose(bits: Words, whenSet: Words, whenClear: Words): Words {
  if (bits.length === 1) return bits[0] ? whenSet : whenClear;
  const chosen = intTable(bits.length);
  for (let lane = 0; lane < chosen.length; lane++) chosen[lane] = wordAt(bits[lane] ? whenSet : whenClear, lane);
  return chosen;
}

/** Most ladders add, and by words that needs no bigint. */
function add(x: Lanes, y: Lanes, count: number): Lanes {
  const sum = x.map(() => intTable(count));
  for (let lane = 0; lane < count; lane++) {
    const low = (wordAt(x[0]!, lane) >>> 0) + (wordAt(y[0]!, lane) >>> 0);
    sum[0]![lane] = low;
    if (sum.length > 1) sum[1]![lane] = wordAt(x[1]!, lane) + wordAt(y[1]!, lane) + Number(low > 0xffffffff);
  }
  return sum;
}

/** The bits of 32 lanes. */
function ballot(bits: Words, first: number): Words {
  let word = 0;
  for (let lane = 0; lane < 32; lane++) word |= wordAt(bits, first + lane) << lane;
  return everywhere(word);
}

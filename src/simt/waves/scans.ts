/**
 * Finds the ladders of permutes by which compilers reduce or scan across a wave, so that the host can do each in one
 * operation. It goes by meaning: for each value, which lanes of some root value each of its lanes has combined.
 *
 *   a = x + permute(x);  b = a + permute(a);  …;  readLane(e, 63)   →   waveReduce<iadd> x
 *
 * Only integers are taken. The host may add floats in another order than the guest, which rounds differently.
 */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { overBudget } from "../../support/budgets.js";
import { tabulate } from "../tabulate.js";
import { Workgroup } from "../workgroup.js";

interface Operation {
  readonly onSubgroup: Op<readonly number[]>;
  readonly identity: number;
  /** Combining a lane twice is the same as once. */
  readonly isIdempotent: boolean;
}

export const OPERATIONS = new Map<Op, Operation>([
  [op.iadd, { onSubgroup: op.subgroupIAdd, identity: 0, isIdempotent: false }],
  [op.bitXor, { onSubgroup: op.subgroupBitXor, identity: 0, isIdempotent: false }],
  [op.bitOr, { onSubgroup: op.subgroupBitOr, identity: 0, isIdempotent: true }],
  [op.bitAnd, { onSubgroup: op.subgroupBitAnd, identity: 0xffffffff, isIdempotent: true }],
  [op.umin, { onSubgroup: op.subgroupUMin, identity: 0xffffffff, isIdempotent: true }],
  [op.umax, { onSubgroup: op.subgroupUMax, identity: 0, isIdempotent: true }],
  [op.smin, { onSubgroup: op.subgroupSMin, identity: 0x7fffffff, isIdempotent: true }],
  [op.smax, { onSubgroup: op.subgroupSMax, identity: 0x80000000, isIdempotent: true }],
]);

/** A lane's value: the mask of the root's lanes that it has combined, a constant, or null for anything else. */
type Part = bigint | number | null;

interface Ladder {
  readonly root: Inst;
  /** Null until two lanes have been combined. */
  readonly operation: Op | null;
  readonly parts: readonly Part[];
}

const LOGIC = new OpSet([op.permute, op.not, op.and, op.or]);

/** A ladder is made only of instructions that all lanes run. */
export function recognizeScans(fn: Func, waveSize: number, hasAllLanes: (inst: Inst) => boolean): void {
  const ladders = new Ladders(waveSize);
  rewrite(fn, (inst, b) => {
    const ladder = inst.type === U32 && hasAllLanes(inst) ? ladders.extend(inst) : null;
    const kind = ladder && kindOf(ladder);
    if (ladder === null || kind === null) return undefined;
    const data = { operation: ladder.operation!.name, kind };
    return b.emit(kind === GroupOperation.Reduce ? op.waveReduce : op.waveScan, U32, [ladder.root], data);
  });
}

/** Scans are taken for addition alone, which is all that every host has. */
function kindOf({ operation, parts }: Ladder): number | null {
  if (operation === null) return null;
  const combinesBelow = (end: (lane: number) => number): boolean =>
    parts.every((part, lane) => setOf(part, operation) === (1n << BigInt(end(lane))) - 1n);
  if (combinesBelow(() => parts.length)) return GroupOperation.Reduce;
  if (operation !== op.iadd) return null;
  if (combinesBelow((lane) => lane + 1)) return GroupOperation.InclusiveScan;
  return combinesBelow((lane) => lane) ? GroupOperation.ExclusiveScan : null;
}

function setOf(part: Part, operation: Op): bigint | null {
  if (typeof part !== "number") return part;
  return part === OPERATIONS.get(operation)!.identity ? 0n : null;
}

class Ladders {
  private readonly known = new Map<Inst, Ladder>();
  private readonly lanes: number[];

  constructor(waveSize: number) {
    this.lanes = Array.from({ length: waveSize }, (_, lane) => lane);
  }

  /** Takes instructions in order, and gives the ladder that one is a rung of. */
  extend(inst: Inst): Ladder | null {
    const ladder = this.ladderOf(inst);
    if (ladder !== null) this.known.set(inst, ladder);
    return ladder;
  }

  private ladderOf(inst: Inst): Ladder | null {
    const [first, second, third] = inst.args as [Inst, Inst, Inst];
    if (inst.op === op.permute) return this.moved(first, op.permute.of(inst));
    if (inst.op === op.readLane && second.op === op.constant)
      return this.moved(
        first,
        this.lanes.map(() => Number(second.data)),
      );
    if (inst.op === op.select && (this.known.has(second) || this.known.has(third))) {
      const truths = laneTruths(first, this.lanes.length);
      return truths && this.joined(second, third, null, (a, b, lane) => (truths[lane] ? a : b));
    }
    const operation = OPERATIONS.get(inst.op);
    if (operation === undefined) return null;
    return this.joined(first, second, inst.op, (a, b) => {
      const [x, y] = [setOf(a, inst.op), setOf(b, inst.op)];
      return x === null || y === null || ((x & y) !== 0n && !operation.isIdempotent) ? null : x | y;
    });
  }

  private start(root: Inst): Ladder {
    return { root, operation: null, parts: this.lanes.map((lane) => 1n << BigInt(lane)) };
  }

  private moved(value: Inst, sources: readonly number[]): Ladder {
    const ladder = this.known.get(value) ?? this.start(value);
    return { ...ladder, parts: sources.map((source) => ladder.parts[source] ?? null) };
  }

  private joined(
    x: Inst,
    y: Inst,
    operation: Op | null,
    join: (a: Part, b: Part, lane: number) => Part,
  ): Ladder | null {
    const root = (this.known.get(x) ?? this.known.get(y))?.root;
    if (root === undefined) return null;
    const [a, b] = [x, y].map((value) => this.seenFrom(root, value)) as [Ladder, Ladder];
    const operations = new Set([operation, a.operation, b.operation].filter((each) => each !== null));
    const parts = this.lanes.map((lane) => join(a.parts[lane]!, b.parts[lane]!, lane));
    if (operations.size > 1 || parts.every((part) => part === null)) return null;
    return { root, operation: [...operations][0] ?? null, parts };
  }

  private seenFrom(root: Inst, value: Inst): Ladder {
    const ladder = value === root ? this.start(root) : this.known.get(value);
    if (ladder?.root === root) return ladder;
    const part = value.op === op.constant ? Number(value.data) : null;
    return { root, operation: null, parts: this.lanes.map(() => part) };
  }
}

/** A condition's value in each lane, where it depends on nothing but the lane. */
export function laneTruths(condition: Inst, waveSize: number, depth = 1): Int32Array | null {
  const [first, second] = condition.args as [Inst, Inst];
  if (condition.op === op.laneBit && first.op === op.constant) {
    return Int32Array.from({ length: waveSize }, (_, lane) =>
      Number((BigInt(op.constant.of(first)) >> BigInt(lane)) & 1n),
    );
  }
  const isLaneTest = condition.op.scalar && first.op === op.laneId && second?.op === op.constant;
  const isLeaf = isLaneTest || condition.op === op.constant || condition.op === op.laneId;
  if (!isLeaf && (!LOGIC.has(condition.op) || overBudget("scanConditionDepth", depth))) return null;
  const operands = condition.args.map((arg) => laneTruths(arg, waveSize, depth + 1));
  return operands.every((table) => table !== null)
    ? tabulate(condition, new Workgroup([waveSize, 1, 1], waveSize, 0), operands)
    : null;
}

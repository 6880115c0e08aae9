/** Steps for the host's subgroup operations. Operand 0 of each is the scope. */
import { popCount, type Scalar, type Value, wrap } from "../../ir/bits.js";
import { op } from "../../ir/ops/index.js";
import { REDUCTIONS, type Reduction } from "../../ir/reductions.js";
import { scalarOf } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { maskWords } from "../built-ins.js";
import { componentwise } from "../meaning.js";
import { ballotOf, exchange } from "./across.js";
import { forAll, operand, perLane, type StepMaker, type StepMakers } from "./step.js";

const below = (lane: number): bigint => (1n << BigInt(lane)) - 1n;
const highestBit = (mask: bigint): number => (mask === 0n ? 0xffffffff : mask.toString(2).length - 1);

/** An operation on each invocation's own mask, of which only the bits of the subgroup's lanes count. */
function onMask(result: (mask: bigint, lane: number, index: number, operation: number) => number): StepMaker {
  return (inst, cx) => {
    const words = operand<number[]>(inst, 1, cx);
    const index = operand<Scalar>(inst, inst.args.length - 1, cx);
    const operation = (inst.data as number[] | null)?.[0] ?? GroupOperation.Reduce;
    return perLane(inst, cx, (invocation) => {
      const [low = 0, high = 0] = words(invocation);
      const mask = (BigInt(low) | (BigInt(high) << 32n)) & below(cx.subgroupSize);
      return result(mask, invocation.lane, Number(index(invocation)), operation);
    });
  };
}

function countBits(mask: bigint, lane: number, _: number, operation: number): number {
  const end = operation === GroupOperation.Reduce ? 64 : lane + Number(operation === GroupOperation.InclusiveScan);
  const counted = mask & below(end);
  return popCount(Number(wrap(counted, 32))) + popCount(Number(counted >> 32n));
}

function shuffle(sourceOf: (lane: number, index: number) => number): StepMaker {
  return (inst, cx) => {
    const index = operand<Scalar>(inst, 2, cx);
    return exchange(inst, cx, 1, (invocation) => sourceOf(invocation.lane, Number(index(invocation))));
  };
}

/** A reduction, clustered reduction or scan, in the order of the lanes. */
function arithmetic([operation, identityOf]: Reduction): StepMaker {
  return (inst, cx) => {
    const type = scalarOf(inst.type);
    const combine = componentwise(operation.scalar!(type, type));
    const identity = cx.constants.filled(inst.type, BigInt(identityOf(type)));
    const value = operand<Value>(inst, 1, cx);
    const kind = (inst.data as number[])[0];
    const clusterSize = kind === GroupOperation.ClusteredReduce ? Number(inst.args[2]!.data) : cx.subgroupSize;
    const slot = cx.slot(inst);
    const clusterOf = (lane: number): number => Math.floor(lane / clusterSize);
    const isScan = kind === GroupOperation.InclusiveScan || kind === GroupOperation.ExclusiveScan;
    return (lanes) => {
      const totals: Value[] = [];
      for (const invocation of lanes) {
        const before = totals[clusterOf(invocation.lane)];
        const total = before === undefined ? value(invocation) : combine([before, value(invocation)]);
        totals[clusterOf(invocation.lane)] = total;
        invocation.registers[slot] = kind === GroupOperation.ExclusiveScan ? (before ?? identity) : total;
      }
      if (!isScan) for (const { lane, registers } of lanes) registers[slot] = totals[clusterOf(lane)]!;
    };
  };
}

const allEqual: StepMaker = (inst, cx) => {
  const value = operand<Value>(inst, 1, cx);
  const type = scalarOf(inst.args[1]!.type);
  const equal = componentwise((type.kind === "float" ? op.foeq : op.ieq).scalar!(type, type));
  return forAll(inst, cx, (lanes) => {
    const first = value(lanes[0]!);
    return Number(lanes.every((other) => [equal([first, value(other)])].flat().every(Boolean)));
  });
};

export const subgroupSteps: StepMakers = {
  subgroupElect: (inst, cx) => perLane(inst, cx, (invocation, lanes) => Number(invocation === lanes[0])),
  subgroupAll: (inst, cx) => forAll(inst, cx, (lanes) => Number(lanes.every(operand(inst, 1, cx)))),
  subgroupAny: (inst, cx) => forAll(inst, cx, (lanes) => Number(lanes.some(operand(inst, 1, cx)))),
  subgroupAllEqual: allEqual,
  subgroupBroadcastFirst: (inst, cx) => forAll(inst, cx, (lanes) => operand(inst, 1, cx)(lanes[0]!)),
  subgroupBallot: (inst, cx) => forAll(inst, cx, (lanes) => maskWords(ballotOf(lanes, operand(inst, 1, cx)))),

  subgroupInverseBallot: onMask((mask, lane) => Number((mask >> BigInt(lane)) & 1n)),
  subgroupBallotBitExtract: onMask((mask, _, index) => Number((mask >> BigInt(index)) & 1n)),
  subgroupBallotBitCount: onMask(countBits),
  subgroupBallotFindLsb: onMask((mask) => highestBit(mask & -mask)),
  subgroupBallotFindMsb: onMask(highestBit),

  subgroupBroadcast: shuffle((_, index) => index),
  subgroupShuffle: shuffle((_, index) => index),
  subgroupShuffleXor: shuffle((lane, bits) => lane ^ bits),
  subgroupShuffleUp: shuffle((lane, distance) => lane - distance),
  subgroupShuffleDown: shuffle((lane, distance) => lane + distance),
  quadBroadcast: shuffle((lane, index) => (lane & ~3) + index),
  quadSwap: shuffle((lane, direction) => lane ^ (direction + 1)),

  ...Object.fromEntries([...REDUCTIONS].map(([{ name }, reduction]) => [name, arithmetic(reduction)])),
};

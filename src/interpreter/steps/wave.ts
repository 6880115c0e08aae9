/**
 * Steps for the guest's wave operations, where a subgroup is one wave. Passes lower all of these before a host sees
 * them; running them as they are is what those passes are tested against.
 */
import { bitsBelow, type Scalar, wrap } from "../../ir/bits.js";
import { op } from "../../ir/ops/index.js";
import { scalarOf } from "../../ir/types.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { builtInValue } from "../built-ins.js";
import { ballotOf, exchange } from "./across.js";
import { forAll, operand, perLane, type StepMaker, type StepMakers } from "./step.js";

const shuffle: StepMaker = (inst, cx) => exchange(inst, cx, 0, operand<number>(inst, 1, cx));

function coordinate(builtIn: number): StepMaker {
  return (inst, cx) =>
    perLane(inst, cx, ({ index }) => (builtInValue(builtIn, cx.grid, index) as number[])[op.localId.of(inst)]!);
}

export const waveSteps: StepMakers = {
  mask: () => () => {},
  laneExists: (inst, cx) => {
    const [width, height, depth] = cx.grid.workgroupSize;
    return perLane(inst, cx, ({ index }) => Number(index < width * height * depth));
  },
  localId: coordinate(BuiltIn.LocalInvocationId),
  groupId: coordinate(BuiltIn.WorkgroupId),
  waveId: (inst, cx) => perLane(inst, cx, ({ index }) => builtInValue(BuiltIn.SubgroupId, cx.grid, index)),
  laneId: (inst, cx) => perLane(inst, cx, ({ lane }) => lane),
  laneBit: (inst, cx) => {
    const mask = operand<Scalar>(inst, 0, cx);
    return perLane(inst, cx, (invocation) => Number((BigInt(mask(invocation)) >> BigInt(invocation.lane)) & 1n));
  },
  countBelow: (inst, cx) => {
    const word = operand<number>(inst, 0, cx);
    return perLane(inst, cx, (invocation) => bitsBelow(word(invocation), op.countBelow.of(inst), invocation.lane));
  },
  ballot: (inst, cx) => {
    const condition = operand(inst, 0, cx);
    return forAll(inst, cx, (lanes) => wrap(ballotOf(lanes, condition), scalarOf(inst.type).bits));
  },
  anyLane: (inst, cx) => forAll(inst, cx, (lanes) => Number(lanes.some(operand(inst, 0, cx)))),
  anyInQuad: (inst, cx) => {
    const condition = operand(inst, 0, cx);
    return perLane(inst, cx, ({ lane }, lanes) =>
      Number(lanes.some((other) => other.lane >> 2 === lane >> 2 && condition(other))),
    );
  },
  readLane: shuffle,
  shuffle,
  readFirstLane: (inst, cx) => {
    const value = operand(inst, 0, cx);
    const condition = operand(inst, 1, cx);
    return forAll(inst, cx, (lanes) => value(lanes.find(condition) ?? lanes.at(inst.data ? -1 : 0)!));
  },
  permute: (inst, cx) => exchange(inst, cx, 0, ({ lane }) => op.permute.of(inst)[lane]!),
};

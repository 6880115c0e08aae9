/** What the steps of subgroup operations and of wave operations share. */
import type { Inst } from "../../ir/inst.js";
import { type Cell, POISON } from "../values.js";
import { type Invocation, type Lanes, operand, type Step, type StepContext } from "./step.js";

/** A bit for each invocation where the condition holds. */
export function ballotOf(lanes: Lanes, condition: (invocation: Invocation) => Cell): bigint {
  const words = [0, 0];
  for (const invocation of lanes) {
    if (condition(invocation)) words[invocation.lane >> 5]! |= 1 << invocation.lane;
  }
  return BigInt(words[0]! >>> 0) | (BigInt(words[1]! >>> 0) << 32n);
}

/** Each invocation takes an operand from the lane that it names. From a lane that is not active, it takes poison. */
export function exchange(
  inst: Inst,
  cx: StepContext,
  valueIndex: number,
  sourceOf: (invocation: Invocation) => number,
): Step {
  const slot = cx.slot(inst);
  const value = operand(inst, valueIndex, cx);
  const poison = cx.constants.filled(inst.type, POISON);
  return (lanes) => {
    const offered = new Array<Cell | undefined>(cx.subgroupSize);
    for (const invocation of lanes) offered[invocation.lane] = value(invocation);
    for (const invocation of lanes) invocation.registers[slot] = offered[sourceOf(invocation)] ?? poison;
  };
}

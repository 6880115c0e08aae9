/** What an instruction is turned into before it first runs, and what those steps are written with. */
import type { Inst } from "../../ir/inst.js";
import type { op } from "../../ir/ops/index.js";
import type { Program } from "../program.js";
import type { Cell } from "../values.js";

export interface Invocation {
  /** Its index in its subgroup. */
  readonly lane: number;
  /** Its index in its workgroup. It is past the end for a lane that only fills up the last wave. */
  readonly index: number;
  readonly registers: Cell[];
}

/** The invocations of a subgroup that run an instruction together, by rising lane. */
export type Lanes = readonly Invocation[];

export type Step = (lanes: Lanes) => void;

export type StepContext = Pick<Program, "subgroupSize" | "grid" | "layouts" | "floatModes" | "constants" | "slot">;

export type StepMaker = (inst: Inst, cx: StepContext) => Step;

export type StepMakers = Partial<Record<keyof typeof op, StepMaker>>;

/** Reads an operand of an instruction from an invocation. */
export function operand<Kind extends Cell>(inst: Inst, index: number, cx: StepContext): (from: Invocation) => Kind {
  const slot = cx.slot(inst.args[index]!);
  return (from) => from.registers[slot] as Kind;
}

/** A step that computes each invocation's result on its own. */
export function perLane(inst: Inst, cx: StepContext, result: (invocation: Invocation, lanes: Lanes) => Cell): Step {
  const slot = cx.slot(inst);
  return (lanes) => {
    for (const invocation of lanes) invocation.registers[slot] = result(invocation, lanes);
  };
}

/** A step that computes one result for all. */
export function forAll(inst: Inst, cx: StepContext, result: (lanes: Lanes) => Cell): Step {
  const slot = cx.slot(inst);
  return (lanes) => {
    const value = result(lanes);
    for (const invocation of lanes) invocation.registers[slot] = value;
  };
}

/** A step that gives each invocation's operands to a function. */
export function onOperands<Args extends Cell[]>(inst: Inst, cx: StepContext, result: (args: Args) => Cell): Step {
  const slots = inst.args.map((arg) => cx.slot(arg));
  return perLane(inst, cx, ({ registers }) => result(slots.map((slot) => registers[slot]) as Args));
}

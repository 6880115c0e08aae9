/** Steps for the instructions whose rows hold their meaning. */
import type { Scalar, Value } from "../../ir/bits.js";
import { meaningUnder } from "../../ir/float-modes.js";
import type { Inst } from "../../ir/inst.js";
import type { ScalarFunction } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, isScalar } from "../../ir/types.js";
import { unsupported } from "../../support/errors.js";
import { componentwise, meaningOf } from "../meaning.js";
import { onOperands, type Step, type StepContext } from "./step.js";

/** Null for an instruction that is not pure. */
export function pureStep(inst: Inst, cx: StepContext): Step | null {
  if (inst.op.scalar !== undefined) {
    const each = meaningUnder(cx.floatModes, inst.op, inst.args, inst.type);
    if (each === null)
      throw unsupported("the interpreter cannot round toward zero", { advice: "Run the shader on Vulkan." });
    return isScalar(inst.type) ? scalarStep(inst, cx, each) : onOperands<Value[]>(inst, cx, componentwise(each));
  }
  if (inst.op === op.select && inst.args[0]!.type === BOOL) return selectStep(inst, cx);
  const meaning = meaningOf(inst);
  return meaning && onOperands<Value[]>(inst, cx, meaning);
}

// Nearly all of a guest shader is made of these two, so they allocate nothing.

function scalarStep(inst: Inst, cx: StepContext, meaning: ScalarFunction): Step {
  const result = cx.slot(inst);
  const [a = 0, b = a, c = a, d = a] = inst.args.map((arg) => cx.slot(arg));
  return (lanes) => {
    for (const invocation of lanes) {
      const registers = invocation.registers as Scalar[];
      registers[result] = meaning(registers[a]!, registers[b]!, registers[c]!, registers[d]!);
    }
  };
}

function selectStep(inst: Inst, cx: StepContext): Step {
  const result = cx.slot(inst);
  const [condition = 0, whenTrue = 0, whenFalse = 0] = inst.args.map((arg) => cx.slot(arg));
  return (lanes) => {
    for (const { registers } of lanes) registers[result] = registers[registers[condition] ? whenTrue : whenFalse]!;
  };
}

/** Finds the step for an instruction. */

import { type Inst, NO_OFFSET } from "../../ir/inst.js";
import { opaqueOpcode } from "../../ir/ops/core.js";
import { opcodeName } from "../../spirv-binary/grammar.js";
import { unsupported } from "../../support/errors.js";
import { imageSteps } from "./image.js";
import { memorySteps } from "./memory.js";
import { pureStep } from "./pure.js";
import type { Step, StepContext, StepMaker } from "./step.js";
import { subgroupSteps } from "./subgroup.js";
import { waveSteps } from "./wave.js";

const MAKERS: Readonly<Record<string, StepMaker | undefined>> = {
  debug: () => () => {},
  ...memorySteps,
  ...imageSteps,
  ...subgroupSteps,
  ...waveSteps,
};

export function stepFor(inst: Inst, cx: StepContext): Step {
  const step = MAKERS[inst.op.name]?.(inst, cx) ?? pureStep(inst, cx);
  if (step !== null) return step;
  const opcode = opaqueOpcode(inst) ?? inst.op.spirv;
  throw unsupported(`the interpreter cannot execute ${opcode < 0 ? inst.op.name : opcodeName(opcode)}`, {
    offset: inst.offset === NO_OFFSET ? undefined : inst.offset,
    advice: "Run the shader on Vulkan.",
  });
}

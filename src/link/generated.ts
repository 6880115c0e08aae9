/** The stages that a host needs where the guest has a fixed function. */
import { annotation } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { U32, VOID } from "../ir/types.js";
import { BuiltIn, ExecutionMode } from "../spirv-binary/enums.js";
import { badInput } from "../support/errors.js";
import { HostStage } from "./stage.js";
import type { PipelineState } from "./state.js";
import { builtInInput, input } from "./values.js";
import { Vector, wordsAt } from "./words.js";

const LEVELS = [
  ...wordsAt(Vector.builtIn + BuiltIn.TessLevelOuter),
  ...wordsAt(Vector.builtIn + BuiltIn.TessLevelInner, 2),
];

/** It hands a patch on as it came, with the draw's levels. */
export function controlStage(before: HostStage, { patchVertices, tessellationLevels }: PipelineState): HostStage {
  if (patchVertices === undefined || !tessellationLevels) {
    throw badInput("the pipeline has an evaluation shader and no control shader", {
      advice: 'Add one, or give "patchVertices" and "tessellationLevels" in the pipeline\'s state.',
    });
  }
  const modes = [annotation(ExecutionMode.OutputVertices, patchVertices)];
  const [stage, b] = HostStage.generated("tess-control", modes, before);
  const vertex = builtInInput(b, BuiltIn.InvocationId);
  for (const word of before.written())
    b.emit(op.storeOutput, VOID, [b.bool(true), input(b, word, vertex), vertex], word);
  for (const [index, word] of LEVELS.entries()) {
    b.emit(op.storeOutput, VOID, [b.bool(true), b.bitcast(U32, b.f32(tessellationLevels[index]!))], word);
  }
  b.terminate(op.return);
  return stage;
}

/** The Maxwell front end: from a shader's code to a module whose registers are still variables. */

import type { HostOptions } from "../../../host/options.js";
import { CodeField } from "../../../host/reflection.js";
import { annotation } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { EXECUTION_MODELS } from "../../../link/stage.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { withFields } from "../../../support/lists.js";
import type { Lifted, ShaderEntry } from "../../guest.js";
import { PT } from "../isa/instruction.js";
import { whereIs } from "../program.js";
import { openProgram, type Shader } from "../shader.js";
import { findAttributeUse } from "../stages/attribute-map.js";
import { fragmentOutputsOf, storeFragmentOutputs } from "../stages/fragment.js";
import { executionModes, localBytesOf, sharedBytesOf, workgroupSizeOf } from "../stages/modes.js";
import { initializeOutputs, passPrimitiveOn } from "../stages/vertex.js";
import type { MaxwellState } from "../state.js";
import { BodyLifter } from "./body.js";
import { Context } from "./context.js";
import { isTranslated, REFUSALS } from "./table.js";
import { WARP_SIZE } from "./warp.js";

function refuseUntranslated({ instructions, mnemonics }: Shader): void {
  if ([...mnemonics].every(isTranslated)) return;
  const refused = instructions.filter(({ mnemonic }) => !isTranslated(mnemonic));
  const [first, ...otherInstructions] = new Set(refused.map(({ mnemonic }) => mnemonic));
  throw unsupported(`${first} cannot be translated: ${REFUSALS[first!]}`, {
    ...whereIs(refused[0]!),
    otherInstructions,
  });
}

export function liftMaxwell(
  code: Uint8Array,
  entry: ShaderEntry<MaxwellState>,
  host: HostOptions,
): Lifted<MaxwellState> {
  return liftShader(openProgram(code, entry.offset, entry.state), host);
}

export function liftShader(shader: Shader, host: HostOptions): Lifted<MaxwellState> {
  refuseUntranslated(shader);
  const { stage, header, firstHalf, assumptions } = shader;
  const cx = new Context(shader, host);
  const { b, module } = cx;
  const modes = executionModes(shader);
  module.functions.push(b.fn);
  module.entryPoints.push({ name: "main", model: EXECUTION_MODELS[stage], func: b.fn, modes, interface: [] });
  module.waveSize = WARP_SIZE;
  module.sharedBytes = sharedBytesOf(shader, host.profile.sharedBytes);
  module.scratchBytes = localBytesOf(shader);

  b.setVar(cx.killed, b.bool(false));
  initializeOutputs(cx);
  if (firstHalf) liftFirstHalf(cx, firstHalf);
  const { exits } = new BodyLifter(cx);
  const outputs = stage === "fragment" ? fragmentOutputsOf(cx) : undefined;
  if (outputs?.depth) modes.push(annotation(ExecutionMode.DepthReplacing));
  for (const exit of exits) {
    b.block = exit;
    cx.registers.runUnder(PT, false);
    if (outputs) storeFragmentOutputs(cx, outputs);
    if (header?.passthrough) passPrimitiveOn(cx);
    cx.endBlock();
    b.terminate(op.return);
  }

  const { sharedBytes, scratchBytes: localBytes } = module;
  const workgroupSize = stage === "compute" ? workgroupSizeOf(shader) : undefined;
  const state = withFields(shader.state, {
    stage,
    header: header !== undefined,
    sharedBytes,
    localBytes,
    workgroupSize,
  });
  return {
    module,
    state,
    assumptions,
    specialized: shader.program.specialized.concat(firstHalf?.program.specialized ?? []),
    instructions: shader.flow.instructionCount + (firstHalf?.flow.instructionCount ?? 0),
  };
}

/** Where VertexA ends, VertexB starts. */
function liftFirstHalf(cx: Context, first: Shader): void {
  const { b, shader } = cx;
  cx.shader = { ...shader, program: first.program, flow: first.flow };
  const { exits } = new BodyLifter(cx);
  cx.shader = shader;
  const isApart = first.state.codeAddress !== shader.state.codeAddress;
  if (isApart && first.program.specialized.some(({ field }) => field === CodeField.address)) {
    throw unsupported("VertexA depends on its own address, and a stage has only one", {
      advice: "Give both programs as one file, with `vertexA` in its state.",
    });
  }
  const second = b.fn.addBlock();
  for (b.block of exits) b.jump(second);
  b.block = second;
  cx.attributes.handOn(findAttributeUse(first).outputs);
}

/**
 * Lifts AMD's code to the IR, exactly as the hardware runs it: branches are taken by the whole wave, EXEC and VCC
 * are masks, and a vector write leaves the lanes that are switched off as they were.
 */

import type { HostOptions } from "../../../host/options.js";
import { Func } from "../../../ir/func.js";
import { type EntryPoint, Module } from "../../../ir/module.js";
import { unsupported, type WaveliftError } from "../../../support/errors.js";
import type { Lifted, ShaderEntry } from "../../guest.js";
import type { Stage } from "../../state.js";
import { denormalModes } from "../alu/denormals.js";
import { initialMode, roundingModes } from "../alu/float-mode.js";
import { liftReload, liftWaveMoves } from "../alu/spills.js";
import type { Step } from "../flow/graph.js";
import { generationOf } from "../generation.js";
import { FRAGMENT } from "../graphics/fragment.js";
import { VERTEX } from "../graphics/vertex.js";
import { Instruction } from "../isa/instruction.js";
import type { AmdState } from "../state.js";
import { COMPUTE } from "./compute.js";
import { liftExit } from "./exits.js";
import { liftOf } from "./families.js";
import { Lifter, type StageSetup } from "./lifter.js";
import { readProgram } from "./program.js";
import { MODE } from "./scalar-registers.js";
import { reasonUntranslated } from "./untranslated.js";

const STAGES: Partial<Record<Stage, StageSetup>> = { compute: COMPUTE, vertex: VERTEX, fragment: FRAGMENT };

export function liftAmd(code: Uint8Array, entry: ShaderEntry<AmdState>, host: HostOptions): Lifted<AmdState> {
  const program = readProgram(code, entry);
  const { state, nodes } = program;
  const stage = STAGES[state.stage];
  if (stage === undefined) {
    throw unsupported(`${generationOf(state).title} ${state.stage} shaders are not translated`, {
      advice: "Check the stage in the state.",
    });
  }
  const entryPoint: EntryPoint = { name: "main", model: stage.model, func: new Func("main"), modes: [], interface: [] };
  const module = new Module();
  module.functions.push(entryPoint.func);
  module.entryPoints.push(entryPoint);
  module.waveSize = state.waveSize;
  module.scratchBytes = state.scratchBytes ?? 0;

  const cx = new Lifter(module, entryPoint, program, host);
  const blocks = nodes.map(() => cx.fn.addBlock());
  cx.scalars.write(MODE, cx.b.u32(initialMode(cx)));
  cx.fn.floatModes = { denormals: denormalModes(cx), rounding: roundingModes(cx) };
  stage.start(cx);
  cx.b.jump(blocks[0]!);
  cx.endBlock();
  for (const node of nodes) {
    cx.b.block = blocks[node.index]!;
    cx.b.offset = node.steps[0]?.offset ?? cx.b.offset;
    cx.markMask();
    for (const step of node.steps) liftStep(cx, step);
    const targets = node.successors.map(({ index }) => blocks[index]!);
    liftExit(cx, node.exit, targets);
    cx.endBlock();
  }
  cx.scalars.writeVariables();
  const { assumptions, specialized, needs } = program;
  return { module, state, assumptions, specialized, needs, instructions: program.instructionCount };
}

function liftStep(cx: Lifter, step: Step): void {
  cx.b.offset = step.offset;
  if (step instanceof Instruction) {
    cx.instruction = step;
    const lift = (cx.overrides.size > 0 ? cx.overrides.get(step) : undefined) ?? liftOf(step.opcode);
    if (lift === undefined) throw untranslated(cx, step);
    lift(cx, step);
  } else if (step.kind === "reload") {
    liftReload(cx, step);
  } else {
    liftWaveMoves(cx, step);
  }
}

/** The error names the shader's other untranslated opcodes too, so that a report can rank them all. */
function untranslated(cx: Lifter, { opcode }: Instruction): WaveliftError {
  const error = cx.unsupported(reasonUntranslated(opcode));
  const others = cx.program.nodes
    .flatMap(({ steps }) => steps)
    .filter((step) => step instanceof Instruction)
    .filter((inst) => inst.opcode !== opcode && liftOf(inst.opcode) === undefined);
  error.details.otherInstructions = [...new Set(others.map(({ name }) => name))];
  return error;
}

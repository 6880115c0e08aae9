/** A SPIR-V module as the pipeline's input, cut down to one entry point on request. */

import type { Func } from "../../ir/func.js";
import type { Module } from "../../ir/module.js";
import { removeUnusedFunctions } from "../../opt/call-graph.js";
import { ExecutionModel } from "../../spirv-binary/enums.js";
import { badUsage } from "../../support/errors.js";
import type { Lifted } from "../program.js";
import type { Stage } from "../state.js";
import { readSpirv } from "./read.js";

const GRAPHICS_STAGES = new Map<number | undefined, Stage>([
  [ExecutionModel.Vertex, "vertex"],
  [ExecutionModel.TessellationControl, "tess-control"],
  [ExecutionModel.TessellationEvaluation, "tess-evaluation"],
  [ExecutionModel.Geometry, "geometry"],
  [ExecutionModel.Fragment, "fragment"],
]);

export function liftSpirv(bytes: Uint8Array, entryName: string | undefined): Lifted {
  const module = readSpirv(bytes);
  if (entryName !== undefined) keepEntry(module, entryName);
  const stage = GRAPHICS_STAGES.get(module.entryPoints[0]?.model) ?? "compute";
  const instructions = module.functions.reduce((sum, fn) => sum + countInstructions(fn), 0);
  return { module, state: { stage }, assumptions: [], instructions };
}

function keepEntry(module: Module, name: string): void {
  const names = module.entryPoints.map((entry) => entry.name);
  if (!names.includes(name)) {
    const advice = names.length > 0 ? `Choose one of: ${names.join(", ")}.` : "Leave out --entry: the module has none.";
    throw badUsage(`the module has no entry point named ${name}`, { advice });
  }
  module.entryPoints = module.entryPoints.filter((entry) => entry.name === name);
  removeUnusedFunctions(module);
}

/** Each block also has a label and a terminator. */
function countInstructions(fn: Func): number {
  return fn.blocks.reduce((sum, block) => sum + block.phis.length + block.insts.length + 2, 0);
}

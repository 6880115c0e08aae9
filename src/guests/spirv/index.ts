/** SPIR-V as a guest: a whole module, or one entry point of it. See docs/spirv.md. */

import type { Func } from "../../ir/func.js";
import type { Module } from "../../ir/module.js";
import { removeUnusedFunctions } from "../../opt/call-graph.js";
import { inlineCalls } from "../../opt/inline.js";
import { isSpirvAssembly, isSpirvBinary, readBinary } from "../../spirv-binary/binary.js";
import { disassemble } from "../../spirv-binary/disassemble.js";
import { ExecutionModel } from "../../spirv-binary/enums.js";
import { isElf } from "../../support/bytes.js";
import { badUsage } from "../../support/errors.js";
import type { Container, Guest, InputFile, Lifted, ShaderEntry } from "../guest.js";
import type { Stage } from "../state.js";
import { readSpirv } from "./read.js";

const GRAPHICS_STAGES = new Map<number | undefined, Stage>([
  [ExecutionModel.Vertex, "vertex"],
  [ExecutionModel.TessellationControl, "tess-control"],
  [ExecutionModel.TessellationEvaluation, "tess-evaluation"],
  [ExecutionModel.Geometry, "geometry"],
  [ExecutionModel.Fragment, "fragment"],
]);

export const SPIRV: Guest = {
  name: "spirv",
  title: "SPIR-V",
  stateFields: {},
  containers: [openModule],
  disassemble(code) {
    const binary = readBinary(code);
    return disassemble(binary).map((text, index) => ({ offset: 4 * binary.instructions[index]!.start, text }));
  },
  lift: liftSpirv,
  passes: { idioms: [{ name: "inline", when: (c) => c.options.inline === true, run: (c) => inlineCalls(c.module) }] },
};

/** Assembly is taken too, so that the reader can say what to do with it. */
function openModule(file: InputFile): Container | undefined {
  const { bytes } = file;
  const isModule = isSpirvBinary(bytes) || (!isElf(bytes) && file.head !== "" && isSpirvAssembly(bytes));
  return isModule ? { format: "spirv", code: bytes, entries: [] } : undefined;
}

function liftSpirv(bytes: Uint8Array, { name }: ShaderEntry): Lifted {
  const module = readSpirv(bytes);
  if (name !== "") keepEntry(module, name);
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

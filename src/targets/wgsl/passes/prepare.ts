/** Leaves one function for each entry point, and refuses what WebGPU cannot do at all. */
import type { Inst } from "../../../ir/inst.js";
import { annotationValue, type EntryPoint } from "../../../ir/module.js";
import { Effect } from "../../../ir/op.js";
import { isOpaque, type OpaqueInstruction } from "../../../ir/ops/core.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { F64, type Type } from "../../../ir/types.js";
import { Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../../spirv-binary/grammar.js";
import { inlineEntryPoints } from "../../legalize/entry-points.js";
import { extendedSet } from "../../legalize/extensions.js";
import { refuseComputedPointers } from "../../legalize/pointers.js";
import { hasScalar } from "../../legalize/values.js";
import { lacks, type WgslModule } from "../module.js";
import { ignoreHelpers } from "./helper-lanes.js";

const MODELS: readonly number[] = [ExecutionModel.Vertex, ExecutionModel.Fragment, ExecutionModel.GLCompute];

/** Modes that WGSL states in its own way, that only make promises, or that ask for what a driver may do anyway. */
const KEPT_MODES: ReadonlySet<number> = new Set([
  ExecutionMode.LocalSize,
  ExecutionMode.LocalSizeId,
  ExecutionMode.OriginUpperLeft,
  ExecutionMode.DepthReplacing,
  ExecutionMode.DepthGreater,
  ExecutionMode.DepthLess,
  ExecutionMode.DepthUnchanged,
  ExecutionMode.EarlyFragmentTests,
  ExecutionMode.SignedZeroInfNanPreserve,
  ExecutionMode.RoundingModeRTE,
]);

export function prepare({ module }: WgslModule): void {
  if (module.entryPoints.length === 0) throw lacks("modules without an entry point");
  module.entryPoints.forEach(checkStage);
  inlineEntryPoints(module);
  for (const fn of module.functions) {
    ignoreHelpers(fn);
    fn.forEachInst(checkInstruction);
    refuseComputedPointers(fn, lacks);
  }
  for (const { modes, func } of module.entryPoints) {
    if (modes.some(({ kind }) => kind === ExecutionMode.EarlyFragmentTests)) func.forEachInst(checkTestOrderIsHidden);
  }
}

function checkStage({ model, modes }: EntryPoint): void {
  if (!MODELS.includes(model)) throw lacks(`${nameOf(ExecutionModel, model)} shaders`);
  const mode = modes.find(({ kind }) => !KEPT_MODES.has(kind));
  if (mode !== undefined) throw lacks(`execution mode ${nameOf(ExecutionMode, mode.kind)}`);
}

/** The order of the shader and the depth test shows only in what it discards, and in writes to more than its colours. */
function checkTestOrderIsHidden(inst: Inst): void {
  if ((inst.op.effects & Effect.Writes) === 0) return;
  const global = inst.op === op.store ? pathOf(inst.args[0]!).global : null;
  const isOwn = global === undefined || (global !== null && storageOf(global) === StorageClass.Private);
  const isColor = global && annotationValue(global.decorations, Decoration.Location) !== undefined;
  if (!isOwn && !isColor) throw lacks("way to force early fragment tests", inst);
}

function checkInstruction(inst: Inst): void {
  if (isOpaque(inst)) {
    const { opcode, operands } = inst.data as OpaqueInstruction;
    const set = extendedSet(inst);
    throw lacks(`counterpart of ${set === undefined ? opcodeName(opcode) : `${set} instruction ${operands[1]}`}`, inst);
  }
  if (inst.op === op.call) throw lacks("functions that are linked in later", inst);
  if (inst.op === op.readClock) throw lacks("clock", inst);
  if (inst.op === op.texelPointer) throw lacks("atomics on images", inst);
  if (inst.op.name.startsWith("interpolateAt")) throw lacks("interpolation at a place that the shader chooses", inst);
  checkType(inst.type, inst);
  for (const arg of inst.args) checkType(arg.type, inst);
}

function checkType(type: Type, inst: Inst): void {
  if (type.kind === "opaque") throw lacks(`counterpart of ${opcodeName(type.opcode)}`, inst);
  if (hasScalar(type, (scalar) => scalar === F64)) throw lacks("64-bit floats", inst);
  if (type.kind === "pointer" && type.storage === StorageClass.PhysicalStorageBuffer) {
    throw lacks("buffer device addresses", inst, 'For guest code, set the host\'s "pointers" to "arena".');
  }
}

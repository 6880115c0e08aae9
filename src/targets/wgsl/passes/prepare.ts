/**
 * Leaves one function for each entry point, in fewer kinds of instruction, and refuses what WebGPU cannot do at all.
 * With calls inlined, every pointer and image leads back to its variable, as the later passes need.
 *
 *   copyMemory p, q      →  store p, load q
 *   x = modf v, p        →  s = modf v;  store p, s.1;  x = s.0
 */
import { Builder } from "../../../ir/builder.js";
import { orderBlocks } from "../../../ir/cfg.js";
import { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { annotationValue, type EntryPoint, type Module } from "../../../ir/module.js";
import { Effect } from "../../../ir/op.js";
import { isOpaque, type OpaqueInstruction } from "../../../ir/ops/core.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { F64, structType, type Type, VOID } from "../../../ir/types.js";
import { inlineCalls } from "../../../opt/inline.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import {
  Decoration,
  ExecutionMode,
  ExecutionModel,
  GlslStd450,
  SpvOp,
  StorageClass,
} from "../../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../../spirv-binary/grammar.js";
import { lacks, type WgslModule } from "../module.js";
import { hasScalar, pathOf, pointeeOf, storageOf } from "../values.js";
import { expandExtension, extendedSet } from "./extensions.js";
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
  for (const entry of module.entryPoints) {
    checkStage(entry);
    if (module.entryPoints.some((other) => other !== entry && other.func === entry.func))
      giveOwnFunction(module, entry);
  }
  inlineCalls(module);
  module.functions = module.entryPoints.map((entry) => entry.func);
  for (const fn of module.functions) {
    orderBlocks(fn);
    rewrite(fn, normalize);
    removeDeadCode(fn);
    ignoreHelpers(fn);
    fn.forEachInst(checkInstruction);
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

function giveOwnFunction(module: Module, entry: EntryPoint): void {
  const b = new Builder(new Func(entry.name));
  b.emit(op.call, VOID, [], entry.func);
  b.terminate(op.return);
  module.functions.push(b.fn);
  entry.func = b.fn;
}

function normalize(inst: Inst, b: Builder): Inst | null | undefined {
  const [first, second] = inst.args;
  if (inst.op === op.copy) return first;
  if (inst.op === op.inBoundsAccessChain) return b.emit(op.accessChain, inst.type, inst.args);
  if (inst.op === op.copyMemory) {
    b.store(first!, b.load(second!));
    return null;
  }
  if (!isOpaque(inst)) return undefined;
  const { opcode, operands } = inst.data as OpaqueInstruction;
  const set = extendedSet(inst);
  if (inst.op === op.debug || opcode === SpvOp.Nop || set?.startsWith("NonSemantic.")) return null;
  if (set !== "GLSL.std.450") return expandExtension(inst, b);
  if (operands[1] !== GlslStd450.Modf && operands[1] !== GlslStd450.Frexp) return undefined;
  const members = [inst.type, pointeeOf(second!)].map((type) => ({ type, name: null, decorations: [] }));
  const both = b.emit(operands[1] === GlslStd450.Modf ? op.modf : op.frexp, structType(members), [first!]);
  b.store(second!, b.extract(both, 1));
  return b.extract(both, 0);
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

/** What the lowered module asks of a device: all that the shaders did, less ray-tracing pipelines. */

import { type Inst, InstFlag } from "../ir/inst.js";
import type { Annotation, Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import type { SpirvSource } from "../ir/source.js";
import { isScalar, pointeeOf, U32 } from "../ir/types.js";
import {
  AddressingModel,
  Capability,
  ExecutionMode,
  ImageOperands,
  MemoryModel,
  Scope,
  SpvOp,
} from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import { versionWord } from "../spirv-binary/words.js";
import { unsupported } from "../support/errors.js";
import type { Shader } from "./shader.js";

export interface Requirements {
  source: SpirvSource;
  capabilities: Set<number>;
  extensions: Set<string>;
  modes: Annotation[];
}

const LOWERED_CAPABILITIES: readonly number[] = [Capability.RayTracingKHR, Capability.RayCullMaskKHR];
const LOWERED_EXTENSIONS = ["SPV_KHR_ray_tracing", "SPV_KHR_ray_cull_mask"];

const OPPOSITE_MODES = [
  [ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero],
  [ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ],
];

const NARROW_TYPES: Readonly<Record<string, number>> = {
  int8: Capability.Int8,
  int16: Capability.Int16,
  float16: Capability.Float16,
};

export function requirementsOf(shaders: readonly Shader[]): Requirements {
  const first = shaders[0]!;
  const sources = shaders.map(({ module }) => module.source!);
  const modes = new Map<string, Annotation>();
  for (const shader of shaders) {
    checkShader(shader, first);
    for (const mode of shader.module.entryPoints[0]!.modes) {
      const opposite = OPPOSITE_MODES.find((pair) => pair.some((kind) => kind === mode.kind))?.find(
        (kind) => kind !== mode.kind,
      );
      if (modes.has(`${opposite} ${mode.operands}`)) {
        throw unsupported("its float mode contradicts that of an earlier shader", { file: shader.name });
      }
      modes.set(`${mode.kind} ${mode.operands}`, mode);
    }
  }
  const source: SpirvSource = {
    // From 1.5 on the lowered code needs no extension for what it adds.
    version: Math.max(versionWord(1, 5), ...sources.map(({ version }) => version)),
    addressingModel: AddressingModel.Logical,
    memoryModel: sources[0]!.memoryModel,
    types: [],
    typeAnnotations: new Map(sources.flatMap(({ typeAnnotations }) => [...typeAnnotations])),
    trailer: [],
  };
  const capabilities = shaders.flatMap(({ module }) => [...module.capabilities]);
  const extensions = shaders.flatMap(({ module }) => [...module.extensions]);
  return {
    source,
    capabilities: new Set([Capability.Shader, ...capabilities.filter((each) => !LOWERED_CAPABILITIES.includes(each))]),
    extensions: new Set(extensions.filter((each) => !LOWERED_EXTENSIONS.includes(each))),
    modes: [...modes.values()],
  };
}

function checkShader({ module, name }: Shader, first: Shader): void {
  for (const capability of module.capabilities) {
    const capabilityName = nameOf(Capability, capability);
    if (capability === Capability.RayTracingKHR || !/^RayTracing|InvocationReorder/.test(capabilityName)) continue;
    throw unsupported(`${capabilityName} cannot be lowered to ray queries`, { file: name });
  }
  if (module.source!.memoryModel !== first.module.source!.memoryModel) {
    const advice = "Compile all of the pipeline's shaders for one memory model.";
    throw unsupported(`its memory model is not that of ${first.name}`, { file: name, advice });
  }
}

/** Adds to the module what an instruction that the lowering may have made needs. */
export function addNeedsOf(inst: Inst, { capabilities, extensions }: Module): void {
  const type = inst.op === op.local ? pointeeOf(inst) : inst.type;
  if (type.kind === "opaque" && type.opcode === SpvOp.TypeRayQueryKHR) {
    capabilities.add(Capability.RayQueryKHR);
    extensions.add("SPV_KHR_ray_query");
  }
  if ((inst.flags & InstFlag.NonUniform) !== 0) capabilities.add(Capability.ShaderNonUniform);
  const narrow = inst.op === op.uconvert || inst.op === op.extract;
  const capability = narrow && isScalar(type) ? NARROW_TYPES[type.kind + type.bits] : undefined;
  if (capability !== undefined) capabilities.add(capability);
}

/** Compute shaders have no scope of a shader call. A wider one orders at least as much. */
export function widenCallScopes({ fn, module }: Shader): void {
  const wider = module.source!.memoryModel === MemoryModel.Vulkan ? Scope.QueueFamily : Scope.Device;
  fn.forEachInst((inst) => {
    const index = scopeOperandOf(inst);
    const scope = inst.args[index];
    if (scope?.op === op.constant && scope.data === Scope.ShaderCallKHR) inst.args[index] = fn.constant(U32, wider);
  });
}

function scopeOperandOf(inst: Inst): number {
  if (inst.op === op.memoryBarrier) return 0;
  if (inst.op === op.load || inst.op === op.controlBarrier || inst.op.name.startsWith("atomic")) return 1;
  if (inst.op === op.store) return 2;
  const isImageAccess = inst.op.spirv === SpvOp.ImageRead || inst.op.spirv === SpvOp.ImageWrite;
  const scoped = ImageOperands.MakeTexelAvailable | ImageOperands.MakeTexelVisible;
  return isImageAccess && ((inst.data as number[] | null)?.[0] ?? 0) & scoped ? inst.args.length - 1 : -1;
}

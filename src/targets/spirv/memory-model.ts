/**
 * Spells a guest's coherent accesses for the host. In the Vulkan memory model each access and barrier says what it
 * makes available and visible. In GLSL's, whole variables are `Coherent`, and a device address can only be `Volatile`.
 */
import type { HostFeatures } from "../../host/options.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, annotationValue, type Global, type Module } from "../../ir/module.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isOfCoherentImage, pathOf, storageOf } from "../../ir/pointers.js";
import { U32 } from "../../ir/types.js";
import {
  Capability,
  Decoration,
  ExecutionModel,
  ImageOperands,
  MemoryAccess,
  MemorySemantics,
  Scope,
  StorageClass,
} from "../../spirv-binary/enums.js";

const { MakePointerAvailable, MakePointerVisible, NonPrivatePointer, Volatile } = MemoryAccess;
const { Acquire, AcquireRelease, MakeAvailable, MakeVisible } = MemorySemantics;
const SCOPED = MakePointerAvailable | MakePointerVisible;

const TRANSFERS = new OpSet([op.load, op.store]);
const WORD_TRANSFERS = new OpSet([op.atomicLoad, op.atomicStore]);
const TEXEL_TRANSFERS = new OpSet([op.imageRead, op.imageWrite]);
const BARRIERS = new OpSet([op.memoryBarrier, op.controlBarrier]);

export function applyMemoryModel(module: Module, features: HostFeatures): void {
  const { func: fn, model } = module.entryPoints[0]!;
  // On the hardware, a wait for a result holds back what follows in both ways.
  for (const fence of fn.withOp(op.memoryBarrier)) {
    changeSemantics(fn, fence, (bits) => (bits & Acquire ? (bits & ~Acquire) | AcquireRelease : bits));
  }
  // A control shader's barriers order its outputs only in GLSL's model.
  if (features.vulkanMemoryModel && model !== ExecutionModel.TessellationControl) useVulkanModel(module, fn);
  else useGlslModel(module, fn);
}

function useVulkanModel(module: Module, fn: Func): void {
  module.capabilities.add(Capability.VulkanMemoryModel).add(Capability.VulkanMemoryModelDeviceScope);
  const device = fn.constant(U32, Scope.Device);
  for (const access of fn.withOp(TRANSFERS)) {
    if (storageOf(access.args[0]!) === StorageClass.Workgroup) setFlags(access, flagsOf(access) | NonPrivatePointer);
    if (flagsOf(access) & SCOPED) access.args = [...access.args, device];
  }
  for (const access of fn.withOp(WORD_TRANSFERS)) {
    if (access.args[1] === device) access.args[2] = fn.constant(U32, MemorySemantics.Volatile);
  }
  for (const access of fn.withOp(TEXEL_TRANSFERS).filter(isOfCoherentImage)) {
    const shared = access.op === op.imageRead ? ImageOperands.MakeTexelVisible : ImageOperands.MakeTexelAvailable;
    setFlags(access, flagsOf(access) | shared | ImageOperands.NonPrivateTexel | ImageOperands.VolatileTexel);
    access.args = [...access.args, device];
  }
  for (const barrier of fn.withOp(BARRIERS)) {
    changeSemantics(fn, barrier, (bits) => (bits & AcquireRelease ? bits | MakeAvailable | MakeVisible : bits));
  }
  for (const global of module.globals) {
    global.decorations = global.decorations.filter(({ kind }) => kind !== Decoration.Coherent);
  }
}

function useGlslModel(module: Module, fn: Func): void {
  const coherent = new Set<string>();
  for (const access of fn.withOp(TRANSFERS)) {
    const flags = flagsOf(access);
    if (!(flags & NonPrivatePointer)) continue;
    const { global } = pathOf(access.args[0]!);
    if (global) coherent.add(slotOf(global));
    setFlags(access, (flags & ~(SCOPED | NonPrivatePointer)) | (global ? 0 : Volatile));
  }
  for (const { args } of fn.withOp(WORD_TRANSFERS)) {
    if (storageOf(args[0]!) === StorageClass.StorageBuffer) coherent.add(slotOf(pathOf(args[0]!).global!));
  }
  for (const view of module.globals.filter((global) => coherent.has(slotOf(global)))) {
    view.decorations.push(annotation(Decoration.Coherent));
  }
}

function flagsOf(access: Inst): number {
  return op.load.of(access)?.[0] ?? 0;
}

function setFlags(access: Inst, flags: number): void {
  access.data = flags === 0 ? null : [flags, ...(op.load.of(access)?.slice(1) ?? [])];
}

function changeSemantics(fn: Func, { args }: Inst, change: (bits: number) => number): void {
  args[args.length - 1] = fn.constant(U32, change(Number(args.at(-1)!.data)));
}

function slotOf({ decorations }: Global): string {
  return `${annotationValue(decorations, Decoration.DescriptorSet)} ${annotationValue(decorations, Decoration.Binding)}`;
}

/** How far a module goes towards each of a device's limits. A specialisation constant counts with its default. */

import { type Limit, meetsLimit, type NeededLimits } from "../../../host/limits.js";
import { descriptorTypes } from "../../../ir/interface.js";
import { extent } from "../../../ir/layout.js";
import { annotationValue, type Decorated, type Global, type Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { type PointerType, partCount, type StructMember, type Type } from "../../../ir/types.js";
import {
  BuiltIn,
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  ImageOperands,
  StorageClass,
} from "../../../spirv-binary/enums.js";
import { alignUp } from "../../../support/bytes.js";
import { workgroupSize } from "../../legalize/constants.js";
import { constantComponents } from "../../legalize/values.js";
import { alignmentOf } from "./block-layout.js";
import type { EntryUse } from "./survey.js";

type Need = (limit: Limit, value: number) => void;

/** By execution model: the limits of its inputs and of its outputs. */
const INTERFACE_LIMITS: readonly (readonly [Limit, Limit])[] = [
  ["maxVertexInputAttributes", "maxVertexOutputComponents"],
  ["maxTessellationControlPerVertexInputComponents", "maxTessellationControlPerVertexOutputComponents"],
  ["maxTessellationEvaluationInputComponents", "maxTessellationEvaluationOutputComponents"],
  ["maxGeometryInputComponents", "maxGeometryOutputComponents"],
  ["maxFragmentInputComponents", "maxFragmentOutputAttachments"],
];

/** Both guests give a gather's offsets in six bits. */
const GUEST_OFFSETS = [-32, 31];

const decoration = ({ decorations }: Decorated, kind: number): number | undefined => annotationValue(decorations, kind);
const pointerOf = (variable: Global): PointerType => variable.type as PointerType;
const sum = (numbers: readonly number[]): number => numbers.reduce((all, each) => all + each, 0);

export function limitsOf(module: Module, uses: readonly EntryUse[], capabilities: ReadonlySet<number>): NeededLimits {
  const limits: NeededLimits = {};
  const need: Need = (limit, value) => {
    if (value !== 0 && !meetsLimit(limit, limits[limit] ?? 0, value)) limits[limit] = value;
  };
  for (const use of uses) {
    descriptors(use, need);
    texelOffsets(use, module.source === null, need);
    if (use.entry.model === ExecutionModel.GLCompute) workgroup(module, use, need);
    if (use.entry.model > ExecutionModel.Fragment) continue;
    locations(use, need);
    if (capabilities.has(Capability.ClipDistance) || capabilities.has(Capability.CullDistance))
      distances(use, capabilities, need);
  }
  return limits;
}

function descriptors({ survey }: EntryUse, need: Need): void {
  const most = { pushed: 0, sets: 0, range: 0 };
  const total = { storageBuffers: 0, uniformBuffers: 0, sampledImages: 0, storageImages: 0, samplers: 0 };
  // Several variables may share a binding.
  const counted = new Set<number>();
  for (const variable of survey.variables) {
    const { storage, pointee } = pointerOf(variable);
    if (storage === StorageClass.PushConstant) most.pushed = Math.max(most.pushed, extent({ type: pointee }));
    const binding = decoration(variable, Decoration.Binding);
    if (binding === undefined) continue;
    const set = decoration(variable, Decoration.DescriptorSet) ?? 0;
    most.sets = Math.max(most.sets, set + 1);
    const type = pointee.kind === "array" ? pointee.element : pointee;
    const count = (pointee.kind === "array" && partCount(pointee)) || 1;
    const kind = descriptorTypes(type, storage)[0];
    if (kind === "uniform-buffer" && storage === StorageClass.Uniform)
      most.range = Math.max(most.range, extent({ type }));
    const slot = 2 * (binding * 256 + set) + Number(kind === "sampler");
    if (kind === undefined || counted.has(slot)) continue;
    counted.add(slot);
    if (kind === "sampler" || kind === "combined-image-sampler") total.samplers += count;
    if (kind === "storage-buffer") total.storageBuffers += count;
    else if (kind === "uniform-buffer") total.uniformBuffers += count;
    else if (kind === "storage-image" || kind === "storage-texel-buffer") total.storageImages += count;
    else if (kind !== "sampler") total.sampledImages += count;
  }
  need("maxPushConstantsSize", alignUp(most.pushed, 4));
  need("maxBoundDescriptorSets", most.sets);
  need("maxUniformBufferRange", most.range);
  need("maxPerStageDescriptorStorageBuffers", total.storageBuffers);
  need("maxPerStageDescriptorUniformBuffers", total.uniformBuffers);
  need("maxPerStageDescriptorSampledImages", total.sampledImages);
  need("maxPerStageDescriptorStorageImages", total.storageImages);
  need("maxPerStageDescriptorSamplers", total.samplers);
  need("maxPerStageResources", total.storageBuffers + total.uniformBuffers + total.sampledImages + total.storageImages);
}

function texelOffsets({ survey: { imageAccesses } }: EntryUse, isGuest: boolean, need: Need): void {
  for (const { op: row, args, data } of imageAccesses) {
    const mask = (Array.isArray(data) && (data[0] as number)) || 0;
    if ((mask & (ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.ConstOffsets)) === 0) continue;
    const before = mask & ImageOperands.Grad ? 2 : mask & (ImageOperands.Bias | ImageOperands.Lod) ? 1 : 0;
    const offsets = constantComponents(args[row.literalsAfter + before]!) ?? (isGuest ? GUEST_OFFSETS : []);
    const isGather = row === op.gather || row === op.gatherCompare;
    for (const offset of offsets.flat().map((bits) => Number(bits) | 0)) {
      need(isGather ? "minTexelGatherOffset" : "minTexelOffset", offset);
      need(isGather ? "maxTexelGatherOffset" : "maxTexelOffset", offset);
    }
  }
}

function workgroup(module: Module, { entry, survey: { variables } }: EntryUse, need: Need): void {
  const [x = 1, y = 1, z = 1] = workgroupSize(module, entry).map((size) =>
    typeof size === "number" ? size : Number(size.value ?? 1),
  );
  need("maxComputeWorkGroupInvocations", x * y * z);
  need("maxComputeWorkGroupSizeX", x);
  need("maxComputeWorkGroupSizeY", y);
  need("maxComputeWorkGroupSizeZ", z);
  const shared = variables.map(pointerOf).filter(({ storage }) => storage === StorageClass.Workgroup);
  const types = shared.map(({ pointee }) => pointee);
  // Blocks all lie at the start of the memory, and other variables follow one another.
  const blocks = types.filter((type) => type.kind === "struct" && decoration(type, Decoration.Block) !== undefined);
  for (const type of blocks) need("maxComputeSharedMemorySize", extent({ type }));
  if (blocks.length === 0) need("maxComputeSharedMemorySize", endOf(types));
}

/** Vulkan allows a driver as much as the standard layout of a storage buffer takes. */
function endOf(types: readonly Type[]): number {
  return types.reduce((at, type) => alignUp(at, alignmentOf(type)) + sizeOf(type), 0);
}

function sizeOf(type: Type): number {
  if (type.kind === "struct") return alignUp(endOf(type.members.map((member) => member.type)), alignmentOf(type));
  if (!("element" in type)) return alignmentOf(type);
  return partCount(type) * alignUp(sizeOf(type.element), alignmentOf(type.element));
}

function locations({ entry: { model, modes }, survey: { variables } }: EntryUse, need: Need): void {
  const outputs = { vertex: 0, patch: 0 };
  const ends = [0, 0];
  for (const variable of variables) {
    const { storage } = pointerOf(variable);
    if (storage !== StorageClass.Input && storage !== StorageClass.Output) continue;
    const isOutput = storage === StorageClass.Output;
    const type = ofOneVertex(variable, model);
    const first = decoration(variable, Decoration.Location);
    const end = first === undefined ? endOfMembers(type) : first + locationCount(type);
    if (!(end > 0)) continue;
    const isOfPatch = isOutput && isPatch(variable);
    if (isOfPatch) outputs.patch += componentCount(type);
    else if (isOutput) outputs.vertex += componentCount(type);
    if (!isOfPatch) ends[Number(isOutput)] = Math.max(ends[Number(isOutput)]!, end);
  }
  for (const [side, limit] of INTERFACE_LIMITS[model]!.entries())
    need(limit, ends[side]! * (limit.endsWith("Components") ? 4 : 1));
  const vertices = annotationValue(modes, ExecutionMode.OutputVertices) ?? 0;
  if (model === ExecutionModel.Geometry) {
    need("maxGeometryOutputVertices", vertices);
    need("maxGeometryShaderInvocations", annotationValue(modes, ExecutionMode.Invocations) ?? 1);
    need("maxGeometryTotalOutputComponents", vertices * outputs.vertex);
  } else if (model === ExecutionModel.TessellationControl) {
    need("maxTessellationPatchSize", vertices);
    need("maxTessellationControlPerPatchOutputComponents", outputs.patch);
    need("maxTessellationControlTotalOutputComponents", vertices * outputs.vertex + outputs.patch);
  }
}

/** NaN where one has no location. */
function endOfMembers(type: Type): number {
  if (type.kind !== "struct") return 0;
  const endOf = (member: StructMember): number =>
    (decoration(member, Decoration.Location) ?? Number.NaN) + locationCount(member.type);
  return type.members.reduce((end, member) => Math.max(end, endOf(member)), 0);
}

const hasPatch = (part: Decorated): boolean => decoration(part, Decoration.Patch) !== undefined;

function isPatch(variable: Global): boolean {
  const { pointee } = pointerOf(variable);
  return hasPatch(variable) || (pointee.kind === "struct" && pointee.members.some(hasPatch));
}

/** Without the array over vertices that some stages see. */
function ofOneVertex(variable: Global, model: number): Type {
  const { storage, pointee } = pointerOf(variable);
  const seesVertices =
    model === ExecutionModel.TessellationControl ||
    (storage === StorageClass.Input && model !== ExecutionModel.Vertex && model !== ExecutionModel.Fragment) ||
    decoration(variable, Decoration.PerVertexKHR) !== undefined;
  return seesVertices && !isPatch(variable) && pointee.kind === "array" ? pointee.element : pointee;
}

function locationCount(type: Type): number {
  if (type.kind === "struct") return sum(type.members.map((member) => locationCount(member.type)));
  if (type.kind === "array" || type.kind === "matrix") return partCount(type) * locationCount(type.element);
  return Math.ceil(componentCount(type) / 4);
}

function componentCount(type: Type): number {
  if (type.kind === "struct") return sum(type.members.map((member) => componentCount(member.type)));
  if ("element" in type) return partCount(type) * componentCount(type.element);
  return "bits" in type && type.bits === 64 ? 2 : 1;
}

/** A block of built-ins declares both arrays whether or not they are used, which only the capability tells. */
function distances({ entry, survey: { variables } }: EntryUse, capabilities: ReadonlySet<number>, need: Need): void {
  const parts = variables.flatMap((variable): (Decorated & { type: Type })[] => {
    const type = ofOneVertex(variable, entry.model);
    return type.kind === "struct" ? type.members : [{ name: null, decorations: variable.decorations, type }];
  });
  const [clip, cull] = (["ClipDistance", "CullDistance"] as const).map((name) => {
    const arrays = parts.filter((part) => decoration(part, Decoration.BuiltIn) === BuiltIn[name]);
    return capabilities.has(Capability[name]) ? Math.max(0, ...arrays.map(({ type }) => partCount(type))) : 0;
  }) as [number, number];
  need("maxClipDistances", clip);
  need("maxCullDistances", cull);
  need("maxCombinedClipAndCullDistances", clip + cull);
}

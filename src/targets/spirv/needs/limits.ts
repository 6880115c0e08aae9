/** How far a module goes towards each of a device's limits. A specialisation constant counts with its default. */

import { type Limit, meetsLimit, type NeededLimits } from "../../../host/limits.js";
import { type DescriptorType, descriptorTypes } from "../../../ir/interface.js";
import { extent } from "../../../ir/layout.js";
import { annotationValue, type Decorated, type Global, type Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { type PointerType, partCount, type Type } from "../../../ir/types.js";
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

const DESCRIPTOR_LIMITS: Readonly<Record<DescriptorType, readonly Limit[]>> = {
  "storage-buffer": ["maxPerStageDescriptorStorageBuffers", "maxPerStageResources"],
  "uniform-buffer": ["maxPerStageDescriptorUniformBuffers", "maxPerStageResources"],
  "uniform-texel-buffer": ["maxPerStageDescriptorSampledImages", "maxPerStageResources"],
  "storage-texel-buffer": ["maxPerStageDescriptorStorageImages", "maxPerStageResources"],
  "sampled-image": ["maxPerStageDescriptorSampledImages", "maxPerStageResources"],
  "storage-image": ["maxPerStageDescriptorStorageImages", "maxPerStageResources"],
  "combined-image-sampler": [
    "maxPerStageDescriptorSampledImages",
    "maxPerStageDescriptorSamplers",
    "maxPerStageResources",
  ],
  sampler: ["maxPerStageDescriptorSamplers"],
};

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

function descriptors({ variables }: EntryUse, need: Need): void {
  const totals: NeededLimits = {};
  // Several variables may share a binding.
  const counted = new Set<number>();
  for (const variable of variables) {
    const { storage, pointee } = pointerOf(variable);
    if (storage === StorageClass.PushConstant) need("maxPushConstantsSize", alignUp(extent({ type: pointee }), 4));
    const binding = decoration(variable, Decoration.Binding);
    if (binding === undefined) continue;
    const set = decoration(variable, Decoration.DescriptorSet) ?? 0;
    need("maxBoundDescriptorSets", set + 1);
    const [type, count] = pointee.kind === "array" ? [pointee.element, partCount(pointee) || 1] : [pointee, 1];
    const [kind] = descriptorTypes(type, storage);
    if (kind === "uniform-buffer" && storage === StorageClass.Uniform) need("maxUniformBufferRange", extent({ type }));
    const slot = 2 * (binding * 256 + set) + Number(kind === "sampler");
    if (kind === undefined || counted.has(slot)) continue;
    counted.add(slot);
    for (const limit of DESCRIPTOR_LIMITS[kind]) totals[limit] = (totals[limit] ?? 0) + count;
  }
  for (const limit of Object.keys(totals) as Limit[]) need(limit, totals[limit]!);
}

function texelOffsets({ imageAccesses }: EntryUse, isGuest: boolean, need: Need): void {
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

function workgroup(module: Module, { entry, variables }: EntryUse, need: Need): void {
  const [x = 1, y = 1, z = 1] = workgroupSize(module, entry).map((size) =>
    typeof size === "number" ? size : Number(size.value ?? 1),
  );
  need("maxComputeWorkGroupInvocations", x * y * z);
  need("maxComputeWorkGroupSizeX", x);
  need("maxComputeWorkGroupSizeY", y);
  need("maxComputeWorkGroupSizeZ", z);
  const shared = [...variables].map(pointerOf).filter(({ storage }) => storage === StorageClass.Workgroup);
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

function locations({ entry: { model, modes }, variables }: EntryUse, need: Need): void {
  const outputs = { vertex: 0, patch: 0 };
  for (const variable of variables) {
    const { storage } = pointerOf(variable);
    if (storage !== StorageClass.Input && storage !== StorageClass.Output) continue;
    const isOutput = storage === StorageClass.Output;
    const type = ofOneVertex(variable, model);
    const first = decoration(variable, Decoration.Location);
    const members = type.kind === "struct" && first === undefined ? type.members : [];
    const ends = members.map(
      (member) => (decoration(member, Decoration.Location) ?? Number.NaN) + locationCount(member.type),
    );
    const end = first === undefined ? Math.max(0, ...ends) : first + locationCount(type);
    if (!(end > 0)) continue;
    if (isOutput) outputs[isPatch(variable) ? "patch" : "vertex"] += componentCount(type);
    const limit = INTERFACE_LIMITS[model]![Number(isOutput)]!;
    if (!isOutput || !isPatch(variable)) need(limit, limit.endsWith("Components") ? 4 * end : end);
  }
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

function isPatch(variable: Global): boolean {
  const { pointee } = pointerOf(variable);
  const parts: Decorated[] = [variable, ...(pointee.kind === "struct" ? pointee.members : [])];
  return parts.some((part) => decoration(part, Decoration.Patch) !== undefined);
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
function distances({ entry, variables }: EntryUse, capabilities: ReadonlySet<number>, need: Need): void {
  const parts = [...variables].flatMap((variable): (Decorated & { type: Type })[] => {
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

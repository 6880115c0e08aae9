/** The features and properties that no capability names: Vulkan asks for them by what a stage does. */

import { byWidth, DENORMAL_MODES, ROUNDING_MODES } from "../../../ir/float-modes.js";
import type { Inst } from "../../../ir/inst.js";
import { descriptorTypes } from "../../../ir/interface.js";
import { annotationValue, type Decorated, type Global, type Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { type PointerType, type ScalarType, scalarOf } from "../../../ir/types.js";
import {
  BuiltIn,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  Scope,
  SpvOp,
  StorageClass,
} from "../../../spirv-binary/enums.js";
import { interned } from "../../../support/lists.js";
import { constantComponents, isWordOrBool } from "../../legalize/values.js";
import { layoutFeatures } from "./block-layout.js";
import { type EntryUse, opcodeOf } from "./survey.js";

const MODE_FEATURES: Readonly<Record<number, string>> = {
  [ExecutionMode.LocalSizeId]: "maintenance4",
  [ExecutionMode.MaximallyReconvergesKHR]: "shaderMaximalReconvergence",
  [ExecutionMode.SubgroupUniformControlFlowKHR]: "shaderSubgroupUniformControlFlow",
};

/** By mode and width: its property. */
const FLOAT_CONTROLS = new Map(
  [...DENORMAL_MODES, ...ROUNDING_MODES, "SignedZeroInfNanPreserve" as const].map((mode) => [
    ExecutionMode[mode] as number,
    byWidth((bits) => interned(`shader${mode}Float${bits}`)),
  ]),
);

const FLOAT_ATOMICS: Readonly<Record<number, string>> = {
  [SpvOp.AtomicFAddEXT]: "AtomicAdd",
  [SpvOp.AtomicFMinEXT]: "AtomicMinMax",
  [SpvOp.AtomicFMaxEXT]: "AtomicMinMax",
};

export function addFeatures(features: string[], { entry, survey }: EntryUse, module: Module): void {
  const { variables, ops, atomics, subgroupOperations } = survey;
  const add = (names: readonly string[]): void => {
    for (const name of names) if (!features.includes(name)) features.push(name);
  };
  for (const atomic of atomics) add(atomicFeature(atomic));
  for (const { kind } of entry.modes) if (MODE_FEATURES[kind]) features.push(MODE_FEATURES[kind]);
  if (entry.model <= ExecutionModel.Fragment && (survey.writesAddresses || variables.some(isWritable))) {
    features.push(
      entry.model === ExecutionModel.Fragment ? "fragmentStoresAndAtomics" : "vertexPipelineStoresAndAtomics",
    );
  }
  if (subgroupOperations.some(movesExtendedType)) features.push("shaderSubgroupExtendedTypes");
  if (ops.includes(op.readClock)) add(clockFeatures(module));
  if (ops.includes(op.terminateInvocation)) features.push("shaderTerminateInvocation");
  if (variables.some((variable) => variable.initializer && pointerOf(variable).storage === StorageClass.Workgroup)) {
    features.push("shaderZeroInitializeWorkgroupMemory");
  }
  if (variables.some(({ decorations }) => annotationValue(decorations, Decoration.Index))) add(["dualSrcBlend"]);
  // Vulkan lets a vertex shader write it without, to no effect.
  if (variables.some(({ decorations }) => annotationValue(decorations, Decoration.BuiltIn) === BuiltIn.ViewportIndex)) {
    features.push("multiViewport");
  }
  if (module.source !== null) add(layoutFeatures(module, variables));
}

export function propertiesOfUse({ entry: { model, modes }, survey: { subgroupOperations } }: EntryUse): string[] {
  const properties: string[] = [];
  for (const { kind, operands } of modes) {
    const name = FLOAT_CONTROLS.get(kind)?.[operands[0] as number];
    if (name !== undefined) properties.push(name);
  }
  const hasQuads = subgroupOperations.some((inst) => opcodeOf(inst) >= SpvOp.GroupNonUniformQuadBroadcast);
  return hasQuads && model < ExecutionModel.Fragment ? [...properties, "quadOperationsInAllStages"] : properties;
}

function pointerOf(variable: Global): PointerType {
  return variable.type as PointerType;
}

function atomicFeature(inst: Inst): string[] {
  const { storage } = inst.args[0]!.type as PointerType;
  const { kind, bits } = scalarOf(inst.op === op.atomicStore ? inst.args.at(-1)!.type : inst.type);
  const memory = storage === StorageClass.Workgroup ? "Shared" : storage === StorageClass.Image ? "Image" : "Buffer";
  if (kind === "float") return [`shader${memory}Float${bits}${FLOAT_ATOMICS[opcodeOf(inst)] ?? "Atomics"}`];
  return bits === 64 ? [`shader${memory}Int64Atomics`] : [];
}

/** Vulkan goes by the decorations, whether or not anything is stored. */
function isWritable(variable: Global): boolean {
  const { storage, pointee } = pointerOf(variable);
  if (annotationValue(variable.decorations, Decoration.Binding) === undefined) return false;
  const type = pointee.kind === "array" ? pointee.element : pointee;
  if (!descriptorTypes(type, storage)[0]?.startsWith("storage")) return false;
  const isReadOnly = ({ decorations }: Decorated): boolean =>
    annotationValue(decorations, Decoration.NonWritable) !== undefined;
  return !isReadOnly(variable) && !(type.kind === "struct" && type.members.every(isReadOnly));
}

function movesExtendedType({ args }: Inst): boolean {
  const isExtended = (scalar: ScalarType): boolean =>
    !isWordOrBool(scalar) && (scalar.kind === "int" || scalar.bits < 32);
  return args.some(({ type }) => isExtended(scalarOf(type)));
}

function clockFeatures({ functions }: Module): string[] {
  const reads = functions.flatMap((fn) => fn.withOp(op.readClock));
  return reads.map(({ args }) =>
    constantComponents(args[0]!)?.[0] === Scope.Device ? "shaderDeviceClock" : "shaderSubgroupClock",
  );
}

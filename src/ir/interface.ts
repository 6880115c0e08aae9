/** What a module's variables ask of whoever runs it. */
import { Decoration, Dim, StorageClass } from "../spirv-binary/enums.js";
import type { Func } from "./func.js";
import type { EntryPoint } from "./module.js";
import { annotationValue, type Global, type Module } from "./module.js";
import { op } from "./ops/index.js";
import type { PointerType, Type } from "./types.js";

export type DescriptorType =
  | "storage-buffer"
  | "uniform-buffer"
  | "uniform-texel-buffer"
  | "storage-texel-buffer"
  | "sampled-image"
  | "storage-image"
  | "combined-image-sampler"
  | "sampler";

export interface DeclaredBinding {
  name: string;
  set: number;
  binding: number;
  /** The descriptors that Vulkan lets it use, the usual one first. Empty for kinds that wavelift does not model. */
  types: DescriptorType[];
  /** The length, where it is an array; 0 where that is not fixed. */
  array?: [number];
}

/** These have a value even where no instruction touches them. */
export function initializedOutputs(entry: EntryPoint): Global[] {
  return entry.interface.filter(
    ({ type, initializer }) => initializer && (type as PointerType).storage === StorageClass.Output,
  );
}

/** The globals that some instruction uses, in the order of their first uses. */
export function usedGlobals(functions: readonly Func[]): Set<Global> {
  const used = new Set<Global>();
  for (const fn of functions) {
    for (const { args } of fn.allInsts()) {
      for (const arg of args) if (arg.op === op.global) used.add(op.global.of(arg));
    }
  }
  return used;
}

/** The variables among them and the outputs with an initial value, in the order of their declarations. */
export function usedVariables(module: Module): Global[] {
  const used = usedGlobals(module.functions);
  for (const output of module.entryPoints.flatMap(initializedOutputs)) used.add(output);
  return module.globals.filter((global) => global.kind === "variable" && used.has(global));
}

export function declaredBindings(module: Module): DeclaredBinding[] {
  return usedVariables(module).flatMap(({ name, type, decorations }) => {
    const binding = annotationValue(decorations, Decoration.Binding);
    if (binding === undefined) return [];
    const { pointee, storage } = type as PointerType;
    const slot = { name: name ?? "", set: annotationValue(decorations, Decoration.DescriptorSet) ?? 0, binding };
    if (pointee.kind !== "array") return { ...slot, types: descriptorTypes(pointee, storage) };
    return {
      ...slot,
      types: descriptorTypes(pointee.element, storage),
      array: [typeof pointee.count === "number" ? pointee.count : 0],
    };
  });
}

export function descriptorTypes(type: Type, storage: number): DescriptorType[] {
  switch (type.kind) {
    case "struct": {
      const isBufferBlock = annotationValue(type.decorations, Decoration.BufferBlock) !== undefined;
      return [storage === StorageClass.StorageBuffer || isBufferBlock ? "storage-buffer" : "uniform-buffer"];
    }
    case "sampler":
      return ["sampler", "combined-image-sampler"];
    case "sampledImage":
      return [type.image.dim === Dim.Buffer ? "uniform-texel-buffer" : "combined-image-sampler"];
    case "image":
      if (type.dim === Dim.Buffer) return [type.sampled === 2 ? "storage-texel-buffer" : "uniform-texel-buffer"];
      return type.sampled === 2 ? ["storage-image"] : ["sampled-image", "combined-image-sampler"];
    default:
      return [];
  }
}

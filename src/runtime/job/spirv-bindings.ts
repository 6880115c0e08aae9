/** A driver crashes where a shader uses a binding that is absent or of another kind, so jobs look first. */
import { badInput } from "../../errors.js";
import { annotationValue, type Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import type { PointerType, Type } from "../../ir/types.js";
import { Decoration, Dim, StorageClass } from "../../spirv/enums.js";
import type { Binding, Descriptor } from "../device.js";

export function checkListedBindings(module: Module, listed: readonly Binding[]): void {
  for (const variable of usedGlobals(module)) {
    const binding = annotationValue(variable.decorations, Decoration.Binding);
    if (binding === undefined || variable.type.kind !== "pointer") continue;
    const set = annotationValue(variable.decorations, Decoration.DescriptorSet) ?? 0;
    const { pointee } = variable.type;
    const wanted = kindsFor(pointee.kind === "array" ? pointee.element : pointee, variable.type);
    const count = pointee.kind === "array" && typeof pointee.count === "number" ? pointee.count : 1;
    const given = listed.find((candidate) => candidate.set === set && candidate.binding === binding)?.descriptors ?? [];
    if (given.length >= count && wanted.includes(given[0]!.kind)) continue;
    const found = given.length === 0 ? "none" : `${given.length} ${given[0]!.kind}`;
    throw badInput(
      `binding ${binding} of set ${set} needs ${count} ${wanted[0] ?? "descriptor of a kind that jobs lack"}, and the job gives ${found}`,
      {
        advice: 'Correct the job\'s "bindings".',
      },
    );
  }
}

function usedGlobals(module: Module): Set<Global> {
  const insts = module.functions.flatMap((fn) => fn.blocks.flatMap((block) => block.insts));
  return new Set(
    insts.flatMap((inst) => inst.args.filter((arg) => arg.op === op.global).map((arg) => op.global.of(arg))),
  );
}

/** The descriptors that Vulkan lets a variable of this type use, the usual one first. */
function kindsFor(type: Type, { storage }: PointerType): Descriptor["kind"][] {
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

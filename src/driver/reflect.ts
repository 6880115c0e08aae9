/** Gathers the reflection from what the passes found and what the back end declared. */

import type { Size3 } from "../guests/state.js";
import { mergedNeeds } from "../host/contract.js";
import {
  type BindingSlot,
  type EntryPointReflection,
  type InterfaceVariable,
  type LayoutBinding,
  type Needs,
  type PipelineReflection,
  REFLECTION_VERSION,
  type Reflection,
  type ResourceLayout,
} from "../host/reflection.js";
import { type DescriptorType, declaredBindings } from "../ir/interface.js";
import { annotationValue, type EntryPoint, type Global } from "../ir/module.js";
import { isScalar, type PointerType, scalarOf, type Type } from "../ir/types.js";
import { Decoration, ExecutionMode, StorageClass } from "../spirv-binary/enums.js";
import { withFields } from "../support/lists.js";
import type { Compilation } from "./compilation.js";

/** By execution model. */
const MODES = ["vert", "tesc", "tese", "geom", "frag"] as const;

export function reflect(c: Compilation, variables: readonly Global[], needs: Needs): Reflection {
  const { drawBuffers, invocations } = c.linked;
  return {
    version: REFLECTION_VERSION,
    isa: c.shader.isa as Reflection["isa"],
    stage: c.linked.stage,
    entryPoints: c.module.entryPoints.map(reflectEntryPoint),
    inputs: interfaceOf(variables, StorageClass.Input),
    outputs: interfaceOf(variables, StorageClass.Output),
    ...(c.resources?.layout ?? withFields(emptyLayout(), { declared: declaredBindings(c.module) })),
    ...(Object.keys(c.draw).length > 0 && { draw: c.draw }),
    ...(drawBuffers.length > 0 && { drawBuffers }),
    ...(invocations && { invocations }),
    needs: Object.assign(needs, c.lifted.needs, c.waves?.needs, c.resources?.needs),
    waveMode: c.waves?.mode ?? "lane",
    waveModeReason: c.waves?.reason,
    assumptions: [...c.assumptions],
  };
}

export function reflectPipeline(stages: readonly { c: Compilation; reflection: Reflection }[]): PipelineReflection {
  const reflections = stages.map(({ reflection }) => reflection);
  const pushConstants = reflections.flatMap(({ push_constants: words, stage }) =>
    words.length === 0 ? [] : { offset: words[0]!.offset, size: 4 * words.length, stage },
  );
  return {
    version: REFLECTION_VERSION,
    isa: reflections[0]!.isa,
    stages: stages.map(({ c, reflection: { draw, ...own } }) => ({
      name: c.linked.name,
      shaders: [...c.plan.shaders],
      ...own,
    })),
    draw: stages[0]!.c.draw,
    layout: { bindings: reflections.flatMap(layoutOf), pushConstants },
    needs: mergedNeeds(reflections.map(({ needs }) => needs)),
  };
}

function layoutOf(reflection: Reflection): LayoutBinding[] {
  const { stage, ssbos, ubos, separate_images, images, separate_samplers, declared = [] } = reflection;
  const entry = ({ set, binding, array }: BindingSlot & { array?: [number] }, type: DescriptorType): LayoutBinding => ({
    set,
    binding,
    type,
    count: array?.[0] ?? 1,
    stage,
  });
  return [
    ...[...ssbos, ...(reflection.drawBuffers ?? [])].map((buffer) => entry(buffer, "storage-buffer")),
    ...ubos.map((buffer) => entry(buffer, "uniform-buffer")),
    ...separate_images.map((image) =>
      entry(image, image.shape === "buffer" ? "uniform-texel-buffer" : "sampled-image"),
    ),
    ...images.map((image) => entry(image, image.shape === "buffer" ? "storage-texel-buffer" : "storage-image")),
    ...separate_samplers.map((sampler) => entry(sampler, "sampler")),
    ...declared.flatMap((binding) => binding.types.slice(0, 1).map((type) => entry(binding, type))),
  ];
}

function reflectEntryPoint({ name, model, modes }: EntryPoint): EntryPointReflection {
  const size = modes.find((mode) => mode.kind === ExecutionMode.LocalSize)?.operands as Size3 | undefined;
  return { name, mode: MODES[model] ?? "comp", ...(size && { workgroup_size: size }) };
}

/** Built-ins have no location, and are left out. */
function interfaceOf(variables: readonly Global[], storage: number): InterfaceVariable[] {
  const listed: InterfaceVariable[] = [];
  for (const { name, type, decorations } of variables) {
    const pointer = type as PointerType;
    const location = annotationValue(decorations, Decoration.Location);
    if (pointer.storage !== storage || location === undefined) continue;
    const variable: InterfaceVariable = { name: name ?? "", type: glslName(pointer.pointee), location };
    const component = annotationValue(decorations, Decoration.Component);
    if (component) variable.component = component;
    listed.push(variable);
  }
  return listed.sort((a, b) => a.location - b.location);
}

function glslName(type: Type): string {
  if (type.kind === "array") return `${glslName(type.element)}[${typeof type.count === "number" ? type.count : ""}]`;
  if (type.kind === "matrix") return `mat${type.count}x${type.element.count}`;
  if (type.kind !== "vector" && !isScalar(type)) return type.kind;
  const { kind, bits, signed } = scalarOf(type);
  const scalar = kind === "float" ? "float" : signed ? "int" : "uint";
  if (type.kind !== "vector") return bits === 32 ? scalar : `${scalar}${bits}_t`;
  return `${bits === 32 ? (kind === "float" ? "" : scalar[0]) : `${scalar[0]}${bits}`}vec${type.count}`;
}

function emptyLayout(): ResourceLayout {
  return {
    ssbos: [],
    ubos: [],
    separate_images: [],
    separate_samplers: [],
    images: [],
    push_constants: [],
    origins: [],
    specialized: [],
  };
}

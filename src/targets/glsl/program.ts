/** Prints a prepared module as one GLSL shader. */
import { usedVariables } from "../../ir/interface.js";
import { annotationValue, type Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { pathOf, storageOf } from "../../ir/pointers.js";
import { pointeeOf, type Type } from "../../ir/types.js";
import { Decoration, MemoryAccess, MemoryModel, StorageClass } from "../../spirv-binary/enums.js";
import { getOrMake } from "../../support/maps.js";
import { type Line, plainLines } from "../text/printer.js";
import { FunctionPrinter } from "./functions.js";
import { GlslIdentifiers } from "./identifiers.js";
import { modeLines } from "./modes.js";
import { Spelling } from "./spelling.js";
import type { GlslStage } from "./stage.js";
import { type Reference, Variables } from "./variables.js";

/** The order of the declarations. */
const STORAGES: readonly number[] = [
  StorageClass.Input,
  StorageClass.Output,
  StorageClass.UniformConstant,
  StorageClass.Uniform,
  StorageClass.StorageBuffer,
  StorageClass.PushConstant,
  StorageClass.Workgroup,
];

/** `heading` is the comment on its first lines. */
export function printProgram(stage: GlslStage, heading: readonly string[]): Line[] {
  const { renames, notes } = stage;
  const { module } = stage.c;
  const entry = module.entryPoints[0]!;
  const spelling = new Spelling(new GlslIdentifiers(renames));
  const globals = shownVariables(module);
  const variables = new Variables(spelling, entry, globals, notes);
  for (const global of module.globals)
    if (global.kind === "opaque" && global.value !== null && global.name) variables.value(global);
  const functions = module.functions.flatMap((fn) => [
    ...plainLines([""]),
    ...new FunctionPrinter(fn, variables, stage).print(),
  ]);
  const declarations = globals.flatMap((global) => variables.declare(global));
  const modes = [...modeLines(module, entry, spelling), ...variables.declareBuiltIns()];
  const references = variables.declareReferences(referenceUses(module));
  const isForward =
    spelling.structs.length > 0 || [...spelling.references.keys()].some(({ kind }) => kind === "struct");
  const sections = [
    [
      ...heading.map((line) => `// ${line}`),
      "#version 460",
      ...(module.source?.memoryModel === MemoryModel.Vulkan
        ? [spelling.needing("KHR_memory_scope_semantics", "#pragma use_vulkan_memory_model")]
        : []),
      ...[...spelling.extensions].sort().map((name) => `#extension ${name} : require`),
    ],
    modes,
    [
      ...variables.constants,
      ...(isForward ? [...spelling.references.values()].map((name) => `layout(buffer_reference) buffer ${name};`) : []),
    ],
    [...spelling.structs, ...references],
    declarations,
    [...spelling.helpers],
  ];
  return [
    ...plainLines(
      sections
        .filter((lines) => lines.length > 0)
        .flatMap((lines) => ["", ...lines])
        .slice(1),
    ),
    ...functions,
  ];
}

/** Inputs and outputs that the code leaves alone are still part of its interface. */
function shownVariables(module: Module): Global[] {
  const rank = (global: Global): number => STORAGES.indexOf(storageOf(global)) >>> 0;
  const location = ({ decorations }: Global): number => annotationValue(decorations, Decoration.Location) ?? 0;
  const stageVariables = module.entryPoints[0]!.interface.filter((global) => rank(global) < 2);
  const shown = new Set([...usedVariables(module), ...stageVariables]);
  return module.globals
    .filter((global) => shown.has(global))
    .sort((a, b) => rank(a) - rank(b) || location(a) - location(b));
}

/** GLSL gives a type of address one alignment, so it gets the least that an access through it states. */
function referenceUses(module: Module): Map<Type, Reference> {
  const uses = new Map<Type, Reference>();
  for (const access of module.functions.flatMap((fn) => [...fn.withOp(op.load), ...fn.withOp(op.store)])) {
    const [flags = 0, alignment = 4] = op.load.of(access) ?? [];
    if (storageOf(access.args[0]!) !== StorageClass.PhysicalStorageBuffer) continue;
    const use = getOrMake(uses, pointeeOf(pathOf(access.args[0]!).root), () => ({ alignment: 16, isVolatile: false }));
    use.alignment = Math.min(use.alignment, alignment);
    use.isVolatile ||= (flags & (MemoryAccess.Volatile | MemoryAccess.NonPrivatePointer)) !== 0;
  }
  return uses;
}

/** Prints a structured module as C-like code: its structs, its variables with where each comes from, its functions. */
import { describeOrigin } from "../../host/origins.js";
import type { BufferSource, DescriptorSource, ResourceLayout } from "../../host/reflection.js";
import { initializedOutputs, usedGlobals } from "../../ir/interface.js";
import { annotationValue, type Decorated, type EntryPoint, type Global, type Module } from "../../ir/module.js";
import { type PointerType, type StructType, VOID } from "../../ir/types.js";
import { BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../spirv-binary/grammar.js";
import { type Line, plainLines } from "../text/printer.js";
import { FunctionPrinter, quoted, signatureOf } from "./functions.js";
import { Spelling } from "./spelling.js";

const QUALIFIERS: Readonly<Record<number, string>> = {
  [StorageClass.UniformConstant]: "uniform",
  [StorageClass.Input]: "in",
  [StorageClass.Uniform]: "uniform",
  [StorageClass.Output]: "out",
  [StorageClass.Workgroup]: "shared",
  [StorageClass.Private]: "static",
  [StorageClass.PushConstant]: "push_constant",
  [StorageClass.StorageBuffer]: "buffer",
};

/** `layout` is that of guest code, and tells where in the guest's state each resource is found. */
export function printProgram(module: Module, layout: ResourceLayout | null): Line[] {
  const spelling = new Spelling();
  const globals = shownGlobals(module).map((global) => declaration(global, spelling, layout));
  const functions = module.functions.flatMap((fn) => {
    const entries = module.entryPoints.filter((entry) => entry.func === fn).map(describeEntry);
    const body =
      fn.blocks.length > 0 ? new FunctionPrinter(fn, spelling).print() : plainLines([`${signatureOf(fn, spelling)};`]);
    return plainLines(["", ...entries]).concat(body);
  });
  const structs: string[] = [];
  for (const type of spelling.structs) structs.push(...structLines(type, spelling, layout), "");
  const lines = plainLines(structs.concat(globals)).concat(functions);
  return lines[0]?.text === "" ? lines.slice(1) : lines;
}

function shownGlobals({ globals, functions, entryPoints }: Module): Global[] {
  const used = new Set([...usedGlobals(functions), ...entryPoints.flatMap(initializedOutputs)]);
  return globals.filter(
    (global) => global.kind !== "constant" && global.type !== VOID && (used.has(global) || global.value !== null),
  );
}

function describeEntry({ name, model, modes }: EntryPoint): string {
  const described = modes.map(({ kind, operands }) =>
    [nameOf(ExecutionMode, kind), ...operands.filter((operand) => typeof operand === "number")].join(" "),
  );
  return `// ${[`${nameOf(ExecutionModel, model)} entry point ${quoted(name)}`, ...described].join(", ")}`;
}

function commented(text: string, notes: (string | undefined)[]): string {
  const known = notes.filter((note) => note !== undefined);
  return known.length === 0 ? text : `${text} // ${known.join(", ")}`;
}

function notesOn({ decorations }: Decorated): (string | undefined)[] {
  const note = (kind: number, spell: (value: number) => string): string | undefined => {
    const value = annotationValue(decorations, kind);
    return value === undefined ? undefined : spell(value);
  };
  return [
    note(Decoration.BuiltIn, (builtIn) => `built-in ${nameOf(BuiltIn, builtIn)}`),
    note(Decoration.Location, (location) => `location ${location}`),
    note(Decoration.Component, (component) => `component ${component}`),
    note(Decoration.Flat, () => "flat"),
    note(Decoration.DescriptorSet, (set) => `set ${set}`),
    note(Decoration.Binding, (binding) => `binding ${binding}`),
    note(Decoration.Offset, (offset) => `offset ${offset}`),
    note(Decoration.SpecId, (id) => `specialisation constant ${id}`),
  ];
}

function declaration(global: Global, spelling: Spelling, layout: ResourceLayout | null): string {
  const builtIn = annotationValue(global.decorations, Decoration.BuiltIn);
  const name = spelling.names.of(
    global,
    global.name ?? (builtIn === undefined ? null : nameOf(BuiltIn, builtIn)),
    "global",
  );
  const value = (global.initializer ?? global).value;
  if (global.kind !== "variable") {
    const text = value === null ? `${opcodeName(global.opcode)}()` : spelling.constant(global.type, value).text;
    return commented(`const ${spelling.type(global.type)} ${name} = ${text};`, notesOn(global));
  }
  const { storage, pointee } = global.type as PointerType;
  if (pointee.kind === "struct") spelling.names.of(pointee, pointee.name ?? `${name}_t`, "Struct");
  const first = value === null ? "" : ` = ${spelling.constant(pointee, value).text}`;
  const text = `${QUALIFIERS[storage] ?? nameOf(StorageClass, storage)} ${spelling.type(pointee)} ${name}${first};`;
  return commented(text, [...notesOn(global), layout === null ? undefined : originOf(global, layout)]);
}

function originOf({ decorations }: Global, layout: ResourceLayout): string | undefined {
  const set = annotationValue(decorations, Decoration.DescriptorSet);
  const binding = annotationValue(decorations, Decoration.Binding);
  const resources = [
    ...layout.ssbos,
    ...layout.ubos,
    ...layout.separate_images,
    ...layout.separate_samplers,
    ...layout.images,
  ];
  const resource = resources.find((each) => each.set === set && each.binding === binding);
  return resource && describeSource(resource.source, layout);
}

function describeSource(source: BufferSource | DescriptorSource, { origins }: ResourceLayout): string | undefined {
  if (source.kind === "bank") return `constant bank ${source.bank}`;
  if (source.kind === "words") return `from ${describeOrigin(origins, source.words[0]!)}`;
  return "address" in source ? `at ${describeOrigin(origins, source.address[0])}` : undefined;
}

function structLines(type: StructType, spelling: Spelling, layout: ResourceLayout | null): string[] {
  const members = type.members.map((member, index) => {
    const offset = annotationValue(member.decorations, Decoration.Offset);
    const pushed = layout?.push_constants.find((word) => word.name === member.name && word.offset === offset);
    const notes = layout === null ? notesOn(member) : [pushed && describeOrigin(layout.origins, pushed.origin)];
    return commented(`  ${spelling.type(member.type)} ${spelling.member(type, index)};`, notes);
  });
  return [`struct ${spelling.type(type)} {`, ...members, "};"];
}

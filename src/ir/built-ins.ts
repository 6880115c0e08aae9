/** The built-in variables of guests' modules. Each input that passes need is declared once. */
import { BuiltIn, Decoration, ExecutionModel, StorageClass } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import type { Builder } from "./builder.js";
import type { Inst } from "./inst.js";
import { type Annotation, annotation, annotationValue, type Global, type Module } from "./module.js";
import { type PointerType, scalarOf, type Type } from "./types.js";

export function loadBuiltIn(b: Builder, module: Module, builtIn: number, type: Type): Inst {
  const declares = (global: Global): boolean =>
    annotationValue(global.decorations, Decoration.BuiltIn) === builtIn &&
    (global.type as PointerType).storage === StorageClass.Input;
  return b.load(module.globals.find(declares) ?? declare(module, builtIn, type));
}

/** The same guest code gives the same position in every pipeline, which a depth pre-pass relies on. */
export function builtInOutputDecorations(builtIn: number): Annotation[] {
  const invariant = builtIn === BuiltIn.Position ? [annotation(Decoration.Invariant)] : [];
  return [annotation(Decoration.BuiltIn, builtIn), ...invariant];
}

function declare(module: Module, builtIn: number, type: Type): Global {
  const decorations = [annotation(Decoration.BuiltIn, builtIn)];
  const isFragment = module.entryPoints[0]!.model === ExecutionModel.Fragment;
  if (isFragment && scalarOf(type).kind === "int") decorations.push(annotation(Decoration.Flat));
  return module.addVariable(StorageClass.Input, type, nameOf(BuiltIn, builtIn), decorations);
}

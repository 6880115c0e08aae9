/** The output variables that exports write, and the modes that go with them. */

import { builtInOutputDecorations } from "../../../ir/built-ins.js";
import type { Inst } from "../../../ir/inst.js";
import { annotation, annotationValue, type Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { type PointerType, scalarOf, type Type } from "../../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import type { Lifter } from "../lift/lifter.js";

export function addMode({ entryPoint }: Lifter, mode: number): void {
  if (!entryPoint.modes.some(({ kind }) => kind === mode)) entryPoint.modes.push(annotation(mode));
}

function output({ module }: Lifter, kind: number, value: number, type: Type, name: string): Global {
  const declares = (global: Global): boolean =>
    annotationValue(global.decorations, kind) === value && (global.type as PointerType).storage === StorageClass.Output;
  const decorations = kind === Decoration.BuiltIn ? builtInOutputDecorations(value) : [annotation(kind, value)];
  return module.globals.find(declares) ?? module.addVariable(StorageClass.Output, type, name, decorations);
}

export function builtInOutput(cx: Lifter, builtIn: number, type: Type): Global {
  return output(cx, Decoration.BuiltIn, builtIn, type, nameOf(BuiltIn, builtIn));
}

export function outputAt(cx: Lifter, location: number, type: Type, prefix: string): Global {
  return output(cx, Decoration.Location, location, type, `${prefix}${location}`);
}

/** Writes the bits of a value to an output, or to one element of it, in the active lanes. */
export function exportTo(cx: Lifter, variable: Global, index: number | undefined, value: Inst): void {
  const { b } = cx;
  const pointer = index === undefined ? cx.fn.global(variable) : b.accessChain(variable, b.u32(index));
  b.op(op.storeIf, cx.active, pointer, b.bitcast((pointer.type as PointerType).pointee, value));
}

/** The same for the four components of a vector, of which those that are absent stay as they are. */
export function exportVector(cx: Lifter, variable: Global, parts: readonly (Inst | undefined)[]): void {
  const { b } = cx;
  const type = (variable.type as PointerType).pointee;
  const given = parts.filter((part) => part !== undefined);
  if (given.length === 4) {
    exportTo(
      cx,
      variable,
      undefined,
      b.construct(
        type,
        given.map((part) => b.bitcast(scalarOf(type), part)),
      ),
    );
  } else {
    for (const [index, part] of parts.entries()) if (part) exportTo(cx, variable, index, part);
  }
}

/** Prints a module that the passes have left as WGSL can have it. */

import type { Module } from "../../ir/module.js";
import { identifierFrom } from "../text/names.js";
import { type Line, plainLines } from "../text/printer.js";
import { Declarations } from "./declarations.js";
import { printEntryPoint } from "./functions.js";
import type { Resource, WgslModule, WgslVarying } from "./module.js";

/** A variable that the host binds. */
export interface WgslBinding extends Resource {
  name: string;
  /** As the WGSL spells it: `texture_2d<f32>`. */
  type: string;
}

export interface WgslText {
  lines: Line[];
  /** The name in WGSL of each of the module's entry points. */
  entryPoints: string[];
  bindings: WgslBinding[];
  varyings: WgslVarying[];
}

/** No word of WGSL has "main" in it, so such a name can stay as it is. */
function entryPointNames({ entryPoints }: Module): string[] {
  const names: string[] = [];
  for (const entry of entryPoints) {
    const stem = identifierFrom(entry.name) || "main";
    let name = /main/i.test(stem) && !/\d$/.test(stem) ? stem : `${stem}_main`;
    while (names.includes(name)) name += "_main";
    names.push(name);
  }
  return names;
}

export function printWgsl(target: WgslModule): WgslText {
  const declarations = new Declarations(target);
  const entryPoints = entryPointNames(target.module);
  for (const override of target.overrides) declarations.global(override);
  const functions = target.module.entryPoints.map((entry, i) =>
    printEntryPoint(entry, entryPoints[i]!, target, declarations),
  );
  const bindings = declarations.bound.toSorted((a, b) => a.group - b.group || a.binding - b.binding);
  const paragraph = (texts: Iterable<string>): string[] => ([...texts].length > 0 ? [...texts, ""] : []);
  const head = [...paragraph(target.directives), ...declarations.structs, ...paragraph(declarations.variables)];
  const lines = plainLines(head).concat(
    functions.flatMap((each, index) => (index === 0 ? each : plainLines([""]).concat(each))),
  );
  const inputs = [...target.interfaces.values()].flatMap((stage) => stage.inputs);
  const varyings = inputs.flatMap(({ varying }) => varying ?? []);
  return { lines, entryPoints, bindings, varyings };
}

/** The WGSL back end: passes that remove each difference from SPIR-V, and then a plain printer. */

import type { Assumption } from "../../guests/state.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { rewrite } from "../../ir/rewrite.js";
import { removeDeadCode } from "../../opt/simplify/dead-code.js";
import { simplify } from "../../opt/simplify/index.js";
import { WGSL_DIALECT } from "../../structure/graph.js";
import type { Structurizer } from "../../structure/index.js";
import { structureFunction } from "../../structure/ir/index.js";
import { bug } from "../../support/errors.js";
import { expandArithmetic } from "../legalize/arithmetic.js";
import { identifierFrom } from "../text/names.js";
import { type Line, plainLines } from "../text/printer.js";
import { Declarations } from "./declarations.js";
import { printEntryPoint } from "./functions.js";
import { lacks, type Resource, type TargetOptions, WgslModule, type WgslVarying } from "./module.js";
import { callBarriers, makeBarriersUniform } from "./passes/barriers.js";
import { declareBuffers } from "./passes/buffers.js";
import { shieldConstants } from "./passes/const-expressions.js";
import { checkFences } from "./passes/fences.js";
import { splitInterfaces } from "./passes/interface.js";
import { prepare } from "./passes/prepare.js";
import {
  legalizeComposite,
  legalizeConstants,
  legalizeResourceArrays,
  legalizeVariables,
  legalizeWidths,
} from "./passes/shared.js";
import { matchSignedness } from "./passes/signedness.js";
import { callSubgroupFunction, expandSubgroups } from "./passes/subgroups.js";
import { declareTextures } from "./passes/textures.js";
import { barriersAreUniform } from "./passes/uniformity.js";

type Pass = (target: WgslModule) => void;

function eachFunction(...steps: ((fn: Func) => void)[]): Pass {
  return ({ module }) => {
    for (const fn of module.functions) for (const step of steps) step(fn);
  };
}

function rewriting(replace: (inst: Inst, b: Builder) => Inst | undefined): (fn: Func) => void {
  return (fn) => rewrite(fn, replace);
}

const PASSES: Readonly<Record<string, Pass>> = {
  prepare,
  constants: legalizeConstants,
  subgroups: expandSubgroups,
  interface: splitInterfaces,
  variables: legalizeVariables,
  "resource-arrays": legalizeResourceArrays,
  textures: declareTextures,
  fences: checkFences,
  buffers: declareBuffers,
  barriers: callBarriers,
  composites: eachFunction(rewriting(legalizeComposite), simplify),
  widths: legalizeWidths,
  arithmetic: eachFunction(rewriting(callSubgroupFunction), rewriting(expandArithmetic), simplify),
  signedness: eachFunction(matchSignedness, removeDeadCode),
};

export interface EmitOptions extends TargetOptions {
  structurizer?: Structurizer;
  /** Runs a pass, so that the caller can time it and look at what it left. */
  runPass?: (name: string, run: () => void) => void;
}

/** A variable that the host binds. */
export interface WgslBinding extends Resource {
  name: string;
  /** As the WGSL spells it: `texture_2d<f32>`. */
  type: string;
}

export interface WgslOutput {
  lines: Line[];
  /** The name in WGSL of each of the module's entry points. */
  entryPoints: string[];
  bindings: WgslBinding[];
  varyings: WgslVarying[];
  features: string[];
  assumptions: Assumption[];
  blocks: number;
  guards: number;
}

/** Takes a module without guest operations, not yet structured, and uses it up. */
export function emitWgsl(module: Module, options: EmitOptions): WgslOutput {
  const { structurizer, runPass = (_, run) => run() } = options;
  const target = new WgslModule(module, options);
  for (const [name, pass] of Object.entries(PASSES)) runPass(`wgsl-${name}`, () => pass(target));
  const blocks = module.functions.reduce((sum, fn) => sum + fn.blocks.length, 0);
  let guards = 0;
  runPass("structure", () => {
    for (const fn of module.functions) guards += structure(fn, target, structurizer);
  });
  // Last, since structuring may fold a phi into a constant.
  runPass("wgsl-const-expressions", () => eachFunction(shieldConstants)(target));
  return { ...print(target), blocks, guards };
}

function structure(fn: Func, target: WgslModule, structurizer: Structurizer | undefined): number {
  const guards = structureFunction(fn, { structurizer, dialect: WGSL_DIALECT });
  if (barriersAreUniform(fn, target)) return guards;
  makeBarriersUniform(fn, target);
  const more = structureFunction(fn, { dialect: WGSL_DIALECT });
  if (!barriersAreUniform(fn, target)) throw bug("a barrier is still not in uniform control flow");
  return guards + more;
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

function print(target: WgslModule): Omit<WgslOutput, "blocks" | "guards"> {
  const declarations = new Declarations(target);
  const entryPoints = entryPointNames(target.module);
  for (const override of target.overrides) declarations.global(override);
  const functions = target.module.entryPoints.map((entry, i) =>
    printEntryPoint(entry, entryPoints[i]!, target, declarations),
  );
  const bindings = declarations.bound.toSorted((a, b) => a.group - b.group || a.binding - b.binding);
  if (new Set(bindings.map(({ group, binding }) => `${group} ${binding}`)).size < bindings.length) {
    throw lacks("bindings that several images or samplers share");
  }
  const paragraph = (texts: Iterable<string>): string[] => ([...texts].length > 0 ? [...texts, ""] : []);
  const head = [...paragraph(target.directives), ...declarations.structs, ...paragraph(declarations.variables)];
  const lines = plainLines(head).concat(
    functions.flatMap((each, index) => (index === 0 ? each : plainLines([""]).concat(each))),
  );
  const inputs = [...target.interfaces.values()].flatMap((stage) => stage.inputs);
  const varyings = inputs.flatMap(({ varying }) => varying ?? []);
  return { lines, entryPoints, bindings, varyings, features: [...target.features], assumptions: target.assumptions };
}

/** WGSL as a target: passes that remove each difference from SPIR-V, and then a plain printer. */

import type { Compilation, Pass } from "../../driver/compilation.js";
import { reflect } from "../../driver/reflect.js";
import { checkGuestLimits } from "../../host/contract.js";
import { WEBGPU_HOST } from "../../host/options.js";
import type { Reflection } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { usedVariables } from "../../ir/interface.js";
import { rewrite } from "../../ir/rewrite.js";
import { removeDeadCode } from "../../opt/simplify/dead-code.js";
import { simplify } from "../../opt/simplify/index.js";
import { declaredSharedBytes } from "../../simt/barriers/shared-size.js";
import { WGSL_DIALECT } from "../../structure/graph.js";
import type { Structurizer } from "../../structure/index.js";
import { structureFunction } from "../../structure/ir/index.js";
import { bug } from "../../support/errors.js";
import { expandArithmetic } from "../legalize/arithmetic.js";
import type { FileTarget } from "../target.js";
import type { WgslText } from "./emit.js";
import { printWgsl } from "./emit.js";
import { type TargetOptions, WgslModule } from "./module.js";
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

type Step = (target: WgslModule) => void;

function eachFunction(...steps: ((fn: Func) => void)[]): Step {
  return ({ module }) => {
    for (const fn of module.functions) for (const step of steps) step(fn);
  };
}

function rewriting(replace: (inst: Inst, b: Builder) => Inst | undefined): (fn: Func) => void {
  return (fn) => rewrite(fn, replace);
}

const LEGALIZE: Readonly<Record<string, Step>> = {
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

interface Stage {
  c: Compilation;
  module: WgslModule;
  /** Of the stage as it came, since the passes split and merge its variables. */
  reflection: Reflection;
}

export interface WgslOutput extends Omit<WgslText, "entryPoints"> {
  wgsl: string;
  reflection: Reflection;
}

function pass(name: string, step: Step): Pass<Stage> {
  return { name: `wgsl-${name}`, run: ({ module }) => step(module) };
}

export const WGSL_TARGET: FileTarget<WgslOutput, Stage> = {
  name: "wgsl",
  extension: ".wgsl",
  defaultHost: WEBGPU_HOST,
  start,
  legalize: Object.entries(LEGALIZE).map(([name, step]) => pass(name, step)),
  structure: ({ module }, structurizer) =>
    module.module.functions.reduce((guards, fn) => guards + structure(fn, module, structurizer), 0),
  // Structuring may fold a phi into a constant.
  afterStructure: [pass("const-expressions", eachFunction(shieldConstants))],
  emit,
  files: ({ wgsl, reflection, bindings, varyings }) => ({
    code: new TextEncoder().encode(wgsl),
    reflection: Object.assign({}, reflection, { wgsl: { bindings, varyings } }),
  }),
};

function start(c: Compilation): Stage {
  const { workgroupSize } = c.state;
  const limits = { maxComputeSharedMemorySize: c.isMachineCode ? declaredSharedBytes(c.module) : 0 };
  c.assumptions.push(...checkGuestLimits({ limits }, c.host.profile, c.options.host?.profile));
  const reflection = reflect(c, usedVariables(c.module), { features: [], extensions: [] });
  const module = new WgslModule(c.module, {
    profile: c.host.profile,
    // The passes for machine code have done it already.
    clipSpace: c.isMachineCode ? undefined : c.host,
    isOneWave: workgroupSize !== undefined && workgroupSize.reduce((all, size) => all * size) <= c.module.waveSize,
    pinnedSubgroupSize:
      c.host.profile.features.subgroupSizeControl && reflection.needs.fullSubgroups
        ? reflection.needs.subgroupSize
        : undefined,
    varyings: (c.options as Pick<TargetOptions, "varyings">).varyings,
  });
  return { c, module, reflection };
}

function structure(fn: Func, target: WgslModule, structurizer: Structurizer | undefined): number {
  const guards = structureFunction(fn, { structurizer, dialect: WGSL_DIALECT });
  if (barriersAreUniform(fn, target)) return guards;
  makeBarriersUniform(fn, target);
  const more = structureFunction(fn, { dialect: WGSL_DIALECT });
  if (!barriersAreUniform(fn, target)) throw bug("a barrier is still not in uniform control flow");
  return guards + more;
}

function emit({ c, module, reflection }: Stage): WgslOutput {
  const { lines, entryPoints, bindings, varyings } = printWgsl(module);
  for (const [index, entry] of reflection.entryPoints.entries()) entry.name = entryPoints[index]!;
  reflection.needs.features = [...module.features];
  c.assumptions.push(...module.assumptions);
  reflection.assumptions.push(...module.assumptions);
  return { wgsl: lines.map(({ text }) => `${text}\n`).join(""), lines, bindings, varyings, reflection };
}

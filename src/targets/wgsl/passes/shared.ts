/** The passes of `targets/legalize`, with WGSL's choices. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import { F32, isScalar, memberType, shapedLike } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { expandComposite } from "../../legalize/composites.js";
import { type ConstantOptions, expandConstants, settableConstants } from "../../legalize/constants.js";
import { splitResourceArrays } from "../../legalize/resource-arrays.js";
import { integersLike } from "../../legalize/values.js";
import { localizeVariables } from "../../legalize/variables.js";
import { lowerWidths } from "../../legalize/widths/index.js";
import { callBuiltin, lacks, type WgslModule, wgslOps } from "../module.js";
import { isPlainConstant } from "./const-expressions.js";

const OWN_STORAGE: readonly number[] = [StorageClass.Private, StorageClass.Input, StorageClass.Output];

/** An array's later elements lie between the shader's own bindings and the samplers that are split from images. */
const ELEMENTS = { first: 100, count: 400, perArray: 16 };

function isTable(constant: Global | null): boolean {
  return constant?.kind === "constant" && isPlainConstant(constant.type, constant.value!);
}

function constantOptions({ overrides }: WgslModule): ConstantOptions {
  return {
    keeps: (constant) => overrides.has(constant) || (!isScalar(constant.type) && isTable(constant)),
    refuse: lacks,
  };
}

export function legalizeConstants(wgsl: WgslModule): void {
  for (const constant of settableConstants(wgsl.module)) {
    if (isPlainConstant(constant.type, constant.value!)) wgsl.overrides.add(constant);
  }
  for (const fn of wgsl.module.functions) expandConstants(fn, constantOptions(wgsl));
}

/** WGSL takes what is read from a private variable for non-uniform. One that is never written prints as a constant. */
export function legalizeVariables(wgsl: WgslModule): void {
  for (const [{ func }, { inputs, outputs }] of wgsl.interfaces) {
    const ports = new Set(inputs.concat(outputs).map(({ variable }) => variable));
    const isOwn = (variable: Global, isWritten: boolean): boolean =>
      OWN_STORAGE.includes(storageOf(variable)) &&
      !ports.has(variable) &&
      (isWritten || storageOf(variable) !== StorageClass.Private || !isTable(variable.initializer));
    localizeVariables(func, { ...constantOptions(wgsl), isOwn });
  }
}

export function legalizeResourceArrays(wgsl: WgslModule): void {
  wgsl.elements = splitResourceArrays(wgsl.module, ({ group, binding }, element) => {
    const wanted = ELEMENTS.first + ((binding * ELEMENTS.perArray + element) % ELEMENTS.count);
    return element === 0 ? binding : wgsl.newSlot({ group, binding: wanted }).binding;
  });
}

export function legalizeWidths({ module, options }: WgslModule): void {
  lowerWidths(module, { hasHalves: options.profile.features.shaderFloat16, refuse: lacks });
}

export function legalizeComposite(inst: Inst, b: Builder): Inst | undefined {
  if (inst.op !== op.frexp) return expandComposite(inst, b);
  const [x] = inst.args as [Inst];
  const wide = b.convert(op.fconvert, shapedLike(x.type, F32), x);
  const fraction = callBuiltin(b, wgslOps.wgslPure, "frexp.fract", wide.type, [wide]);
  const exponent = callBuiltin(b, wgslOps.wgslPure, "frexp.exp", integersLike(wide.type, true), [wide]);
  const exponentType = memberType(inst.type, 1)!;
  return b.construct(inst.type, [
    b.convert(op.fconvert, x.type, fraction),
    b.convert(op.sconvert, exponentType, exponent),
  ]);
}

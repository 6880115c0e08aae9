/** Which functions call which, and dropping those that nothing needs. */

import { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { annotationValue, type Module, type Operand } from "../ir/module.js";
import { isOpaque, type OpaqueInstruction } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { Decoration } from "../spirv-binary/enums.js";
import { badInput } from "../support/errors.js";

/** The functions that `roots` reach by calls, each after all that it calls. Recursion is an error. */
export function calleesFirst(roots: readonly Func[]): Func[] {
  const finished = new Set<Func>();
  const open = new Set<Func>();
  const stack: { fn: Func; calls: Inst[] }[] = [];
  const enter = (fn: Func): void => {
    open.add(fn);
    stack.push({ fn, calls: fn.withOp(op.call) });
  };
  for (const root of roots) {
    if (!finished.has(root)) enter(root);
    while (stack.length > 0) {
      const call = stack.at(-1)!.calls.pop();
      if (call === undefined) {
        const { fn } = stack.pop()!;
        open.delete(fn);
        finished.add(fn);
      } else if (open.has(op.call.of(call))) {
        throw badInput(`the function ${op.call.of(call).name ?? "called here"} is recursive`, {
          offset: call.offset,
          advice: "Shaders cannot recurse: rewrite it as a loop.",
        });
      } else if (!finished.has(op.call.of(call))) {
        enter(op.call.of(call));
      }
    }
  }
  return [...finished];
}

/** Keeps the entry points, the functions with linkage, and whatever those or a declaration refer to. */
export function removeUnusedFunctions(module: Module): void {
  const used = new Set(module.entryPoints.map((entry) => entry.func));
  const keepMentioned = (operands: readonly (Operand | null)[]): void => {
    for (const operand of operands) if (operand instanceof Func) used.add(operand);
  };
  for (const global of module.globals.concat(module.source?.trailer ?? [])) keepMentioned(global.operands);
  for (const fn of module.functions) {
    if (annotationValue(fn.decorations, Decoration.LinkageAttributes) !== undefined) used.add(fn);
  }
  for (const fn of used) {
    fn.forEachInst((inst) => {
      if (inst.op === op.call) used.add(op.call.of(inst));
      else if (isOpaque(inst)) keepMentioned((inst.data as OpaqueInstruction).operands);
    });
  }
  module.functions = module.functions.filter((fn) => used.has(fn));
}

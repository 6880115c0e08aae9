/** Visits accesses to memory with their variables, which `inlineEntryPoints` and `refuseComputedPointers` make possible. */
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { type Path, pathOf } from "../../ir/pointers.js";
import { rewrite } from "../../ir/rewrite.js";
import { classOf } from "../../spirv-binary/grammar.js";
import type { Refuse } from "./refusal.js";

/** Whether it reads or writes through a pointer, which is always its first operand. */
function isAccess(inst: Inst): boolean {
  return inst.args[0]?.type.kind === "pointer" && inst.op !== op.accessChain;
}

export function isAtomic(inst: Inst): boolean {
  return classOf(inst.op.spirv) === "Atomic";
}

export function forEachAccess(fn: Func, visit: (access: Inst, path: Path) => void): void {
  fn.forEachInst((inst) => isAccess(inst) && visit(inst, pathOf(inst.args[0]!)));
}

export function rewriteAccesses(
  fn: Func,
  replace: (access: Inst, path: Path, b: Builder) => Inst | null | undefined,
): void {
  rewrite(fn, (inst, b) => (isAccess(inst) ? replace(inst, pathOf(inst.args[0]!), b) : undefined));
}

export function refuseComputedPointers(fn: Func, refuse: Refuse): void {
  forEachAccess(fn, (_, { root }) => {
    if (root.op !== op.global && root.op !== op.local)
      throw refuse("pointers that are computed as the shader runs", root);
  });
}

/**
 * WGSL cannot ask whether an invocation is a helper. But all that a helper does is dropped, so the answer is "no" where
 * no value crosses lanes, and there is no atomic that a helper could wait on for ever.
 *
 *   load HelperInvocation      →      false
 */
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { annotationValue } from "../../../ir/module.js";
import { Effect } from "../../../ir/op.js";
import { opaqueOpcode } from "../../../ir/ops/core.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { BuiltIn, Decoration, SpvOp } from "../../../spirv-binary/enums.js";
import { isAtomic } from "../../legalize/pointers.js";
import { lacks } from "../module.js";

function asksForHelper(inst: Inst): boolean {
  if (opaqueOpcode(inst) === SpvOp.IsHelperInvocationEXT) return true;
  if (inst.op !== op.load || inst.args[0]!.op !== op.global) return false;
  return annotationValue(op.global.of(inst.args[0]!).decorations, Decoration.BuiltIn) === BuiltIn.HelperInvocation;
}

function showsHelpers(inst: Inst): boolean {
  if (inst.op === op.demote || asksForHelper(inst)) return false;
  return (inst.op.effects & Effect.Convergent) !== 0 || isAtomic(inst);
}

export function ignoreHelpers(fn: Func): void {
  const has = (test: (inst: Inst) => boolean): boolean => fn.blocks.some(({ insts }) => insts.some(test));
  if (!has(asksForHelper)) return;
  if (has(showsHelpers)) throw lacks("way to tell a helper invocation");
  rewrite(fn, (inst, b) => (asksForHelper(inst) ? b.bool(false) : undefined));
}

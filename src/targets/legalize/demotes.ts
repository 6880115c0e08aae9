/**
 * For a host that cannot make an invocation a helper: it goes on without writing, and is killed at its end.
 *
 *   demoteIf(c);  store(p, x);  return   →   dropped |= c;  store(p && !dropped, x);  terminateIf(dropped);  return
 */
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { DEVICE_ACCESSES } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue } from "../../ir/module.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { pathOf } from "../../ir/pointers.js";
import { rewrite } from "../../ir/rewrite.js";
import { BOOL } from "../../ir/types.js";
import { constructLiveSsa } from "../../opt/ssa.js";
import { BuiltIn, Decoration } from "../../spirv-binary/enums.js";
import { atStart } from "./values.js";

function asksIfHelper({ op: row, args }: Inst): boolean {
  const variable = row === op.load ? pathOf(args[0]!).global : undefined;
  return annotationValue(variable?.decorations ?? [], Decoration.BuiltIn) === BuiltIn.HelperInvocation;
}

export function deferDemotes(fn: Func): void {
  const dropped = fn.addVariable(BOOL, "dropped");
  rewrite(fn, (inst, b) => {
    if (inst.op === op.demoteIf) {
      b.setVar(dropped, b.or(b.getVar(dropped), inst.args[0]!));
      return null;
    }
    if (asksIfHelper(inst)) return b.or(b.load(inst.args[0]!), b.getVar(dropped));
    const isWrite = DEVICE_ACCESSES.has(inst.op) && (inst.op.effects & Effect.Writes) !== 0;
    if (isWrite) inst.args[0] = b.and(inst.args[0]!, b.not(b.getVar(dropped)));
    return undefined;
  });
  atStart(fn, (b) => b.setVar(dropped, b.bool(false)));
  const b = new Builder(fn);
  for (b.block of fn.blocks.filter(({ terminator }) => terminator!.op === op.return))
    b.op(op.terminateIf, b.getVar(dropped));
  constructLiveSsa(fn);
}

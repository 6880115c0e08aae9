/** Replaces the guest's barriers, and the votes that keep them uniform, by the host's. */
import type { Func } from "../../ir/func.js";
import type { Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { Scope } from "../../spirv/enums.js";
import { constructSsa } from "../ssa.js";
import { hostBarrier, Votes } from "./votes.js";
import { contains, isBarrier } from "./workgroup.js";

/** The scope that each kind of barrier has to wait for. Invocation means that it need not wait. */
export interface BarrierScopes {
  wave: number;
  workgroup: number;
}

export function lowerBarriers(module: Module, fn: Func, scopes: BarrierScopes): void {
  const votes = contains(fn, (inst) => inst.op === op.anyInWorkgroup) ? new Votes(module, fn) : null;
  if (votes === null && !contains(fn, isBarrier)) return;
  rewrite(fn, (inst, b) => {
    if (inst.op === op.anyInWorkgroup) return votes!.take(b, inst.args[0]!, () => hostBarrier(b, Scope.Workgroup));
    if (!isBarrier(inst)) return undefined;
    hostBarrier(b, inst.op === op.lockStep ? scopes.wave : scopes.workgroup);
    return null;
  });
  if (votes !== null) constructSsa(fn);
}

/** Replaces the guest's barriers, and the votes that keep them uniform, by the host's. */
import type { Func } from "../../ir/func.js";
import type { Module } from "../../ir/module.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { constructSsa } from "../../opt/ssa.js";
import { Scope } from "../../spirv-binary/enums.js";
import { BARRIERS, contains } from "../workgroup.js";
import { hostBarrier, SHARED_MEMORY, Votes } from "./votes.js";

const WAITS = new OpSet([...BARRIERS.members, op.anyInWorkgroup]);

interface HostBarriers {
  /** The scope that each kind of barrier has to wait for. Invocation means that it need not wait. */
  wave: number;
  workgroup: number;
  /** A subgroup has no need to wait for itself. */
  isLockStep?: boolean;
}

export function lowerBarriers(module: Module, fn: Func, host: HostBarriers): void {
  const votes = contains(fn, op.anyInWorkgroup) ? new Votes(module, fn) : null;
  rewriteOps(fn, WAITS, (inst, b) => {
    const semantics = SHARED_MEMORY | Number(inst.data);
    if (inst.op === op.anyInWorkgroup)
      return votes!.take(b, inst.args[0]!, () => hostBarrier(b, Scope.Workgroup, semantics));
    const scope = inst.op === op.lockStep ? host.wave : host.workgroup;
    if (scope === Scope.Subgroup && host.isLockStep) b.op(op.memoryBarrier, b.u32(scope), b.u32(semantics));
    else hostBarrier(b, scope, semantics);
    return null;
  });
  if (votes !== null) constructSsa(fn);
}

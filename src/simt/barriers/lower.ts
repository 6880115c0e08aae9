/** Replaces the guest's barriers, and the votes that keep them uniform, by the host's. */
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { constructSsa } from "../../opt/ssa.js";
import { MemorySemantics, Scope } from "../../spirv-binary/enums.js";
import { findAccesses, ofWrittenObjects } from "../races/accesses.js";
import { Addresses } from "../races/addresses.js";
import { BARRIERS, contains, isBarrier, type Workgroup } from "../workgroup.js";
import { FENCES } from "./fences.js";
import { hostBarrier, SHARED_MEMORY, Votes } from "./votes.js";

const WAITS = new OpSet([...BARRIERS.members, op.anyInWorkgroup]);

interface HostBarriers {
  /** The scope that each kind of barrier has to wait for. Invocation means that it need not wait. */
  wave: number;
  workgroup: number;
  semantics: number;
  /** A subgroup has no need to wait for itself. */
  isLockStep?: boolean;
}

/** Ordering buffers and images costs more than shared memory, and is needed only if they are used before a barrier. */
export function barrierSemantics(fn: Func, workgroup: Workgroup): number {
  const before = new Set<Block>();
  const waiting = fn.withOp(BARRIERS).map(({ block }) => block!);
  if (waiting.length === 0) return SHARED_MEMORY;
  for (const block of waiting) for (const from of block.predecessors) before.add(from);
  for (const block of before) for (const from of block.predecessors) before.add(from);
  const precedesBarrier = (inst: Inst): boolean =>
    before.has(inst.block!) || inst.block!.insts.slice(inst.block!.insts.indexOf(inst)).some(isBarrier);
  const accesses = ofWrittenObjects(findAccesses(fn, new Addresses(workgroup)), contains(fn, FENCES));
  const ordersDevice = accesses.some(({ inst, mayBeDevice }) => mayBeDevice && precedesBarrier(inst));
  return ordersDevice ? SHARED_MEMORY | MemorySemantics.UniformMemory | MemorySemantics.ImageMemory : SHARED_MEMORY;
}

export function lowerBarriers(module: Module, fn: Func, host: HostBarriers): void {
  const votes = contains(fn, op.anyInWorkgroup) ? new Votes(module, fn) : null;
  rewriteOps(fn, WAITS, (inst, b) => {
    if (inst.op === op.anyInWorkgroup)
      return votes!.take(b, inst.args[0]!, () => hostBarrier(b, Scope.Workgroup, host.semantics));
    const scope = inst.op === op.lockStep ? host.wave : host.workgroup;
    if (scope === Scope.Subgroup && host.isLockStep) b.op(op.memoryBarrier, b.u32(scope), b.u32(host.semantics));
    else hostBarrier(b, scope, host.semantics);
    return null;
  });
  if (votes !== null) constructSsa(fn);
}

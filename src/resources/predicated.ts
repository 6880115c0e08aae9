/**
 * Puts the remaining predicated operations under branches.
 *
 *   storeIf(p, out, x)   →   if (p) store(out, x)
 */
import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { MemorySemantics } from "../spirv-binary/enums.js";
import { DEVICE_MEMORY } from "./memory/order.js";

const PREDICATED = new OpSet([op.storeIf, op.demoteIf, op.terminateIf, op.memoryFence]);

export function lowerPredicated(fn: Func, hasSharedMemory: boolean): void {
  const fenced =
    MemorySemantics.AcquireRelease | DEVICE_MEMORY | (hasSharedMemory ? MemorySemantics.WorkgroupMemory : 0);
  rewriteOps(fn, PREDICATED, (inst, b) => {
    const [predicate, pointer, value] = inst.args as [Inst, Inst, Inst];
    if (inst.op === op.storeIf) b.ifThen(predicate, () => b.store(pointer, value));
    else if (inst.op === op.demoteIf) b.ifThen(predicate, () => b.op(op.demote));
    else if (inst.op === op.terminateIf) terminateIf(b, predicate);
    else b.ifThen(predicate, () => b.op(op.memoryBarrier, b.u32(op.memoryFence.of(inst)), b.u32(fenced)));
    return null;
  });
}

function terminateIf(b: Builder, condition: Inst): void {
  const [end, rest] = [b.fn.addBlock(), b.fn.addBlock()];
  b.branch(condition, end, rest);
  b.block = end;
  b.terminate(op.terminateInvocation);
  b.block = rest;
}

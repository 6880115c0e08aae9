/**
 * Says with SPIR-V's memory operands what the guest's accesses ask of the caches. They have no scope operand yet, and
 * each target spells them as its host can.
 */
import type { Func } from "../../ir/func.js";
import { DEVICE_ACCESSES } from "../../ir/guest.js";
import { Coherence, type MemoryOrder } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { MemoryAccess, MemorySemantics, Scope } from "../../spirv-binary/enums.js";
import type { Memory, Place } from "./memory.js";

export const DEVICE_MEMORY = MemorySemantics.UniformMemory | MemorySemantics.ImageMemory;

/** Puts a fence after each access that is awaited. Says whether any access is coherent. */
export function acquireAfterAwaited(fn: Func): boolean {
  const orders = fn.withOp(DEVICE_ACCESSES).map(({ data }) => data as MemoryOrder);
  if (orders.some(({ awaited }) => awaited)) {
    rewriteOps(fn, DEVICE_ACCESSES, (inst, b) => {
      if (!(inst.data as MemoryOrder).awaited) return undefined;
      const access = b.emit(inst.op, inst.type, inst.args, inst.data);
      b.op(op.memoryBarrier, b.u32(Scope.Device), b.u32(MemorySemantics.Acquire | DEVICE_MEMORY));
      return access;
    });
  }
  return orders.some(({ coherent }) => coherent);
}

/** The same place, for loads or for stores that ask for an order. */
export function ordered(place: Place, { coherent, streaming }: MemoryOrder, kind: "load" | "store"): Place {
  const { memory } = place;
  if (!(coherent || streaming) || memory.scope !== Scope.Device) return place;
  const shared = kind === "load" ? MemoryAccess.MakePointerVisible : MemoryAccess.MakePointerAvailable;
  const byLevel = [MemoryAccess.NonPrivatePointer, shared, MemoryAccess.Volatile].slice(0, coherent ?? 0);
  const flags = byLevel.reduce((all, flag) => all | flag, streaming ? MemoryAccess.Nontemporal : 0);
  const view: Memory = Object.create(memory);
  view.hasAtomicWords = coherent === Coherence.volatile;
  view.operands = (type) => {
    const [own = 0, ...rest] = memory.operands?.(type) ?? [];
    return [own | flags, ...rest];
  };
  return { ...place, memory: view };
}

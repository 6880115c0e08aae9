/**
 * Marks the accesses to buffers and images through which a workgroup's threads talk across a barrier or a fence. The
 * host orders only those that are marked: its threads need not share a cache, as the guest's do.
 *
 *   store a;  barrier;  load a   →   both coherent within the workgroup
 */
import type { Func } from "../../ir/func.js";
import { DEVICE_ACCESSES, makeCoherent } from "../../ir/guest.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { Coherence, type MemoryAccess } from "../../ir/ops/guest-memory.js";
import { findAccesses } from "../races/accesses.js";
import { Addresses } from "../races/addresses.js";
import type { Workgroup } from "../workgroup.js";
import { ORDERINGS } from "./fences.js";

/** Code that has fences may be writing and reading one thing by two names. */
export function markWorkgroupCoherence(fn: Func, workgroup: Workgroup, hasFences: boolean): void {
  const orderings = fn.withOp(ORDERINGS);
  if (orderings.length === 0) return;
  const before = accessesBeyond(orderings, "predecessors");
  if (![...before].some((inst) => inst.op.effects & Effect.Writes)) return;
  const after = accessesBeyond(orderings, "successors");
  const accesses = findAccesses(fn, new Addresses(workgroup));
  const stores = accesses.filter(({ inst, writes }) => writes && before.has(inst));
  const loads = accesses.filter(
    ({ inst, reads }) => reads && after.has(inst) && !(inst.data as MemoryAccess).invariant,
  );
  for (const [some, others] of [
    [stores, loads],
    [loads, stores],
  ] as const) {
    const objects = new Set(others.map(({ object }) => object));
    for (const { inst, object, reads, writes } of some) {
      const isPaired = hasFences ? objects.size > 0 : objects.has(object);
      if (isPaired && !(reads && writes)) makeCoherent(inst, Coherence.workgroup);
    }
  }
}

/** Those that can run before, or after, one of some instructions. */
function accessesBeyond(starts: readonly Inst[], way: "predecessors" | "successors"): Set<Inst> {
  const blocks = new Set<Block>(starts.flatMap(({ block }) => block![way]));
  for (const block of blocks) for (const next of block[way]) blocks.add(next);
  const beside = [...new Set(starts.map(({ block }) => block!))].flatMap(({ insts }) => {
    const inOrder = way === "successors" ? insts : insts.toReversed();
    return inOrder.slice(inOrder.findIndex((inst) => ORDERINGS.has(inst.op)));
  });
  const all = beside.concat([...blocks].flatMap(({ insts }) => insts));
  return new Set(all.filter((inst) => DEVICE_ACCESSES.has(inst.op)));
}

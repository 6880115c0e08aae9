/**
 * Finds the accesses to buffers and images through which a workgroup's threads talk across a barrier or a fence. The
 * host orders only those that are marked: its threads need not share a cache, as the guest's do. And a barrier that
 * orders such memory waits for the stores before it, so the others order shared memory alone.
 *
 *   store a;  barrier;  load a   →   both coherent within the workgroup
 */
import type { Func } from "../../ir/func.js";
import { DEVICE_ACCESSES, makeCoherent } from "../../ir/guest.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { Coherence } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { DEVICE_MEMORY } from "../../resources/memory/order.js";
import type { Access } from "../races/accesses.js";
import { ACROSS_WAVES } from "../races/meetings.js";
import { SHARED } from "../races/objects.js";
import type { Traffic } from "../races/traffic.js";
import { BARRIERS, contains } from "../workgroup.js";
import { FENCES, ORDERINGS } from "./fences.js";
import { hasDivergentBarrier } from "./uniform.js";

/** With `gathers`, some mark of lock step orders accesses in other arms than its own. */
export function markWorkgroupCoherence(fn: Func, traffic: Traffic, gathers: boolean): void {
  const onDevice = [...traffic.contested.values()].filter(({ object }) => object !== SHARED);
  if (onDevice.length === 0) return;
  const orderEach = (barriers: readonly Inst[], accesses: readonly Access[]): void => {
    if (accesses.length === 0) return;
    for (const barrier of barriers) if (BARRIERS.has(barrier.op)) barrier.data = DEVICE_MEMORY;
    for (const { inst } of accesses) {
      const isAtomic = (inst.op.effects & (Effect.Reads | Effect.Writes)) === (Effect.Reads | Effect.Writes);
      if (DEVICE_ACCESSES.has(inst.op) && !isAtomic) makeCoherent(inst, Coherence.workgroup);
    }
  };

  // A fence may pass data to or from another workgroup, whatever the addresses in this one are.
  if (contains(fn, FENCES)) {
    const orderings = fn.withOp(ORDERINGS);
    const stores = beyond(orderings, "predecessors", onDevice).filter(({ writes }) => writes);
    const loads = beyond(orderings, "successors", onDevice).filter(({ inst }) => inst.op.effects & Effect.Reads);
    if (stores.length > 0 && loads.length > 0) orderEach(orderings, [...stores, ...loads]);
  }
  for (const kind of BARRIERS.members) {
    const barriers = fn.withOp(kind);
    const isAnywhere = gathers && kind === op.lockStep;
    const before = isAnywhere ? onDevice : beyond(barriers, "predecessors", onDevice);
    if (before.length === 0) continue;
    const after = isAnywhere ? onDevice : beyond(barriers, "successors", onDevice);
    if (after.length === 0) continue;
    const { meetings } = traffic;
    const earlier = before.reduce((all, { inst }) => all | meetings.bitOf(inst), 0n);
    const met = after.map(({ inst }) => meetings.among(earlier, ACROSS_WAVES, inst, true));
    const all = met.reduce((some, others) => some | others);
    const [senders, receivers] = [
      before.filter(({ inst }) => all & meetings.bitOf(inst)),
      after.filter((_, at) => met[at]),
    ];
    // Barriers that only some threads reach may pair with one another.
    const mayPair = isAnywhere || (kind !== op.lockStep && hasDivergentBarrier(fn, kind.alone));
    orderEach(mayPair ? barriers : between(senders, barriers, receivers), [...senders, ...receivers]);
  }
}

function between(senders: readonly Access[], barriers: readonly Inst[], receivers: readonly Access[]): Inst[] {
  const insts = (placed: readonly { inst: Inst }[]): Inst[] => placed.map(({ inst }) => inst);
  const following = beyond(
    insts(senders),
    "successors",
    barriers.map((inst) => ({ inst })),
  );
  return insts(beyond(insts(receivers), "predecessors", following));
}

/** Those of some accesses that can run before, or after, one of some instructions. */
function beyond<Placed extends { inst: Inst }>(
  starts: readonly Inst[],
  way: "predecessors" | "successors",
  accesses: readonly Placed[],
): Placed[] {
  const blocks = new Set<Block>(starts.flatMap(({ block }) => block![way]));
  for (const block of blocks) for (const next of block[way]) blocks.add(next);
  const sign = way === "successors" ? 1 : -1;
  const outermost = new Map((sign > 0 ? starts.toReversed() : starts).map((start) => [start.block, start]));
  return accesses.filter(({ inst }) => {
    const [block, start] = [inst.block!, outermost.get(inst.block)];
    return blocks.has(block) || (start && sign * (block.insts.indexOf(inst) - block.insts.indexOf(start)) > 0);
  });
}

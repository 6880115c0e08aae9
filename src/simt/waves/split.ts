/**
 * Whether a wave may lie on several subgroups, with an invocation for each lane. That keeps the source's registers,
 * threads and length of code. Its price is a workgroup barrier wherever the subgroups have to wait for each other.
 */
import { workgroupUniformity } from "../../analysis/agreement.js";
import { shapeOf } from "../../analysis/shape.js";
import type { HostProfile } from "../../host/options.js";
import type { Func } from "../../ir/func.js";
import { op } from "../../ir/ops/index.js";
import type { Workgroup } from "../workgroup.js";
import { reachOf, type Survey } from "./survey.js";

/** More waits than this cost more than several lanes in each invocation do. One in a loop counts as all of them. */
const MAX_WAITS = 16;

export interface Split {
  /** Some operation spans the subgroups, and goes through shared memory. */
  throughMemory: boolean;
  /** More than one only where there are no subgroups, and the workgroup would be too large. */
  slots: number;
}

/** `hostSize` is 1 where there are no subgroups. A whole wave in one invocation is then the last resort. */
export function planSplit(
  fn: Func,
  workgroup: Workgroup,
  { across, reach }: Survey,
  hostSize: number,
  { sharedBytes, limits }: HostProfile,
): Split | null {
  const { waveSize, waves } = workgroup;
  const throughMemory = reach > hostSize;
  const { maxComputeWorkGroupInvocations = Infinity, maxComputeWorkGroupSizeX = Infinity } = limits;
  const fits = (invocations: number): boolean =>
    invocations <= Math.min(maxComputeWorkGroupInvocations, maxComputeWorkGroupSizeX) &&
    (!throughMemory || hasRoomForLanes(invocations, workgroup.sharedBytes, sharedBytes));
  let slots = 1;
  while (slots < waveSize && !fits((waves * waveSize) / slots)) slots *= 2;
  if (slots > 1 && (hostSize > 1 || slots === waveSize)) return null;
  if (hostSize === 1) return { throughMemory: throughMemory || slots > 1, slots };

  const wide = across.filter((inst) => throughMemory && (inst.op === op.anyLane || reachOf(inst, waveSize) > hostSize));
  const waits = [...wide, ...fn.withOp(op.lockStep)];
  if (waits.length === 0) return { throughMemory, slots };
  // One wave's barriers were the workgroup's in the source. With fewer invocations it would have fewer in flight.
  if (waves === 1) return { throughMemory, slots };
  if (waits.length > MAX_WAITS || waits.some(({ block }) => shapeOf(fn).loops.of(block!) !== null)) return null;
  const uniformity = workgroupUniformity(fn);
  return waits.every(({ block }) => uniformity.isUniformFlow(block!)) ? { throughMemory, slots } : null;
}

/** Half of what the guest leaves free is kept for votes, and for memory whose size is still to be guessed. */
export function hasRoomForLanes(lanes: number, guestBytes: number, hostBytes: number): boolean {
  return 4 * lanes <= (hostBytes - guestBytes) / 2;
}

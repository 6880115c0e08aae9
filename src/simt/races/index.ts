/** Keeps the order in which a guest's waves and barriers put their accesses to memory. See docs/waves.md. */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { markWorkgroupCoherence } from "../barriers/coherence.js";
import { dropNeedlessFences } from "../barriers/fences.js";
import { flagSteadySharedLoads, flagUnwrittenLoads } from "../barriers/steady.js";
import { foldAgreedVotes, mayMissBarrier } from "../barriers/uniform.js";
import { BARRIERS, type Workgroup } from "../workgroup.js";
import { type Mark, markLockStep } from "./lock-step.js";
import type { MemoryObjects } from "./objects.js";
import { Traffic } from "./traffic.js";

/**
 * For two accesses of a function in SSA form and reverse postorder, with masks or without: whether two lanes of one wave
 * may meet at the same bytes in them, so that their order matters. `turned` says that a loop may have gone round between
 * the two. Any other instruction meets nothing. The answers hold while the function stays as it is.
 */
export function lanesMayMeet(
  fn: Func,
  workgroup: Workgroup,
  objects: MemoryObjects,
): (earlier: Inst, later: Inst, turned: boolean) => boolean {
  const traffic = new Traffic(fn, workgroup, objects);
  return (earlier, later, turned) =>
    traffic.contested.has(earlier) &&
    traffic.contested.has(later) &&
    traffic.inWave.among(traffic.inWave.bitOf(earlier), Number(turned), later) !== 0n;
}

/** Returns the marks that it placed, which are none unless it `keepsLockStep`. */
export function orderMemory(fn: Func, workgroup: Workgroup, objects: MemoryObjects, keepsLockStep: boolean): Mark[] {
  dropNeedlessFences(fn, keepsLockStep && workgroup.waves === 1);
  let traffic = new Traffic(fn, workgroup, objects);
  flagUnwrittenLoads(traffic);
  if (foldAgreedVotes(fn)) traffic = new Traffic(fn, workgroup, objects);
  const marks = keepsLockStep && workgroup.threads > 1 ? markLockStep(traffic) : [];
  if (mayMissBarrier(fn, BARRIERS)) flagSteadySharedLoads(fn, traffic);
  markWorkgroupCoherence(fn, traffic);
  return marks;
}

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

/** Whether two lanes of one wave may meet at the same bytes in two contested accesses, a turn of a loop apart or not. */
export function lanesMayMeet({ inWave }: Traffic, first: Inst, second: Inst, turned: boolean): boolean {
  return inWave.among(inWave.bitOf(first), Number(turned), second) !== 0n;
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

/** Keeps the order in which a guest's waves and barriers put their accesses to memory. See docs/waves.md. */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { markWorkgroupCoherence } from "../barriers/coherence.js";
import { dropNeedlessFences } from "../barriers/fences.js";
import { flagSteadySharedLoads, flagUnwrittenLoads } from "../barriers/steady.js";
import { checkTurns, foldAgreedVotes, mayMissBarrier } from "../barriers/uniform.js";
import type { WaveRequest } from "../waves/mode.js";
import { BARRIERS, type Workgroup } from "../workgroup.js";
import { type Mark, markLockStep } from "./lock-step.js";
import { Traffic } from "./traffic.js";

/** Whether two lanes of one wave may meet at the same bytes in two contested accesses, a turn of a loop apart or not. */
export function lanesMayMeet({ meetings }: Traffic, first: Inst, second: Inst, turned: boolean): boolean {
  return meetings.among(meetings.bitOf(first), Number(turned), second) !== 0n;
}

/** Returns the marks that it placed. */
export function orderMemory(fn: Func, workgroup: Workgroup, request: WaveRequest): Mark[] {
  const { objects, ignoreLockStep, hostSize = 1, forced } = request;
  dropNeedlessFences(fn, !ignoreLockStep && workgroup.waves === 1);
  const traffic = new Traffic(fn, workgroup, objects);
  flagUnwrittenLoads(traffic);
  if (foldAgreedVotes(fn)) return orderMemory(fn, workgroup, request);
  const bySubgroup = hostSize >= Math.min(workgroup.threads, workgroup.waveSize) && forced !== "lane";
  const marks = ignoreLockStep || workgroup.threads === 1 ? [] : markLockStep(traffic, bySubgroup);
  if (mayMissBarrier(fn, BARRIERS)) flagSteadySharedLoads(fn, traffic);
  checkTurns(fn);
  markWorkgroupCoherence(
    fn,
    traffic,
    marks.some(({ gathers }) => gathers),
  );
  return marks;
}

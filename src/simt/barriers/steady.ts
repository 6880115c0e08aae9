/**
 * Flags the loads whose bytes nothing writes while the workgroup reads them. From one address they give all threads the
 * same, so a branch on such a value keeps the barriers under it uniform.
 *
 *   if (id == 0) n = …;  barrier;  if (n == 0) return;  barrier
 */
import { workgroupUniformity } from "../../analysis/agreement.js";
import type { Func } from "../../ir/func.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import { Effect, OpSet } from "../../ir/op.js";
import type { MemoryOrder } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { lieInSeparateRanges } from "../races/rules.js";
import type { Traffic } from "../races/traffic.js";
import { hasDivergentBarrier } from "./uniform.js";

/** The others depend on the lane as well as on the address. */
const PLAIN_LOADS = new OpSet([op.bufferLoad, op.globalLoad, op.texelLoad, op.sharedLoad]);

/** A coherent load expects the stores of another shader. */
export function flagUnwrittenLoads({ unwritten }: Traffic): void {
  for (const { inst } of unwritten) {
    if (PLAIN_LOADS.has(inst.op) && !(inst.data as MemoryOrder).coherent) inst.flags |= InstFlag.Steady;
  }
}

/** Two accesses may run at one time if some barrier, or the start, leads to both with no other in between. */
export function flagSteadySharedLoads(fn: Func, traffic: Traffic): void {
  const loads = fn
    .withOp(op.sharedLoad)
    .filter((load) => traffic.contested.has(load) && traffic.uniformity.isUniform(load));
  if (loads.length === 0) return;
  const phases = phasesOf(fn, traffic);
  const { meetings } = traffic;
  const writes = [...traffic.contested.values()].filter(({ writes }) => writes);
  for (const load of loads) {
    const isSteady = writes.every(
      (write) =>
        !(phases.get(load)! & phases.get(write.inst)!) ||
        !traffic.mayConflict(traffic.contested.get(load)!, write) ||
        lieInSeparateRanges(meetings.footprintOf(load), meetings.footprintOf(write.inst), meetings),
    );
    if (isSteady) load.flags |= InstFlag.Steady;
  }
  if (traffic.workgroup.waves > 1)
    steadyByBarriers(
      fn,
      loads.filter(({ flags }) => !(flags & InstFlag.Steady)),
    );
}

/**
 * Where the barriers are uniform but for a few loads that might meet a store, those get barriers around them, which costs
 * far less than rounds. The guest's waves could have run so too.
 */
function steadyByBarriers(fn: Func, loads: readonly Inst[]): void {
  const diverges = (): boolean => hasDivergentBarrier(fn, op.waveBarrier.alone);
  const toggle = (load: Inst): void => {
    load.flags ^= InstFlag.Steady;
  };
  if (loads.length === 0 || !diverges() || overBudget("steadiedLoads", loads.length)) return;
  loads.forEach(toggle);
  const needed = diverges()
    ? loads
    : loads.filter((load) => {
        toggle(load);
        const isNeeded = diverges();
        if (isNeeded) toggle(load);
        return isNeeded;
      });
  const uniformity = workgroupUniformity(fn);
  if (diverges() || !needed.every(({ block }) => uniformity.isUniformFlow(block!))) {
    needed.forEach(toggle);
    return;
  }
  for (const load of needed) {
    const { insts } = load.block!;
    const barrier = (): Inst =>
      Object.assign(fn.create(op.waveBarrier, VOID, [], null, load.offset), { block: load.block });
    const at = insts.indexOf(load);
    const follows = insts.slice(0, at).findLast((inst) => inst.op.effects & Effect.Writes)?.op === op.waveBarrier;
    insts.splice(at, 1, ...(follows ? [] : [barrier()]), load, barrier());
  }
}

/** For each access, a bit for each barrier that may be the last one passed. */
function phasesOf(fn: Func, { contested }: Traffic): Map<Inst, bigint> {
  const phases = new Map(fn.withOp(op.waveBarrier).map((barrier, index) => [barrier, 2n << BigInt(index)]));
  const arriving = fn.blocks.map(({ id }): bigint => (id === 0 ? 1n : 0n));
  for (let again = true; again; ) {
    again = false;
    for (const { id, insts, successors } of fn.blocks) {
      let phase = arriving[id]!;
      for (const inst of insts) {
        if (inst.op === op.waveBarrier) phase = phases.get(inst)!;
        else if (inst.op.effects && contested.has(inst)) phases.set(inst, phase);
      }
      for (const next of successors) {
        again ||= next.id <= id && (phase & ~arriving[next.id]!) !== 0n;
        arriving[next.id]! |= phase;
      }
    }
  }
  return phases;
}

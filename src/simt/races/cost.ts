/** Chooses between the two ways to keep lock step: barriers of the workgroup in `lane` mode, or of a subgroup that holds the wave. */
import type { Func } from "../../ir/func.js";
import { op } from "../../ir/ops/index.js";
import { hasDivergentBarrier } from "../barriers/uniform.js";
import type { WaveReason } from "../waves/survey.js";
import { contains, type Workgroup } from "../workgroup.js";

/** Null where the workgroup's barriers are the cheaper. They are wherever an invocation would carry several lanes. */
export function whyOrderNeedsWave(
  fn: Func,
  { threads, waves, waveSize }: Workgroup,
  subgroupSize = 1,
): WaveReason | null {
  // Waiting for shared memory alone costs a workgroup little, and `lane` mode runs on any host.
  const first = fn.withOp(op.lockStep).find(({ data }) => data !== null);
  if (first === undefined || subgroupSize < Math.min(threads, waveSize) || contains(fn, op.waveVote)) return null;
  // A wave mode would have to mask the whole shader, to move the guest's own barriers or to lead absent lanes past them.
  const isRagged = threads % subgroupSize !== 0;
  if (waves > 1 && contains(fn, op.waveBarrier) && (isRagged || hasDivergentBarrier(fn, op.waveBarrier.alone)))
    return null;

  if (waves === 1 && !hasDivergentBarrier(fn, op.lockStep.alone)) return null;
  return { reason: "lanes of a wave may meet in memory", offset: first.offset };
}

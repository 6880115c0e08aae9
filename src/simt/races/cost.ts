/** Chooses between the two ways to keep lock step: barriers of the workgroup in `lane` mode, or of a subgroup that holds the wave. */
import type { Func } from "../../ir/func.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { hasDivergentBarrier } from "../barriers/uniform.js";
import type { WaveReason } from "../waves/survey.js";
import { contains, type Workgroup } from "../workgroup.js";
import type { Mark } from "./lock-step.js";

/** With more lanes in each invocation, the longer code costs more than any barriers. */
const MOST_SLOTS = 2;
/** As many barriers as cost less than a second lane in each invocation. */
const SPARE_BARRIERS = 1;

/** Null where the workgroup's barriers are the cheaper. */
export function whyOrderNeedsWave(
  fn: Func,
  { threads, waves, waveSize }: Workgroup,
  marks: readonly Mark[],
  subgroupSize = 1,
): WaveReason | null {
  if (marks.length === 0 || subgroupSize * MOST_SLOTS < waveSize || contains(fn, op.waveVote)) return null;
  // A wave mode would have to mask the whole shader, to move the guest's own barriers or to lead absent lanes past them.
  const isRagged = threads % Math.max(waveSize, subgroupSize) !== 0;
  if (waves > 1 && contains(fn, op.waveBarrier) && (isRagged || hasDivergentBarrier(fn, op.waveBarrier.alone)))
    return null;

  // In a workgroup of one wave, the source had a barrier wherever shared memory passes between threads.
  const added = marks.filter(({ before }) => waves > 1 || !(before.op.effects & Effect.Shared));
  const spare = waveSize > subgroupSize ? SPARE_BARRIERS : waves === 1 ? Infinity : 0;
  if (added.length <= spare && !hasDivergentBarrier(fn, op.lockStep.alone)) return null;
  return { reason: "lanes of a wave may meet in memory", offset: marks[0]!.before.offset };
}

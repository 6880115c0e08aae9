/**
 * The lanes pass: from a wave that steers its lanes by masks to ordinary per-thread code.
 *
 *   mask(c);  if (anyLane(c)) { v = masked(c, a, v);  store(c, p, v) }   →   if (c) { v = a;  store(p, v) }
 *
 * It is all or nothing. Where a lane's result may depend on the other lanes, the function stays the wave's, with its
 * masks turned into booleans, and a wave mode runs that exactly. docs/lanes.md has the argument.
 */
import type { Dominators } from "../../../analysis/dominators.js";
import { shapeOf } from "../../../analysis/shape.js";
import { cloneBlocks } from "../../../ir/clone.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { simplify } from "../../../opt/simplify/index.js";
import { constructLiveSsa } from "../../../opt/ssa.js";
import { removeWaterfalls } from "../../../simt/waterfalls.js";
import type { WaveReason } from "../../../simt/waves/survey.js";
import { MASK_BUDGETS, refund } from "../../../support/budgets.js";
import { amdOp } from "../ops.js";
import { findAggregates, undoAggregates } from "./atomics/index.js";
import { Detours } from "./detours.js";
import { emitPerThread } from "./emit.js";
import { masksToBooleans } from "./masks.js";
import { forEachStep, Lessons, Plan } from "./plan.js";
import { resolvePoison } from "./poison.js";
import { rejoinScalars } from "./rejoin.js";
import { foldScalarReads, valuesThatDifferByLane } from "./scalars.js";
import { MaskScopes } from "./scopes.js";
import { broadcastsAmidStores, foldUniformReads, READS } from "./uniform-reads.js";
import { keepBarrierVote } from "./votes.js";

/** Takes SSA form. Returns null where the function is now per-thread code. */
export function separateLanes(fn: Func, waveSize: number): WaveReason | null {
  masksToBooleans(fn, waveSize);
  simplify(fn);
  const differs = valuesThatDifferByLane(fn);
  foldScalarReads(fn, differs);
  const aggregates = findAggregates(fn, waveSize);
  if (aggregates.length > 0) {
    const untouched = cloneBlocks(fn);
    undoAggregates(fn, aggregates);
    simplify(fn);
    if (specialize(fn, valuesThatDifferByLane(fn)) === null) return null;
    fn.blocks = untouched;
  }
  return specialize(fn, aggregates.length > 0 ? valuesThatDifferByLane(fn) : differs);
}

function specialize(fn: Func, differs: Uint8Array): WaveReason | null {
  const failure = learnAndAttempt(fn, differs);
  if (failure === null || !fn.mayHave(op.waveBarrier)) return failure;
  const untouched = cloneBlocks(fn);
  let left: WaveReason | null = failure;
  while (left !== null && keepBarrierVote(fn, left.offset)) left = learnAndAttempt(fn, differs);
  if (left !== null) fn.blocks = untouched;
  return left;
}

function learnAndAttempt(fn: Func, differs: Uint8Array): WaveReason | null {
  const waveBlocks = fn.blocks;
  const scopes = new MaskScopes(fn);
  const { dominators, loops } = shapeOf(fn);
  scopes.markLoopExits(loops);
  const lessons = new Lessons();
  for (;;) {
    const known = lessons.count;
    const failure = attempt(fn, scopes, dominators, differs, lessons);
    if (failure === null) break;
    fn.blocks = waveBlocks;
    if (lessons.count === known) return failure;
  }
  refund(MASK_BUDGETS);
  return null;
}

/** Where it fails, it may have added to `lessons` what lets another attempt do better. */
function attempt(
  fn: Func,
  scopes: MaskScopes,
  dominators: Dominators,
  differs: Uint8Array,
  lessons: Lessons,
): WaveReason | null {
  const known = lessons.count;
  const copies = new Plan(scopes, differs, lessons).reachable();
  const detours = new Detours(scopes, dominators, lessons, differs.length);
  let failure: WaveReason | null = null;
  for (const { route } of copies) {
    forEachStep(route, (step) => {
      if (failure !== null || step.detour === null || detours.check(step, step.detour)) return;
      const { offset } = step.detour.from.block.terminator!;
      failure = { reason: "a lane's work depends on whether other lanes take a branch", offset };
    });
  }
  if (failure !== null) return failure;
  if (lessons.count > known) return { reason: "a mask depends on whether other lanes take a branch" };

  const amidStores = broadcastsAmidStores(fn);
  const originals = emitPerThread(fn, scopes, copies, differs);
  constructLiveSsa(fn);
  rejoinScalars(fn, originals);
  simplify(fn);
  const left = removeReads(fn, amidStores);
  for (const read of left) if (read.op === op.anyLane) lessons.addVote(originals.get(read)!);
  if (left.length > 0) return { reason: "lanes vote on or broadcast a value that may differ", offset: left[0]!.offset };
  const poison = fn.withOp(amdOp.poison);
  if (poison.length === 0) return null;
  const read = resolvePoison(fn, poison);
  if (read !== undefined)
    return { reason: "a lane reads a value that depends on the other lanes", offset: read.offset };
  simplify(fn);
  return null;
}

/** Removes the votes and broadcasts that do nothing, and returns the rest. */
function removeReads(fn: Func, amidStores: ReadonlySet<number>): Inst[] {
  if (fn.withOp(READS).length === 0) return [];
  removeWaterfalls(fn, ({ offset }) => !amidStores.has(offset));
  const left = foldUniformReads(fn, fn.withOp(READS));
  simplify(fn);
  return left;
}

/**
 * The lanes pass: from a wave that steers its lanes by masks to ordinary per-thread code.
 *
 *   mask(c);  if (anyLane(c)) { v = masked(c, a, v);  store(c, p, v) }   →   if (c) { v = a;  store(p, v) }
 *
 * Only the code that looks across lanes, and the branches that lead to it, stay the wave's, for a wave mode to run.
 * docs/lanes.md has the argument.
 */
import { LockStep } from "../../../analysis/lock-step.js";
import { cloneBlocks } from "../../../ir/clone.js";
import type { Func } from "../../../ir/func.js";
import { type Inst, InstFlag } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { foldPhiWebs } from "../../../opt/phi-webs.js";
import { simplify } from "../../../opt/simplify/index.js";
import { constructLiveSsa } from "../../../opt/ssa.js";
import type { Tracer } from "../../../resources/trace/tracer.js";
import type { Wave } from "../../../simt/idioms/masked.js";
import { lanesMayMeet } from "../../../simt/races/index.js";
import type { Traffic } from "../../../simt/races/traffic.js";
import { picksLane, removeWaterfalls, turnsAtMemory } from "../../../simt/waterfalls.js";
import { ACROSS_LANES, reachOf, type WaveReason } from "../../../simt/waves/survey.js";
import { MASK_BUDGETS, overBudget, refund } from "../../../support/budgets.js";
import { amdOp } from "../ops.js";
import { findAggregates, undoAggregates } from "./atomics/index.js";
import { Detours } from "./detours.js";
import { emitPerThread } from "./emit.js";
import { Lessons } from "./lessons.js";
import { confineToPresent, dropMarkers } from "./markers.js";
import { masksToBooleans } from "./masks.js";
import { lostOrder } from "./order.js";
import { forEachStep, Plan } from "./plan.js";
import { dropUnreadLeftovers, readByLanes } from "./poison.js";
import { Regions } from "./regions.js";
import { rejoinScalars } from "./rejoin.js";
import { foldScalarReads, valuesThatDifferByLane } from "./scalars.js";
import { replaceScans } from "./scans.js";
import { MaskScopes } from "./scopes.js";
import { foldUniformReads, READS } from "./uniform-reads.js";
import { keepBarrierVote } from "./votes.js";

export interface WaveShape extends Wave {
  sharedBytes: number;
  tracer: () => Tracer;
  /** Lanes past the dispatch's count of threads start switched off. */
  threadLimit: boolean;
  /** The accesses of the function as it now is, where lock step is to be kept. */
  traffic: (() => Traffic) | null;
}

/** Takes SSA form. Returns null where all of the function is now per-thread code. */
export function separateLanes(fn: Func, shape: WaveShape): WaveReason | null {
  masksToBooleans(fn, shape.waveSize);
  foldPhiWebs(fn);
  simplify(fn);
  replaceScans(fn, shape);
  const differs = valuesThatDifferByLane(fn);
  foldScalarReads(fn, differs);
  const aggregates = findAggregates(fn, shape.waveSize, shape.tracer, shape.sharedBytes);
  if (aggregates.length > 0) {
    const untouched = cloneBlocks(fn);
    undoAggregates(fn, aggregates);
    simplify(fn);
    if (asThreads(fn, shape, valuesThatDifferByLane(fn), new Lessons())) {
      for (const { commit } of aggregates) commit?.();
      return null;
    }
    fn.blocks = untouched;
  }
  const lessons = new Lessons();
  if (asThreads(fn, shape, aggregates.length > 0 ? valuesThatDifferByLane(fn) : differs, lessons)) return null;
  inRegions(fn, shape, lessons.waveWide);
  return fn.withOp(ACROSS_LANES).length > 0 ? lessons.why! : null;
}

/** Returns false, with the function as it was, where something needs the whole wave. */
function asThreads(fn: Func, shape: WaveShape, differs: Uint8Array, lessons: Lessons): boolean {
  while (!attempt(fn, shape, new MaskScopes(fn, null), differs, lessons)) {
    if (lessons.waveWide.size === 0) continue;
    if ([...lessons.waveWide].filter((inst) => keepBarrierVote(fn, inst)).length === 0) return false;
    lessons.forgetWave();
  }
  refund(MASK_BUDGETS);
  return true;
}

function inRegions(fn: Func, shape: WaveShape, known: ReadonlySet<Inst>): void {
  for (const vote of fn.withOp(op.waveVote)) fn.changeOp(vote, op.anyLane);
  if (shape.threadLimit) confineToPresent(fn);
  if (shape.isFull) {
    rewrite(fn, ({ op: opcode, type, args }, b) => {
      if (opcode === op.laneExists) return b.bool(true);
      return opcode === op.ballot && args[0] === fn.true ? b.int(type, -1) : undefined;
    });
    simplify(fn);
  }
  const lessons = new Lessons();
  // One exchange hides from a plan those that feed it, and a barrier must not get a copy for the lanes that sleep.
  fn.forEachInst((inst) => {
    const isExchange = ACROSS_LANES.has(inst.op) && !picksLane(inst) && inst.op !== op.anyLane && inst.op !== op.ballot;
    if (isExchange || inst.op === op.waveBarrier || known.has(inst)) lessons.waveWide.add(inst);
  });
  const isNarrow = (inst: Inst): boolean =>
    ACROSS_LANES.has(inst.op) ? reachOf(inst, shape.waveSize) < shape.waveSize : inst !== inst.block!.terminator;
  lessons.isNarrow = [...lessons.waveWide].every(isNarrow);
  const differs = valuesThatDifferByLane(fn);
  for (let round = 1; !overBudget("regionRounds", round); round++) {
    if (attempt(fn, shape, new MaskScopes(fn, new Regions(fn, lessons.waveWide)), differs, lessons)) return;
  }
  dropMarkers(fn);
}

/** Where it fails, it leaves the function as it was, and has added to `lessons` what lets the next do better. */
function attempt(fn: Func, { traffic }: WaveShape, scopes: MaskScopes, differs: Uint8Array, lessons: Lessons): boolean {
  const [waveBlocks, known] = [fn.blocks, lessons.count];
  const copies = new Plan(scopes, differs, lessons).reachable();
  const detours = new Detours(fn, scopes, lessons);
  for (const { route } of copies.toReversed()) {
    forEachStep(route, (step) => {
      if (step.detour === null || detours.check(step, step.detour)) return;
      lessons.addWaveWide(step.detour.from.block.terminator!, "a lane's work depends on whether others take a branch");
    });
  }
  if (lessons.count > known) return false;

  const takingTurns = turnsAtMemory(fn);
  const waveOrder = traffic && waveBlocks.length + scopes.all.length > 3 && new LockStep(fn);
  const { originals, accesses, merges, causes, threadReads } = emitPerThread(fn, scopes, copies, differs);
  constructLiveSsa(fn);
  rejoinScalars(fn, originals);
  simplify(fn);
  const unordered = waveOrder && lostOrder(fn, waveOrder, copies, accesses);
  if (threadReads.size > 0) {
    removeWaterfalls(fn, ({ offset }) => !takingTurns.has(offset));
    const reads = fn
      .withOp(READS)
      .filter(({ offset, flags }) => threadReads.has(offset) && !(flags & InstFlag.WholeWave));
    for (const offset of new Set(foldUniformReads(fn, reads).map((read) => read.offset))) {
      for (const read of threadReads.get(offset)!) lessons.addRead(read);
    }
    simplify(fn);
  }
  const poison = fn.withOp(amdOp.poison);
  const isHasty = overBudget("poisonRounds", ++lessons.rounds);
  for (const read of lessons.count > known ? [] : isHasty ? poison : readByLanes(fn, poison)) {
    lessons.addWaveWide(causes.get(read)!, "a lane reads a value that depends on the other lanes");
  }
  if (lessons.count === known && poison.length > 0) {
    for (const each of poison) each.forward = fn.undef(each.type);
    simplify(fn);
  }
  if (lessons.count === known && unordered) {
    const met = traffic();
    for (const [first, second, turned] of unordered((access) => met.contested.has(access))) {
      const loose = [first, second].map((each) => accesses.get(each)!).filter((each) => !lessons.waveWide.has(each));
      if (loose.length === 0 || !lanesMayMeet(met, first, second, turned)) continue;
      for (const each of loose) lessons.addWaveWide(each, "lanes of a wave may meet in memory");
    }
  }
  if (lessons.count === known && merges.size > 0) dropUnreadLeftovers(fn, merges);
  if (lessons.count > known) fn.blocks = waveBlocks;
  return lessons.count === known;
}

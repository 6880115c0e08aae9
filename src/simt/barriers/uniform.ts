/**
 * Brings every barrier into flow that the whole workgroup takes, as Vulkan requires. The guest asks less: its barrier
 * ignores waves that have ended, and pairs waves that wait at different instructions.
 *
 * Where the threads that skip a barrier only end, they are led past it:
 *
 *   if (c) return;  A;  barrier;  B   →   if (!c) A;  barrier;  if (!c) B
 *
 * Otherwise the function first becomes a loop of rounds (`rounds.ts`), and they are led round that.
 */
import { waveUniformity, workgroupUniformity } from "../../analysis/agreement.js";
import { type GraphNode, postDominators } from "../../analysis/dominators.js";
import { LockStep } from "../../analysis/lock-step.js";
import { shapeOf } from "../../analysis/shape.js";
import { orderBlocks } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { Effect, type OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite, rewriteOps } from "../../ir/rewrite.js";
import { BOOL } from "../../ir/types.js";
import { simplify } from "../../opt/simplify/index.js";
import { constructSsa } from "../../opt/ssa.js";
import { unsupported } from "../../support/errors.js";
import { dispatchTo, linearizeSpans } from "../linearize/index.js";
import { ACROSS_WAVES } from "../races/meetings.js";
import type { MemoryObjects } from "../races/objects.js";
import { Traffic } from "../races/traffic.js";
import { contains, type Workgroup } from "../workgroup.js";
import { runInRounds, splitAt } from "./rounds.js";
import { Votes } from "./votes.js";

/** A quick test, which is false for most shaders. */
export function mayMissBarrier(fn: Func, kinds: OpSet): boolean {
  return !fn.withOp(kinds).every(({ block }) => isPassedOnce(fn, block!));
}

/** Whether some barrier is not proved to be reached by the whole workgroup. */
export function hasDivergentBarrier(fn: Func, kinds: OpSet): boolean {
  if (!mayMissBarrier(fn, kinds)) return false;
  const uniformity = workgroupUniformity(fn);
  return fn.withOp(kinds).some(({ block }) => !uniformity.isUniformFlow(block!));
}

/** Whether every way through the function passes a block just once. */
function isPassedOnce(fn: Func, block: Block): boolean {
  if (block.id === 0) return true;
  const { loops, postDominators: joins } = shapeOf(fn);
  return !loops.irreducible && loops.of(block) === null && joins.dominates(block.id, 0);
}

/** `kinds` are the instructions that will be workgroup barriers on the host. */
export function makeBarriersUniform(
  module: Module,
  fn: Func,
  workgroup: Workgroup,
  kinds: OpSet,
  objects: MemoryObjects,
): void {
  const voteWaits = expandWaveVotes(module, fn, workgroup);
  if (voteWaits.size === 0 && (workgroup.threads === 1 || !hasDivergentBarrier(fn, kinds))) return;
  // A vote may stand in for any of the barriers.
  const semantics = fn.withOp(kinds).reduce((all, { data }) => all | Number(data), 0);
  isolate(fn, kinds);
  const holding = (test: (inst: Inst) => boolean): Block[] =>
    fn.blocks.filter(({ insts }) => insts.length > 0 && test(insts[0]!));
  const barriers = holding((inst) => inst.op === op.waveBarrier);
  const votes = holding((inst) => voteWaits.has(inst));
  // One wave has no other to pair with, so its barriers are a matter of lock step alone.
  const pairsUp =
    votes.length === 0 &&
    (workgroup.waves === 1 ||
      !hasDivergentBarrier(fn, op.waveBarrier.alone) ||
      skippersOnlyEnd(new Traffic(fn, workgroup, objects), barriers));
  const entry = pairsUp
    ? null
    : lastInStep(
        fn,
        holding((inst) => kinds.has(inst.op) || voteWaits.has(inst)),
      );
  const headers = entry
    ? runInRounds(
        fn,
        entry,
        barriers.filter(({ id }) => id > entry.id),
        votes,
      )
    : ([] as Block[]);

  const uniformity = workgroupUniformity(fn);
  const lockStep = new LockStep(fn, uniformity);
  const cuts = new Set(holding((inst) => kinds.has(inst.op)));
  const spans = pairsUp
    ? lockStep.spans.filter((span) =>
        lockStep.blocksOf(span).some((block) => cuts.has(block) && !uniformity.isUniformFlow(block)),
      )
    : [{ first: lockStep.position[headers[0]!.id]!, last: fn.blocks.length - 1 }];
  linearizeSpans(fn, lockStep, spans, {
    startsSegment: (block) => cuts.has(block) || headers.includes(block),
    enter(b, first, next, stops, skip) {
      if (cuts.has(first)) b.append(first.insts.shift()!);
      dispatchTo(b, next, stops, skip);
    },
    vote: (b, condition) => b.emit(op.anyInWorkgroup, BOOL, [condition], semantics || null),
  });
  constructSsa(fn);
  simplify(fn);
}

/** Waves take turns at an ordered counter between barriers of ours, and none may take a barrier of the shader's for one. */
export function checkTurns(fn: Func): void {
  const turn = fn.withOp(op.waveBarrier).find(({ flags }) => flags & InstFlag.WholeGroup);
  if (turn === undefined || !hasDivergentBarrier(fn, op.waveBarrier.alone)) return;
  throw unsupported("waves may skip or repeat an ordered count, each in its own way, in a shader with barriers", {
    offset: turn.offset,
  });
}

/** A wave whose lanes are together need not vote on what they agree on. Returns whether any vote went. */
export function foldAgreedVotes(fn: Func): boolean {
  if (!contains(fn, op.waveVote)) return false;
  const uniformity = waveUniformity(fn);
  const folded = rewriteOps(fn, op.waveVote, ({ args, block }) =>
    uniformity.isUniformFlow(block!) && uniformity.isUniformAt(args[0]!, block!) ? args[0] : undefined,
  );
  if (folded) simplify(fn);
  return folded;
}

/** Sends the votes of waves through shared memory, and returns the instructions at which their lanes wait. */
function expandWaveVotes(module: Module, fn: Func, { waves }: Workgroup): Set<Inst> {
  const waits = new Set<Inst>();
  if (!contains(fn, op.waveVote)) return waits;
  const votes = new Votes(module, fn, waves);
  rewrite(fn, (inst, b) =>
    inst.op === op.waveVote ? votes.take(b, inst.args[0]!, () => waits.add(b.op(op.lockStep))) : undefined,
  );
  constructSsa(fn);
  return waits;
}

/** Gives each barrier a block of its own. */
function isolate(fn: Func, kinds: OpSet): void {
  for (const block of fn.blocks.slice()) {
    for (let index = block.insts.length - 1; index >= 0; index--) {
      if (kinds.has(block.insts[index]!.op)) splitAt(fn, splitAt(fn, block, index), 1);
    }
  }
  orderBlocks(fn);
}

/** The last block that all threads pass once, before any wait that only some may reach. */
function lastInStep(fn: Func, waits: readonly Block[]): Block {
  const uniformity = workgroupUniformity(fn);
  const first =
    waits.find((block) => !uniformity.isUniformFlow(block) || block.insts[0]!.op === op.lockStep) ?? waits[0]!;
  return fn.blocks.findLast((block) => block.id < first.id && isPassedOnce(fn, block))!;
}

/** Whether all threads wait at the same barriers, until some go off to their end with nothing to do that cannot wait. */
function skippersOnlyEnd(traffic: Traffic, waits: readonly Block[]): boolean {
  const { fn, contested } = traffic;
  const uniformity = workgroupUniformity(fn);
  const lockStep = new LockStep(fn, uniformity);
  if (lockStep.loops.irreducible) return false;
  const leadsToWait = new Set(waits);
  for (const block of leadsToWait) for (const from of block.predecessors) leadsToWait.add(from);
  const ways = waysToWaits(fn, new Set(waits), leadsToWait, lockStep);
  const joins = postDominators(ways).parent;
  const partings = [...leadsToWait].filter((block) => !uniformity.isUniform(block.terminator!));
  if (partings.some(({ id }) => joins[id] === ways.length)) return false;
  const tails = new Set(partings.flatMap((block) => block.successors).filter((next) => !leadsToWait.has(next)));
  for (const block of tails) for (const next of block.successors) tails.add(next);
  const late = [...tails].flatMap(({ insts }) => insts);
  const writes = late.filter((inst) => inst.op.effects & Effect.Writes && inst.op !== op.lockStep);
  if (writes.length === 0) return true;
  if (!writes.every((inst) => contested.has(inst))) return false;
  // Led past the barriers, they end after what others do behind those, so they must not meet there.
  const behind = new Set(waits);
  for (const block of behind) for (const next of block.successors) behind.add(next);
  const { meetings } = traffic;
  const others = [...contested.keys()].reduce(
    (all, inst) => (behind.has(inst.block!) ? all | meetings.bitOf(inst) : all),
    0n,
  );
  return late.every((inst) => !contested.has(inst) || meetings.among(others, ACROSS_WAVES, inst) === 0n);
}

/**
 * The graph of the ways to the next barrier. A new turn of a loop with a barrier in it ends a way too, at a node of its
 * own: a thread that went round early would be led past that barrier.
 */
function waysToWaits(fn: Func, waits: Set<Block>, leadsToWait: Set<Block>, lockStep: LockStep): GraphNode[] {
  const { position, turnsAfter } = lockStep;
  const count = fn.blocks.length;
  const nodes = Array.from({ length: 2 * count }, (_, id) => ({
    id,
    successors: [] as GraphNode[],
    predecessors: [] as GraphNode[],
  }));
  const holdsWait = ({ id }: Block): boolean =>
    [...waits].some((wait) => position[wait.id]! >= position[id]! && position[wait.id]! <= turnsAfter[id]!);
  for (const block of leadsToWait) {
    const onward = waits.has(block) ? [] : block.successors.filter((next) => leadsToWait.has(next));
    nodes[block.id]!.successors = onward.map(
      (next) => nodes[next.id <= block.id && holdsWait(next) ? count + next.id : next.id]!,
    );
    for (const { id } of nodes[block.id]!.successors) nodes[id]!.predecessors.push(nodes[block.id]!);
  }
  return nodes;
}

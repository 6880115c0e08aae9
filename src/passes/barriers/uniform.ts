/**
 * Brings every barrier into flow that the whole workgroup takes, as Vulkan requires. The guest asks less: its barrier
 * ignores waves that have ended, and pairs waves that wait at different instructions.
 *
 * Where the threads that skip a barrier only end, they are led past it. Otherwise all barriers become one, at the foot of
 * a loop that runs each thread from one barrier to its next, until no thread is waiting:
 *
 *   A; barrier; B   →   do { switch (resume) { case 0: A; resume = 1; break;  case 1: B; end } } while (any waits)
 */
import { workgroupUniformity } from "../../analysis/agreement.js";
import { postDominators } from "../../analysis/dominators.js";
import { LockStep, type Span } from "../../analysis/lock-step.js";
import type { Uniformity } from "../../analysis/uniformity.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks, removePredecessor, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { dispatchTo, mendValues, type Stop, serializeSpans } from "../serialize.js";
import { simplify } from "../simplify/index.js";
import { constructSsa } from "../ssa.js";

export type BarrierTest = (inst: Inst) => boolean;

/** Whether some barrier is not proved to be reached by the whole workgroup. The blocks must be in reverse postorder. */
export function hasDivergentBarrier(fn: Func, isBarrier: BarrierTest): boolean {
  const holders = fn.blocks.filter((block) => block.insts.some(isBarrier));
  if (holders.length === 0) return false;
  const uniformity = workgroupUniformity(fn);
  return !holders.every((block) => uniformity.isUniformFlow(block));
}

/** With one wave there is no other to pair with, and every barrier is a matter of lock step alone. */
export function makeBarriersUniform(fn: Func, isBarrier: BarrierTest, isOneWave: boolean): void {
  if (!hasDivergentBarrier(fn, isBarrier)) return;
  isolate(fn, isBarrier);
  const waits = isOneWave ? [] : fn.blocks.filter((block) => block.insts[0]?.op === op.waveBarrier);
  const rounds = skippersOnlyEnd(fn, waits, workgroupUniformity(fn)) ? null : gather(fn, waits);

  const lockStep = new LockStep(fn, workgroupUniformity(fn));
  const holdsBarrier = (block: Block): boolean => block.insts.length > 0 && isBarrier(block.insts[0]!);
  const spans: Span[] =
    rounds === null
      ? lockStep.spans.filter((span) => lockStep.blocksOf(span).some(holdsBarrier))
      : [{ first: lockStep.position[rounds.id]!, last: lockStep.turnsAfter[rounds.id]! }];
  const cuts = new Set(fn.blocks.filter(holdsBarrier));
  serializeSpans(fn, lockStep, spans, {
    startsSegment: (block) => cuts.has(block) || block === rounds,
    enter(b, first, next, stops, skip) {
      if (cuts.has(first)) b.append(first.insts.shift()!);
      dispatchTo(b, next, stops, skip);
    },
    vote: (b, condition) => b.op(op.anyInWorkgroup, condition),
  });
  constructSsa(fn);
  simplify(fn);
}

/** Splits a block in two that a jump joins, and returns the second. */
function split(b: Builder, block: Block, index: number, offset: number): Block {
  const rest = splitBlock(b.fn, block, index);
  b.block = block;
  b.offset = offset;
  b.jump(rest);
  return rest;
}

/** Gives each barrier a block of its own. */
function isolate(fn: Func, isBarrier: BarrierTest): void {
  const b = new Builder(fn);
  for (const block of fn.blocks.slice()) {
    for (let index = block.insts.length - 1; index >= 0; index--) {
      const inst = block.insts[index]!;
      if (isBarrier(inst)) split(b, split(b, block, index, inst.offset), 1, inst.offset);
    }
  }
  orderBlocks(fn);
}

/** Whether all threads wait at the same barriers, until some go off to their end with nothing more to do. */
function skippersOnlyEnd(fn: Func, waits: readonly Block[], uniformity: Uniformity): boolean {
  const leadsToWait = new Set(waits);
  for (const block of leadsToWait) for (const from of block.predecessors) leadsToWait.add(from);
  // The graph of the ways to the next barrier.
  const waiting = new Set(waits);
  const ways = fn.blocks.map((block) => ({
    id: block.id,
    successors: waiting.has(block) ? [] : block.successors.filter((next) => leadsToWait.has(next)),
    predecessors: [],
  }));
  const joins = postDominators(ways).parent;

  const partings = [...leadsToWait].filter((block) => !uniformity.isUniform(block.terminator!));
  if (partings.some(({ id }) => joins[id] === fn.blocks.length)) return false;
  const tails = new Set(partings.flatMap((block) => block.successors).filter((next) => !leadsToWait.has(next)));
  for (const block of tails) for (const next of block.successors) tails.add(next);
  return [...tails].every((block) => block.insts.every((inst) => (inst.op.effects & Effect.Writes) === 0));
}

/** Makes the function a loop with a turn for each barrier that a thread waits at, and returns its header. */
function gather(fn: Func, waits: readonly Block[]): Block {
  const b = new Builder(fn);
  const resume = fn.addVariable(U32, "resume");
  const entry = fn.blocks[0]!;
  const start = split(b, entry, entry.insts.length, entry.terminator!.offset);
  const header = split(b, entry, entry.insts.length, entry.terminator!.offset);
  b.setVar(resume, b.u32(0));

  const stops = waits.map((block, index): Stop => {
    const after = block.successors.pop()!;
    removePredecessor(after, block);
    block.insts = [];
    b.block = block;
    b.setVar(resume, b.u32(index + 1));
    b.jump(header);
    return { block: after, number: index + 1 };
  });
  removePredecessor(header.successors.pop()!, header);
  b.block = header;
  dispatchTo(b, b.getVar(resume), stops, start);

  // A thread's last stretch belongs to its turn: the guest's barrier waits for the waves that end.
  const ends = fn.blocks.filter((block) => block.successors.length === 0);
  header.merge = fn.addBlock();
  for (const block of ends) {
    b.block = block;
    b.jump(header.merge);
  }
  b.block = header.merge;
  b.terminate(op.return);
  orderBlocks(fn);
  mendValues(fn);
  constructSsa(fn);
  return header;
}

/**
 * Turns the per-thread branches around wave operations into masks, so that the whole wave takes them together. An
 * invocation that carries several lanes needs that, since it cannot go two ways.
 *
 *   if (c) { x = ballot(a);  store(p, x) }   →   if (anyLane(c)) { x = select(c, ballot(c && a), x);  store(c, p, x) }
 *
 * The blocks between those keep their branches.
 */
import { waveUniformity } from "../../analysis/agreement.js";
import { LockStep } from "../../analysis/lock-step.js";
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { simplify } from "../../opt/simplify/index.js";
import { constructSsa } from "../../opt/ssa.js";
import { dispatchTo, linearizeSpans } from "../linearize/index.js";

const looksAcross = ({ insts }: Block): boolean => insts.some((inst) => inst.op.effects & Effect.Convergent);

export function maskDivergence(fn: Func): void {
  const uniformity = waveUniformity(fn);
  const lockStep = new LockStep(fn, uniformity);
  const { order } = lockStep;
  // What the lanes agree on is less plain once it has passed through a span that was moved.
  for (const block of order.filter(({ successors }) => successors.length > 1)) {
    const isTogether = uniformity.isUniformFlow(block) && uniformity.isUniform(block.terminator!);
    if (isTogether) block.terminator!.flags |= InstFlag.WholeWave;
  }
  const isApart = (block: Block): boolean => looksAcross(block) && !uniformity.isUniformFlow(block);
  const spans = lockStep.spans.filter((span) => lockStep.blocksOf(span).some(isApart));
  if (spans.length === 0) return;
  // Threads part only at the end of a span's first block.
  const cuts = new Set(
    spans.flatMap((span) => lockStep.blocksOf(span).filter((block, at) => (at > 0 ? looksAcross : isApart)(block))),
  );
  const starts = new Set(order.filter((block, at) => cuts.has(block) || cuts.has(order[at - 1]!)));
  const masks = new Map<Block, Inst>();
  linearizeSpans(fn, lockStep, spans, {
    startsSegment: (block) => starts.has(block),
    enter(b, block, next, stops, skip) {
      if (!cuts.has(block)) return dispatchTo(b, next, stops, skip);
      const mask = b.op(op.ieq, next, b.u32(stops[0]!.number));
      masks.set(block, mask);
      b.branch(b.op(op.anyLane, mask), block, skip);
      b.block.terminator!.flags |= InstFlag.WholeWave;
    },
    vote: (b, condition) => b.op(op.anyLane, condition),
  });
  const b = new Builder(fn);
  for (const [block, mask] of masks) {
    b.block = block;
    for (const inst of block.insts.splice(0)) {
      b.offset = inst.offset;
      confine(b, inst, mask);
      b.append(inst);
    }
  }
  constructSsa(fn);
  simplify(fn);
}

/** Keeps an instruction from touching, or hearing from, the lanes that are not in `mask`. */
function confine(b: Builder, inst: Inst, mask: Inst): void {
  const { args } = inst;
  const isVote = inst.op === op.ballot || inst.op === op.anyLane || inst.op === op.anyInQuad;
  if (isVote || inst.op.effects & Effect.Predicated) args[0] = b.and(mask, args[0]!);
  else if (inst.op === op.readFirstLane || inst.op === op.waveReduce || inst.op === op.waveScan)
    args[1] = b.and(mask, args[1]!);
  else if (inst.op === op.setVar) args[0] = b.select(mask, args[0]!, b.getVar(op.setVar.of(inst)));
  else if (inst.op === op.store) {
    b.fn.changeOp(inst, op.storeIf);
    args.unshift(mask);
  }
}

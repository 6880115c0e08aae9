/**
 * Turns per-thread branches into masks, so that the whole wave takes every branch together. An invocation that
 * carries several lanes needs that, since it cannot go two ways.
 *
 *   if (c) { x = a;  store(p, x) }   →   if (anyLane(c)) { x = select(c, a, x);  store(c, p, x) }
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
import { linearizeSpans } from "../linearize/index.js";

export function maskDivergence(fn: Func): void {
  const lockStep = new LockStep(fn, waveUniformity(fn));
  if (lockStep.spans.length === 0) return;
  const masks = new Map<Block, Inst>();
  linearizeSpans(fn, lockStep, lockStep.spans, {
    startsSegment: () => true,
    enter(b, block, next, [stop], skip) {
      const mask = b.op(op.ieq, next, b.u32(stop!.number));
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
  else if (inst.op === op.readFirstLane) args[1] = b.and(mask, args[1]!);
  else if (inst.op === op.setVar) args[0] = b.select(mask, args[0]!, b.getVar(op.setVar.of(inst)));
  else if (inst.op === op.store) {
    b.fn.changeOp(inst, op.storeIf);
    args.unshift(mask);
  }
}

/**
 * Drops the workgroup fences that guests put beside a barrier. The host's barrier orders memory itself, and only the
 * kinds that need it, where a fence always waits for all.
 *
 *   store;  fence;  barrier;  fence;  load   →   store;  barrier;  load
 */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { Effect, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { Scope } from "../../spirv-binary/enums.js";
import { BARRIERS } from "../workgroup.js";

export const FENCES = new OpSet([op.memoryFence, op.memoryBarrier]);
export const ORDERINGS = new OpSet([...BARRIERS.members, ...FENCES.members]);

/** Where the workgroup `isOneWave` whose lock step is kept, that orders all that such a fence could. */
export function dropNeedlessFences(fn: Func, isOneWave: boolean): void {
  const dropped = new Set(
    [...(isOneWave ? fn.withOp(FENCES) : fencesAtBarriers(fn))].filter(
      (fence) => scopeOfFence(fence) === Scope.Workgroup,
    ),
  );
  for (const block of new Set([...dropped].map((fence) => fence.block!))) {
    block.insts = block.insts.filter((inst) => !dropped.has(inst));
  }
}

/** Those with no access between them and a barrier. */
export function fencesAtBarriers(fn: Func): Set<Inst> {
  const found = new Set<Inst>();
  if (!fn.mayHave(FENCES)) return found;
  for (const { insts } of new Set(fn.withOp(op.waveBarrier).map((barrier) => barrier.block!))) {
    for (const inOrder of [insts, insts.toReversed()]) {
      let isAtBarrier = false;
      for (const inst of inOrder) {
        if (isAtBarrier && FENCES.has(inst.op)) found.add(inst);
        else if (inst.op.effects & (Effect.Reads | Effect.Writes)) isAtBarrier = inst.op === op.waveBarrier;
      }
    }
  }
  return found;
}

export function scopeOfFence(fence: Inst): unknown {
  return fence.op === op.memoryFence ? fence.data : fence.args[0]!.data;
}

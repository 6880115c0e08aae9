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

export const FENCES = new OpSet([op.memoryFence, op.memoryBarrier]);

export function dropFencesAtBarriers(fn: Func): void {
  if (!fn.mayHave(FENCES)) return;
  for (const block of new Set(fn.withOp(op.waveBarrier).map((barrier) => barrier.block!))) {
    block.insts = withoutFencesAfterBarriers(withoutFencesAfterBarriers(block.insts).reverse()).reverse();
  }
}

function withoutFencesAfterBarriers(insts: readonly Inst[]): Inst[] {
  let isAtBarrier = false;
  return insts.filter((inst) => {
    if (isAtBarrier && isWorkgroupFence(inst)) return false;
    if (inst.op.effects & (Effect.Reads | Effect.Writes)) isAtBarrier = inst.op === op.waveBarrier;
    return true;
  });
}

function isWorkgroupFence(inst: Inst): boolean {
  return FENCES.has(inst.op) && (inst.op === op.memoryFence ? inst.data : inst.args[0]!.data) === Scope.Workgroup;
}

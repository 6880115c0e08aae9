/**
 * Replaces ladders and loops across the lanes by reductions and scans, and takes away what is left of them. A rung lingers
 * as the old value of a register, in lanes that never read it.
 */
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { simplify } from "../../../opt/simplify/index.js";
import { recognizeMaskedScans, type Wave } from "../../../simt/idioms/masked.js";
import { amdOp } from "../ops.js";
import { readByLanes } from "./poison.js";

export function replaceScans(fn: Func, wave: Wave): void {
  const moves = recognizeMaskedScans(fn, wave);
  if (moves === null) return;
  simplify(fn);
  const doubted = new Map<Inst, Pick<Inst, "op" | "args">>();
  fn.forEachInst((inst) => {
    if (!moves.has(inst)) return;
    doubted.set(inst, { op: inst.op, args: inst.args });
    fn.changeOp(inst, amdOp.poison);
    inst.args = [];
  });
  // A move that is read comes back, and may read others.
  for (let read = [...doubted.keys()]; read.length > 0; ) {
    read = readByLanes(fn, [...doubted.keys()]);
    for (const move of read) {
      fn.changeOp(move, doubted.get(move)!.op);
      move.args = doubted.get(move)!.args;
      doubted.delete(move);
    }
  }
  for (const move of doubted.keys()) move.forward = fn.undef(move.type);
  if (doubted.size > 0) simplify(fn);
}

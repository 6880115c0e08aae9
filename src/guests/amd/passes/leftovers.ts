/**
 * Barycentrics that merge with other values, on a host that has none.
 *
 *   x = phi(barycentric, 5)   →   x = phi(undef, 5)
 *
 * That is exact where no lane can read the barycentric. Where one can, the source either wanted it or left a variable
 * undefined, for which a compiler leaves the register as it is. Code that moves or chooses it wants it.
 */

import { type Assumption, assumption } from "../../../host/assumptions.js";
import type { Func } from "../../../ir/func.js";
import { type Inst, InstFlag } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import { unsupported } from "../../../support/errors.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { readByLanes } from "../masks/poison.js";
import { amdOp } from "../ops.js";

const uncast = (value: Inst): Inst => (value.op === op.bitcast ? value.args[0]! : value);
const isBarycentric = (value: Inst): boolean => uncast(value).op === amdOp.barycentric;

function refusal(offset?: number): Error {
  const advice = "Use a host with fragmentShaderBarycentric.";
  return unsupported("the shader computes with its barycentrics", { offset, advice });
}

/** While masked writes are still apart from selects. One that is written to a register is marked as precise. */
export function findWantedBarycentrics(fn: Func): void {
  const choice = fn.withOp(op.select).find(({ args: [, a, b] }) => isBarycentric(a!) !== isBarycentric(b!));
  if (choice) throw refusal(choice.offset);
  for (const each of fn.withOp(amdOp.barycentric)) each.flags &= ~InstFlag.Precise;
  for (const { args } of fn.withOp(op.masked)) if (isBarycentric(args[1]!)) uncast(args[1]!).flags |= InstFlag.Precise;
}

/** After the interpolations have gone. Those that a lane may read stay, if `keep` agrees. */
export function dropLeftovers(fn: Func, keep: (reason: string) => boolean): Assumption[] {
  const barycentrics = fn.withOp(amdOp.barycentric);
  if (barycentrics.length === 0) return [];
  const read = readByLanes(fn, barycentrics);
  if (read.some(({ flags }) => flags & InstFlag.Precise)) throw refusal();
  const reason = "a lane may read a register that still holds its first value, a barycentric";
  if (read.length > 0 && keep(reason)) return [];
  fn.forEachInst((inst) => {
    const merged = inst.op === op.phi ? inst.args : inst.op === op.select ? inst.args.slice(1) : [];
    if (!merged.some(isBarycentric) || merged.every(isBarycentric)) return;
    inst.args = inst.args.map((arg) => (isBarycentric(arg) ? fn.undef(arg.type) : arg));
  });
  removeDeadCode(fn);
  return read.length > 0
    ? [assumption(AMD_ASSUMED.unusedBarycentrics, false, `${reason}, which is taken to be undefined`)]
    : [];
}

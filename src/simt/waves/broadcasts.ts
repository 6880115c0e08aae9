/**
 * A shuffle in which all lanes read the same one is a broadcast. That is cheaper where an invocation carries several
 * lanes, and in graphics stages it needs no given lane. Some guests have no other way to write one.
 *
 *   shuffle(v, uniform), permute<[3, 3, …]> v   →   readLane(v, uniform), readLane(v, 3)
 */
import { waveUniformity } from "../../analysis/agreement.js";
import type { Func } from "../../ir/func.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { contains } from "../workgroup.js";

const EXCHANGES = new OpSet([op.shuffle, op.permute]);

export function recognizeBroadcasts(fn: Func): void {
  if (!contains(fn, EXCHANGES)) return;
  const uniformity = waveUniformity(fn);
  rewriteOps(fn, EXCHANGES, (inst, b) => {
    if (inst.op === op.shuffle && uniformity.isUniformAt(inst.args[1]!, inst.block!))
      return b.op(op.readLane, ...inst.args);
    if (inst.op !== op.permute) return undefined;
    const sources = op.permute.of(inst);
    return sources.every((lane) => lane === sources[0])
      ? b.op(op.readLane, inst.args[0]!, b.u32(sources[0]!))
      : undefined;
  });
}

/** Uniformity for guest code before it is lowered: on what the lanes of a wave, or all of a workgroup, agree. */
import type { Func } from "../ir/func.js";
import { type Inst, InstFlag } from "../ir/inst.js";
import { Effect, OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { Uniformity, variesInWave } from "./uniformity.js";

const WAVE_RESULTS = new OpSet([
  op.ballot,
  op.anyLane,
  op.readLane,
  op.readFirstLane,
  op.waveReduce,
  op.waveVote,
  op.anyInWorkgroup,
]);

function isWaveResult(inst: Inst): boolean {
  return WAVE_RESULTS.has(inst.op) || (inst.flags & InstFlag.WholeWave) !== 0;
}

/** Memory that no shader writes while it is being read. */
function readsConstants(inst: Inst): boolean {
  return inst.op === op.scalarLoad || inst.op === op.scalarBufferLoad;
}

function isSteady({ flags }: Inst): boolean {
  return (flags & InstFlag.Steady) !== 0;
}

/** For lanes that run in lock step. */
export function waveUniformity(fn: Func): Uniformity {
  // What front ends reach through pointers is a lane's own: its inputs, and registers that it indexes.
  return new Uniformity(fn, (inst) => (variesInWave(inst) && !isSteady(inst)) || inst.op === op.load, isWaveResult);
}

/** Invocations that read memory at different times may see different things, even at one address. */
export function workgroupUniformity(fn: Func): Uniformity {
  const readsMemory = (inst: Inst): boolean => (inst.op.effects & Effect.Reads) !== 0 && !readsConstants(inst);
  return new Uniformity(
    fn,
    (inst) => inst.op === op.waveId || ((variesInWave(inst) || readsMemory(inst)) && !isSteady(inst)),
  );
}

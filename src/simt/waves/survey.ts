/** Finds what a function asks of its wave. */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

export const QUAD = 4;

/** The operations that look at other lanes, each with what it does, as a clause. */
export const ACROSS = new Map<Op, string>([
  [op.ballot, "lanes vote"],
  [op.anyLane, "lanes vote"],
  [op.anyInQuad, "the lanes of a quad vote"],
  [op.readLane, "one lane's value is broadcast"],
  [op.readFirstLane, "one lane's value is broadcast"],
  [op.waveReduce, "lanes combine values"],
  [op.waveScan, "lanes combine values"],
  [op.shuffle, "lanes exchange values"],
  [op.permute, "lanes exchange values"],
]);

export const ACROSS_LANES = new OpSet([...ACROSS.keys()]);

const SURVEYED = new OpSet([...ACROSS.keys(), op.laneId, op.laneBit, op.countBelow]);

/** Why code needs its wave, and cannot run as single threads. */
export interface WaveReason {
  /** As a clause: "a lane reads a value that depends on the others". */
  reason: string;
  offset?: number;
}

export interface Survey {
  /** The instructions that look at other lanes. */
  across: Inst[];
  /** The first of them that reaches farthest, in words. */
  whyWave: WaveReason | null;
  /** The widest group of lanes that one of them spans. */
  reach: number;
  /** The instructions that depend on the lane's place in its wave. */
  placed: Inst[];
}

export function surveyWaves(fn: Func, waveSize: number): Survey {
  const survey: Survey = { across: [], whyWave: null, reach: 1, placed: [] };
  for (const inst of fn.withOp(SURVEYED)) {
    const reason = ACROSS.get(inst.op);
    (reason === undefined ? survey.placed : survey.across).push(inst);
    if (reason === undefined || reachOf(inst, waveSize) <= survey.reach) continue;
    survey.reach = reachOf(inst, waveSize);
    survey.whyWave = { reason, offset: inst.offset };
  }
  return survey;
}

/** The size of the aligned groups of lanes within which an instruction does its work, the same in each. */
export function reachOf(inst: Inst, waveSize: number): number {
  if (inst.op === op.anyInQuad) return QUAD;
  if (inst.op === op.anyLane || inst.op === op.shuffle) return (inst.data as number | null) ?? waveSize;
  if (inst.op !== op.permute) return waveSize;
  const sources = op.permute.of(inst);
  const repeats = (size: number): boolean =>
    sources.every((source, lane) => sources[lane % size]! < size && source === (lane & -size) + sources[lane % size]!);
  let reach = QUAD;
  while (reach < waveSize && !repeats(reach)) reach *= 2;
  return reach;
}

/**
 * A vote on, or a broadcast of, a value that all the threads agree on is that value.
 *
 *   readFirstLane(uniform), anyLane(uniform)   →   uniform
 */

import { Uniformity, variesInWave } from "../../../analysis/uniformity.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";

/** In the last word of a buffer descriptor, the bit that gives each lane its own part of the buffer. */
const ADD_LANE_ID = 1 << 23;

export const READS = new OpSet([op.readFirstLane, op.anyLane, op.waveReduce]);

function varies(inst: Inst): boolean {
  if (inst.op !== op.bufferLoad) return variesInWave(inst) || inst.op === op.load;
  const lastWord = inst.args[1]!.args[3];
  return lastWord?.op === op.constant && (Number(lastWord.data) & ADD_LANE_ID) !== 0;
}

/** Forwards the reads of uniform values, and returns the others. */
export function foldUniformReads(fn: Func, reads: readonly Inst[]): Inst[] {
  if (reads.length === 0) return [];
  const uniformity = new Uniformity(fn, varies);
  const left: Inst[] = [];
  for (const read of reads) {
    if (uniformity.isUniform(read)) read.forward = read.args[0]!;
    else left.push(read);
  }
  return left;
}

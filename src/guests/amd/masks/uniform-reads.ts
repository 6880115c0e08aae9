/**
 * A vote on, or a broadcast of, a value that all the threads agree on is that value.
 *
 *   readFirstLane(uniform), anyLane(uniform)   →   uniform
 */

import { shapeOf } from "../../../analysis/shape.js";
import { Uniformity, variesInWave } from "../../../analysis/uniformity.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";

/** In the last word of a buffer descriptor, the bit that gives each lane its own part of the buffer. */
const ADD_LANE_ID = 1 << 23;

export const READS = new OpSet([op.readFirstLane, op.anyLane]);

function varies(inst: Inst): boolean {
  if (inst.op !== op.bufferLoad) return variesInWave(inst);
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

const STORES = new OpSet([op.bufferStore, op.globalStore, op.flatStore, op.sharedStore, op.texelStore]);

/** In the wave's own code, the offsets of the broadcasts in a loop that stores where other lanes may look. */
export function broadcastsAmidStores(fn: Func): Set<number> {
  const reads = fn.withOp(op.readFirstLane);
  const stores = reads.length > 0 ? fn.withOp(STORES) : [];
  const { loops } = shapeOf(fn);
  const isAmidStores = ({ block }: Inst): boolean => {
    const loop = loops.of(block!);
    return loop !== null && stores.some((store) => loops.contains(loop, store.block!));
  };
  return new Set(reads.filter(isAmidStores).map(({ offset }) => offset));
}

/** The shape of a workgroup, and the instructions at which its threads wait. */

import type { Size3 } from "../guests/state.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { type Op, OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";

export class Workgroup {
  readonly threads: number;
  readonly waves: number;

  constructor(
    readonly size: Size3,
    readonly waveSize: number,
    readonly sharedBytes: number,
  ) {
    this.threads = size[0] * size[1] * size[2];
    this.waves = Math.ceil(this.threads / waveSize);
  }
}

export const BARRIERS = new OpSet([op.waveBarrier, op.lockStep]);

export function isBarrier(inst: Inst): boolean {
  return BARRIERS.has(inst.op);
}

export function contains(fn: Func, ops: Op | OpSet): boolean {
  return fn.withOp(ops).length > 0;
}

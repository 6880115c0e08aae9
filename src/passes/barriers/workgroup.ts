/** The shape of a workgroup, and the instructions at which its threads wait. */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { Size3 } from "../../state.js";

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

export type InstTest = (inst: Inst) => boolean;

export const isWaveBarrier: InstTest = (inst) => inst.op === op.waveBarrier;
export const isBarrier: InstTest = (inst) => inst.op === op.waveBarrier || inst.op === op.lockStep;

export function contains(fn: Func, test: InstTest): boolean {
  return fn.blocks.some((block) => block.insts.some(test));
}

/** Instructions, blocks and variables: what a function is made of. */

import type { Decorated } from "./module.js";
import type { Op } from "./op.js";
import type { Type } from "./types.js";

export const InstFlag = {
  /** Float arithmetic that keeps its own rounding: NoContraction. */
  Precise: 1,
  /** A resource or index that may differ within a subgroup: NonUniform. */
  NonUniform: 2,
  /** A phi of a vector register, which a lane that is masked off leaves as it is. */
  PerLane: 4,
  /** A branch that all lanes of a wave take the same way, whatever becomes of its condition; or its vote. */
  WholeWave: 8,
  /** A load that gives all threads of a workgroup the same, if they give it the same address. */
  Steady: 16,
  /** A barrier of ours, which is right only if the waves of a workgroup never wait at different ones. */
  WholeGroup: 32,
} as const;

/** The offset of an instruction that stands for no guest instruction. */
export const NO_OFFSET = -1;

/** An instruction and the value that it gives. Constants and other leaves are instructions in no block. */
export class Inst {
  block: Block | null = null;
  /** What has replaced this value. A pass may leave uses stale while it runs, and resolves them before it ends. */
  forward: Inst | null = null;
  flags = 0;
  /** The name and decorations that SPIR-V input gave it. */
  decorated: Decorated | null = null;

  constructor(
    /** Dense within its function. */
    readonly id: number,
    /** `Func.changeOp` alone may change it. */
    readonly op: Op,
    public type: Type,
    public args: Inst[],
    /** Read it through `Op.of`. */
    public data: unknown,
    /** Byte offset of the guest or SPIR-V instruction that it came from. */
    public offset: number,
  ) {}
}

/** The value that stands for `inst` now. */
export function resolve(inst: Inst): Inst {
  if (inst.forward === null) return inst;
  let last = inst.forward;
  while (last.forward !== null) last = last.forward;
  for (let step = inst; step.forward !== last; ) {
    const next: Inst = step.forward!;
    step.forward = last;
    step = next;
  }
  return last;
}

export function resolveArgs(inst: Inst): void {
  const args = inst.args;
  for (let i = 0; i < args.length; i++) {
    if (args[i]!.forward !== null) args[i] = resolve(args[i]!);
  }
}

/**
 * A basic block. There is at most one edge from one block to another, and a phi's operands are in the order of
 * `predecessors`.
 */
export class Block {
  phis: Inst[] = [];
  insts: Inst[] = [];
  /** Null only while the block is being built. */
  terminator: Inst | null = null;
  /** For `branch`, the true target and then the false one. For `switch`, see `SwitchCases`. */
  successors: Block[] = [];
  predecessors: Block[] = [];
  /** Where the construct that this block heads ends: a hint before structuring, a fact after it. */
  merge: Block | null = null;
  /** Set, beside `merge`, on a loop's header. */
  continueTarget: Block | null = null;
  /** The control words of its OpSelectionMerge or OpLoopMerge. */
  control: readonly number[] | null = null;
  name: string | null = null;

  /** `id` is the block's index in `Func.blocks`. */
  constructor(public id: number) {}
}

/** A register, flag or temporary that is read by `getVar` and written by `setVar` until the SSA pass renames it. */
export class Variable {
  constructor(
    /** Dense within its function. */
    readonly id: number,
    readonly type: Type,
    readonly name: string,
    /** A vector register: only `masked` values are written to it. */
    readonly perLane: boolean,
  ) {}
}

/**
 * Votes through shared memory, at one barrier each. A thread says yes by writing the number of the vote, so nothing has
 * to be cleared; and two words take turns, so a thread that is one vote ahead overwrites nothing still to be read.
 */
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst, Variable } from "../../ir/inst.js";
import type { Global, Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, U32, VOID } from "../../ir/types.js";
import { MemorySemantics, Scope, StorageClass } from "../../spirv-binary/enums.js";

const { AcquireRelease, WorkgroupMemory, Relaxed } = MemorySemantics;
export const SHARED_MEMORY = AcquireRelease | WorkgroupMemory;

/** The name of the shared words. */
export const VOTES = "votes";

export function hostBarrier(b: Builder, scope: number, semantics: number): void {
  if (scope !== Scope.Invocation) b.op(op.controlBarrier, b.u32(scope), b.u32(scope), b.u32(semantics));
}

/** Leaves a variable for `constructSsa` to rename. */
export class Votes {
  private readonly words: Global;
  private readonly count: Variable;
  private readonly firstWord: Inst;

  /** With `waves`, each of that many waves votes by itself. */
  constructor(module: Module, fn: Func, waves = 1) {
    this.words = module.addVariable(StorageClass.Workgroup, arrayType(U32, 2 * waves), VOTES);
    this.count = fn.addVariable(U32, "votes");
    const b = new Builder(fn);
    const rest = b.block.insts.splice(0);
    this.firstWord = waves === 1 ? b.u32(0) : b.op(op.shl, b.emit(op.waveId, U32, []), b.u32(1));
    b.setVar(this.count, b.u32(0));
    for (const number of [0, 1]) b.emit(op.atomicStore, VOID, [...this.wordFor(b, b.u32(number)), b.u32(0)]);
    hostBarrier(b, Scope.Workgroup, SHARED_MEMORY);
    b.block.insts = b.block.insts.concat(rest);
  }

  /** `wait` builds what brings the voters together. */
  take(b: Builder, condition: Inst, wait: () => void): Inst {
    const number = b.op(op.iadd, b.getVar(this.count), b.u32(1));
    b.setVar(this.count, number);
    const word = this.wordFor(b, number);
    b.ifThen(condition, () => b.emit(op.atomicStore, VOID, [...word, number]));
    wait();
    return b.op(op.ieq, b.emit(op.atomicLoad, U32, word), number);
  }

  /** The first operands of an atomic. */
  private wordFor(b: Builder, number: Inst): Inst[] {
    const index = b.op(op.bitOr, this.firstWord, b.op(op.bitAnd, number, b.u32(1)));
    return [b.accessChain(this.words, index), b.u32(Scope.Workgroup), b.u32(Relaxed)];
  }
}

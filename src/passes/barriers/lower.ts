/** Replaces the guest's barriers, and the votes that keep them uniform, by the host's. */
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst, Variable } from "../../ir/inst.js";
import type { Global, Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { arrayType, U32, VOID } from "../../ir/types.js";
import { MemorySemantics, Scope, StorageClass } from "../../spirv/enums.js";
import { constructSsa } from "../ssa.js";

const { AcquireRelease, UniformMemory, WorkgroupMemory, ImageMemory } = MemorySemantics;
const ALL_MEMORY = AcquireRelease | UniformMemory | WorkgroupMemory | ImageMemory;

/** The scope that each kind of barrier has to wait for. Invocation means that it need not wait. */
export interface BarrierScopes {
  wave: number;
  workgroup: number;
}

export function lowerBarriers(module: Module, fn: Func, scopes: BarrierScopes): void {
  const has = (test: (inst: Inst) => boolean): boolean => fn.blocks.some((block) => block.insts.some(test));
  if (!has((inst) => inst.op === op.waveBarrier || inst.op === op.lockStep || inst.op === op.anyInWorkgroup)) return;
  const votes = has((inst) => inst.op === op.anyInWorkgroup) ? new Votes(module, fn) : null;
  rewrite(fn, (inst, b) => {
    if (inst.op === op.anyInWorkgroup) return votes!.take(b, inst.args[0]!);
    if (inst.op !== op.waveBarrier && inst.op !== op.lockStep) return undefined;
    barrier(b, inst.op === op.lockStep ? scopes.wave : scopes.workgroup);
    return null;
  });
  if (votes !== null) constructSsa(fn);
}

function barrier(b: Builder, scope: number): void {
  if (scope !== Scope.Invocation) b.op(op.controlBarrier, b.u32(scope), b.u32(scope), b.u32(ALL_MEMORY));
}

/**
 * Votes through shared memory, at one barrier each. A thread says yes by writing the number of the vote, so nothing has
 * to be cleared; and two words take turns, so a thread that is one vote ahead overwrites nothing still to be read.
 */
class Votes {
  private readonly words: Global;
  private readonly count: Variable;

  constructor(module: Module, fn: Func) {
    this.words = module.addVariable(StorageClass.Workgroup, arrayType(U32, 2), "votes");
    this.count = fn.addVariable(U32, "votes");
    const b = new Builder(fn);
    const rest = b.block.insts.splice(0);
    b.setVar(this.count, b.u32(0));
    for (const index of [0, 1]) b.emit(op.atomicStore, VOID, [...this.word(b, b.u32(index)), b.u32(0)]);
    barrier(b, Scope.Workgroup);
    b.block.insts = b.block.insts.concat(rest);
  }

  take(b: Builder, condition: Inst): Inst {
    const number = b.op(op.iadd, b.getVar(this.count), b.u32(1));
    b.setVar(this.count, number);
    const word = this.word(b, b.op(op.bitAnd, number, b.u32(1)));
    b.ifThen(condition, () => b.emit(op.atomicStore, VOID, [...word, number]));
    barrier(b, Scope.Workgroup);
    return b.op(op.ieq, b.emit(op.atomicLoad, U32, word), number);
  }

  /** The first operands of an atomic. */
  private word(b: Builder, index: Inst): Inst[] {
    return [b.accessChain(this.words, index), b.u32(Scope.Workgroup), b.u32(MemorySemantics.Relaxed)];
  }
}

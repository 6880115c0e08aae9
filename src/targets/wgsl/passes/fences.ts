/**
 * Refuses the fences that WGSL cannot keep. It has none that does not wait, so a fence is merged into the barriers of its
 * function. That loses only an order which invocations set up by signalling, with no barrier in between:
 *
 *   store data;  fence;  atomicStore flag               if (atomicLoad flag) { fence;  load data }
 */
import { Uses } from "../../../analysis/uses.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import type { Module } from "../../../ir/module.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { isOfCoherentImage, storageOf } from "../../../ir/pointers.js";
import { VOTES } from "../../../simt/barriers/votes.js";
import { MemorySemantics, Scope, StorageClass } from "../../../spirv-binary/enums.js";
import { forEachAccess, isAtomic } from "../../legalize/pointers.js";
import { lacks, type WgslModule } from "../module.js";
import { isCoherentAccess } from "./buffers.js";

type Test = (inst: Inst) => boolean;

const isAccess: Test = ({ op: row }) =>
  row !== op.memoryBarrier && (row.effects & (Effect.Reads | Effect.Writes)) !== 0;

const onlyAcquires: Test = ({ args }) => (Number(args[1]!.data) & MemorySemantics.Acquire) !== 0;

const LOCAL_SCOPES: readonly unknown[] = [Scope.Workgroup, Scope.Subgroup];

export function checkFences({ module, options }: WgslModule): void {
  // Within a guest's wave, the barriers that stand for its lock step have ordered every pair of accesses that conflict.
  const isFence: Test = (inst) =>
    inst.op === op.memoryBarrier && !(options.isOneWave && LOCAL_SCOPES.includes(inst.args[0]!.data));
  for (const fn of module.functions) {
    if (!fn.mayHave(op.memoryBarrier)) continue;
    const { reads, writes } = signalsOf(module, fn);
    const [acquiring] = reached(fn, (inst) => reads.has(inst), isFence);
    if (acquiring === undefined) continue;
    const releasing = reached(fn, isAccess, (inst) => isFence(inst) && !onlyAcquires(inst));
    const signalled = reached(
      fn,
      (inst) => releasing.has(inst),
      (inst) => writes.has(inst),
    );
    if (signalled.size > 0) throw lacks("fences between atomics, apart from a barrier", acquiring);
  }
}

/** The accesses by which one invocation could tell another something. Our own votes are read only past a barrier. */
function signalsOf(module: Module, fn: Func): { reads: Set<Inst>; writes: Set<Inst> } {
  const [reads, writes] = [new Set<Inst>(), new Set<Inst>()];
  const [uses, steering] = [new Uses(fn), steeringValues(fn)];
  forEachAccess(fn, (access, { global }) => {
    if (global === undefined || (module.source === null && global.name === VOTES)) return;
    if (storageOf(global) === StorageClass.UniformConstant) return;
    if (!isAtomic(access) && !isCoherentAccess(access, global)) return;
    if (access.op !== op.load && access.op !== op.atomicLoad) writes.add(access);
    // Every coherent load of a guest's word is an atomic one, so that alone makes no signal.
    const isLoad = access.op === op.load || (access.op === op.atomicLoad && module.source === null);
    const isRead = isAtomic(access) ? isObserved(access, uses) : isLoad;
    if (isRead && (!isLoad || steering.has(access))) reads.add(access);
  });
  for (const texel of fn.withOp(op.imageWrite).filter(isOfCoherentImage)) writes.add(texel);
  for (const texel of fn.withOp(op.imageRead).filter(isOfCoherentImage)) if (steering.has(texel)) reads.add(texel);
  return { reads, writes };
}

/** The values that some branch depends on. */
function steeringValues(fn: Func): Set<Inst> {
  const values = new Set(fn.blocks.flatMap(({ terminator }) => terminator!.args));
  for (const value of values) for (const arg of value.args) values.add(arg);
  return values;
}

/** A loop that only changes a word, as a store of a byte does, reads it without learning anything. */
function isObserved(atomic: Inst, uses: Uses): boolean {
  const isBlindUpdate = (block: Block): boolean =>
    block.insts.some(({ op: row, args }) => row === op.atomicCompareExchange && block.phis.includes(args[5]!)) &&
    [...block.phis, ...block.insts].every((value) => uses.of(value).every((user) => user.block === block));
  return uses.of(atomic).some((user) => !isBlindUpdate(user.block!));
}

/** The instructions of one kind that can run after one of another kind, with no barrier between them. */
function reached(fn: Func, isStart: Test, isGoal: Test): Set<Inst> {
  const goals = new Set<Inst>();
  const enteredAfterStart = new Set<Block>();
  const pending = fn.blocks.slice();
  for (const block of pending) {
    let isAfterStart = enteredAfterStart.has(block);
    for (const inst of block.insts) {
      if (isAfterStart && isGoal(inst)) goals.add(inst);
      isAfterStart = inst.op !== op.controlBarrier && (isAfterStart || isStart(inst));
    }
    for (const next of isAfterStart ? block.successors : []) {
      if (!enteredAfterStart.has(next)) pending.push(next);
      enteredAfterStart.add(next);
    }
  }
  return goals;
}

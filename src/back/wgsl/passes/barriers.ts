/**
 * Calls WGSL's barriers, each of which both waits for the workgroup and orders one kind of memory. WGSL has no fence
 * that does not wait, so what a fence orders is added to the barriers of its function.
 *
 *   memoryBarrier buffers;  controlBarrier workgroup      →      storageBarrier();  workgroupBarrier()
 */
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { VOID } from "../../../ir/types.js";
import { ExecutionModel, MemorySemantics } from "../../../spirv/enums.js";
import { type Builtin, callBuiltin, isBuiltinCall, lacks, type Target, wgslOps } from "../target.js";
import { forEachAccess } from "../values.js";

const isFence = (inst: Inst): boolean => inst.op === op.memoryBarrier;
const isBarrier = (inst: Inst): boolean => inst.op === op.controlBarrier;

/** One that is specialised may order anything. */
function semanticsOf({ args }: Inst): number {
  return args.at(-1)!.op === op.constant ? Number(args.at(-1)!.data) : ~0;
}

export function callBarriers(target: Target): void {
  const kinds = new Set([...target.resources.values()].map(({ kind }) => kind));
  for (const { func, model } of target.module.entryPoints) {
    let fenced = 0;
    func.forEachInst((inst) => {
      if (isFence(inst)) fenced |= semanticsOf(inst);
      if (isBarrier(inst) && model !== ExecutionModel.GLCompute) throw lacks("barriers outside compute shaders", inst);
    });
    if (fenced !== 0) checkLoneFences(func, target);
    rewrite(func, (inst, b) => {
      if (!isBarrier(inst)) return isFence(inst) ? null : undefined;
      const semantics = fenced | semanticsOf(inst);
      const call = (name: string): Inst => callBuiltin(b, wgslOps.wgslBarrier, name, VOID, []);
      if (semantics & MemorySemantics.UniformMemory && kinds.has("storage")) call("storageBarrier");
      if (semantics & MemorySemantics.ImageMemory && kinds.has("storage-texture")) call("textureBarrier");
      call("workgroupBarrier");
      return null;
    });
  }
}

/**
 * Fences order something that barriers do not only as a pair: one before an atomic write that signals, and one after an
 * atomic read that sees it.
 */
function checkLoneFences(fn: Func, { atomics }: Target): void {
  const [reads, writes] = [new Set<Inst>(), new Set<Inst>()];
  forEachAccess(fn, (access, { global }) => {
    if (!atomics.has(global!) || !isBuiltinCall(access)) return;
    const { name } = access.data as Builtin;
    if (name !== "atomicStore") reads.add(access);
    if (name !== "atomicLoad") writes.add(access);
  });
  const acquiring = firstReached(fn, (inst) => reads.has(inst), isFence);
  if (acquiring !== undefined && firstReached(fn, isFence, (inst) => writes.has(inst))) {
    throw lacks("fences between atomics, apart from a barrier", acquiring);
  }
}

/** An instruction of one kind that can run after one of another kind, with no barrier between them. */
function firstReached(fn: Func, isStart: (inst: Inst) => boolean, isGoal: (inst: Inst) => boolean): Inst | undefined {
  const enteredAfterStart = new Set<Block>();
  const pending = fn.blocks.slice();
  for (const block of pending) {
    let isAfterStart = enteredAfterStart.has(block);
    for (const inst of block.insts) {
      if (isAfterStart && isGoal(inst)) return inst;
      isAfterStart = isStart(inst) || (isAfterStart && !isBarrier(inst));
    }
    for (const next of isAfterStart ? block.successors : []) {
      if (!enteredAfterStart.has(next)) pending.push(next);
      enteredAfterStart.add(next);
    }
  }
  return undefined;
}

/**
 * Calls WGSL's barriers, each of which both waits for the workgroup and orders one kind of memory. WGSL has no fence
 * that does not wait, so what a fence orders is added to the barriers of its function.
 *
 *   memoryBarrier buffers;  controlBarrier workgroup      →      storageBarrier();  workgroupBarrier()
 */
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { U32, VOID } from "../../../ir/types.js";
import { ExecutionModel, MemorySemantics, StorageClass } from "../../../spirv-binary/enums.js";
import { runEveryBarrier } from "../../legalize/uniform-barriers.js";
import { callBuiltin, lacks, type WgslModule, wgslOps } from "../module.js";
import { callAtomic } from "./atomics.js";

const isFence = (inst: Inst): boolean => inst.op === op.memoryBarrier;
const isBarrier = (inst: Inst): boolean => inst.op === op.controlBarrier;

/** One that is specialised may order anything. */
function semanticsOf({ args }: Inst): number {
  return args.at(-1)!.op === op.constant ? Number(args.at(-1)!.data) : ~0;
}

export function callBarriers(wgsl: WgslModule): void {
  const kinds = new Set([...wgsl.resources.values()].map(({ kind }) => kind));
  for (const { func, model } of wgsl.module.entryPoints) {
    let fenced = 0;
    func.forEachInst((inst) => {
      if (isFence(inst)) fenced |= semanticsOf(inst);
      if (isBarrier(inst) && model !== ExecutionModel.GLCompute) throw lacks("barriers outside compute shaders", inst);
    });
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

/** For a function whose barriers WGSL cannot prove uniform. */
export function makeBarriersUniform(fn: Func, wgsl: WgslModule): void {
  const vote = wgsl.module.addVariable(StorageClass.Workgroup, U32, "vote");
  wgsl.atomics.add(vote);
  runEveryBarrier(fn, {
    isBarrier: (inst) => inst.op === wgslOps.wgslBarrier,
    writeVote: (b, word) => callAtomic(b, "atomicStore", fn.global(vote), word),
    readVote: (b) => callBuiltin(b, wgslOps.wgslBarrier, "workgroupUniformLoad", U32, [fn.global(vote)]),
  });
}

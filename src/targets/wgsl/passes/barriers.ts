/**
 * Calls WGSL's barriers, each of which both waits for the workgroup and orders one kind of memory. WGSL has no fence
 * that does not wait, so what a fence orders is added to the barriers of its function.
 *
 *   memoryBarrier buffers;  controlBarrier workgroup      →      storageBarrier();  workgroupBarrier()
 */
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { VOID } from "../../../ir/types.js";
import { ExecutionModel, MemorySemantics } from "../../../spirv-binary/enums.js";
import { callBuiltin, lacks, type WgslModule, wgslOps } from "../module.js";

const isFence = (inst: Inst): boolean => inst.op === op.memoryBarrier;
const isBarrier = (inst: Inst): boolean => inst.op === op.controlBarrier;

/** One that is specialised may order anything. */
function semanticsOf({ args }: Inst): number {
  return args.at(-1)!.op === op.constant ? Number(args.at(-1)!.data) : ~0;
}

export function callBarriers(target: WgslModule): void {
  const kinds = new Set([...target.resources.values()].map(({ kind }) => kind));
  for (const { func, model } of target.module.entryPoints) {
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

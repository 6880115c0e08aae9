/** Locals, and the pointers into them. */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { isChain, storageOf } from "../ir/pointers.js";
import { pointeeOf, pointerType, type Type } from "../ir/types.js";
import { StorageClass } from "../spirv-binary/enums.js";
import { rewritePlainly } from "./shader.js";
import { isPlainData } from "./words.js";

export function isLoadOrStore(inst: Inst): boolean {
  return inst.op === op.load || inst.op === op.store;
}

/** A local that the caller must still put among the first block's instructions. */
export function newLocal(fn: Func, type: Type): Inst {
  const local = fn.create(op.local, pointerType(StorageClass.Function, type), [], [StorageClass.Function]);
  local.block = fn.blocks[0]!;
  return local;
}

const READ_ONLY: ReadonlySet<number> = new Set([StorageClass.PushConstant, StorageClass.ShaderRecordBufferKHR]);

/**
 * Hands any other user of a pointer, such as `modf` or OpCopyMemory, a temporary in its place. What is left of the
 * variables, push constants and records is then plain loads and stores.
 */
export function isolateOtherUses(fn: Func): void {
  const temporaries: Inst[] = [];
  const isOwn = (pointer: Inst): boolean => storageOf(pointer) === StorageClass.Function;
  const isIsolated = (arg: Inst): boolean =>
    (isOwn(arg) || READ_ONLY.has(storageOf(arg))) && isPlainData(pointeeOf(arg));
  rewritePlainly(fn, (inst, b) => {
    if (isLoadOrStore(inst) || isChain(inst) || !inst.args.some(isIsolated)) return undefined;
    const pointers = inst.args;
    inst.args = pointers.map((arg) => (isIsolated(arg) ? newLocal(fn, pointeeOf(arg)) : arg));
    const swapped = pointers.flatMap((pointer, i) =>
      pointer === inst.args[i] ? [] : [[pointer, inst.args[i]!] as const],
    );
    for (const [pointer, temporary] of swapped) b.store(temporary, b.load(pointer));
    b.append(inst);
    for (const [pointer, temporary] of swapped) {
      if (isOwn(pointer)) b.store(pointer, b.load(temporary));
      temporaries.push(temporary);
    }
    return null;
  });
  fn.blocks[0]!.insts.unshift(...temporaries);
}

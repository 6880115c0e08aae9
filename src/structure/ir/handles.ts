/** Pointers, images and samplers, which cannot pass through a phi as other values do. */
import type { Dominators } from "../../analysis/dominators.js";
import type { Func } from "../../ir/func.js";
import { DESCRIPTOR } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import type { PointerType, Type } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";

/** Whether a type can have no phi: a guest's descriptor, or what SPIR-V forbids without further capabilities. */
export function isHandle(type: Type): boolean {
  if (type === DESCRIPTOR) return true;
  if (type.kind === "pointer") return type.storage !== StorageClass.PhysicalStorageBuffer;
  return type.kind === "image" || type.kind === "sampler" || type.kind === "sampledImage" || type.kind === "opaque";
}

/** Whether running the instruction again gives the same handle. */
export function isRepeatable(inst: Inst): boolean {
  if (inst.op === op.load) return (inst.args[0]!.type as PointerType).storage === StorageClass.UniformConstant;
  return inst.op !== op.local && inst.op !== op.phi && (inst.op.effects & (Effect.Reads | Effect.Writes)) === 0;
}

/**
 * Computes pointers and images again where they are used but no longer dominate. The indexes that they were made from
 * can go through phis. A pointer that cannot be computed again came from a phi, a call or memory, and a module that
 * has those allows phis of pointers.
 */
export function rematerializeHandles(fn: Func, dominators: Dominators): void {
  for (const block of fn.blocks) {
    const isLost = (value: Inst): boolean =>
      value.block !== null && isHandle(value.type) && !dominators.dominates(value.block.id, block.id);
    const usesLost = (user: Inst): boolean => user.args.some(isLost);
    if (!block.insts.some(usesLost) && !usesLost(block.terminator!)) continue;
    const users = [...block.insts, block.terminator!];

    const copies = new Map<Inst, Inst>();
    const copyOf = (value: Inst): Inst => {
      if (!isLost(value) || !mustRepeat(value)) return value;
      const copy =
        copies.get(value) ?? fn.create(value.op, value.type, value.args.map(copyOf), value.data, value.offset);
      if (copy.block === null) {
        copy.flags = value.flags;
        copy.decorated = value.decorated;
        copy.block = block;
        block.insts.push(copy);
        copies.set(value, copy);
      }
      return copy;
    };
    block.insts = [];
    for (const user of users) {
      user.args = user.args.map(copyOf);
      if (user !== block.terminator) block.insts.push(user);
    }
  }
}

function mustRepeat(handle: Inst): boolean {
  if (isRepeatable(handle)) return true;
  if (handle.type.kind === "pointer" || handle.type.kind === "opaque" || handle.op === op.getVar) return false;
  throw unsupported("an image or sampler that does not come from a descriptor would have to pass through a phi", {
    offset: handle.offset,
    advice: "Inline the calls and promote the local variables that carry it, as `spirv-opt --legalize-hlsl` does.",
  });
}

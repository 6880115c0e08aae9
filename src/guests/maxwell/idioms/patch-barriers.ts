/**
 * Puts back the barriers of a tessellation control shader. A patch is one warp, so compilers drop them. The source
 * can have had them only where every thread passes once, so they go there, between accesses that could conflict.
 *
 *   out[id] = x;  y = out[0]   →   out[id] = x;  barrier;  y = out[0]
 */
import { Dominators, postDominators } from "../../../analysis/dominators.js";
import { Loops } from "../../../analysis/loops.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { annotationValue } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { Decoration, MemorySemantics, Scope, StorageClass } from "../../../spirv-binary/enums.js";

interface Access {
  /** The variable and its component. */
  place: string;
  stores: boolean;
  /** Whether other threads may store there too. */
  shared: boolean;
}

function accessOf(inst: Inst): Access | undefined {
  if (inst.op !== op.load && inst.op !== op.store && inst.op !== op.storeIf) return undefined;
  const pointer = inst.args[inst.op === op.storeIf ? 1 : 0]!;
  if (pointer.type.kind !== "pointer" || pointer.type.storage !== StorageClass.Output) return undefined;
  const { name, decorations } = op.global.of(pointer.args[0]!);
  const last = pointer.args.at(-1)!;
  const shared = annotationValue(decorations, Decoration.Patch) !== undefined;
  return { place: `${name}.${last.op === op.constant ? last.data : ""}`, stores: inst.op !== op.load, shared };
}

/** The accesses since the last barrier. */
class Pending {
  private readonly loads = new Set<string>();
  private readonly stores = new Set<string>();

  conflicts({ place, stores, shared }: Access): boolean {
    return stores ? this.loads.has(place) || (shared && this.stores.has(place)) : this.stores.has(place);
  }

  /** Adds accesses that no barrier can part. Returns whether they need one before them. */
  admit(accesses: readonly Access[]): boolean {
    const needsBarrier = accesses.some((access) => this.conflicts(access));
    if (needsBarrier) for (const set of [this.loads, this.stores]) set.clear();
    for (const { place, stores } of accesses) (stores ? this.stores : this.loads).add(place);
    return needsBarrier;
  }
}

/** The accesses of the blocks from `block`'s successors up to the next block that every thread passes once. */
function regionAfter(block: Block, isCommon: (block: Block) => boolean): Access[] {
  const region = new Set(block.successors.filter((next) => !isCommon(next)));
  for (const member of region) for (const next of member.successors) if (!isCommon(next)) region.add(next);
  return [...region].flatMap(({ insts }) => insts.flatMap((inst) => accessOf(inst) ?? []));
}

export function restorePatchBarriers(fn: Func): void {
  const loops = new Loops(fn.blocks, new Dominators(fn.blocks));
  const after = postDominators(fn.blocks);
  const isCommon = (block: Block): boolean => after.dominates(block.id, 0) && loops.of(block) === null;
  const pending = new Pending();
  const b = new Builder(fn);
  const barrier = (): Inst =>
    b.op(op.controlBarrier, b.u32(Scope.Workgroup), b.u32(Scope.Invocation), b.u32(MemorySemantics.Relaxed));
  for (const block of fn.blocks.filter(isCommon)) {
    b.block = block;
    for (const inst of block.insts.splice(0)) {
      const access = accessOf(inst);
      if (access && pending.admit([access])) barrier();
      b.append(inst);
    }
    if (pending.admit(regionAfter(block, isCommon))) barrier();
  }
}

/**
 * Games leave the descriptors that a draw does not use unbound or stale. Where one is not valid in the given state, and
 * a branch that the host can evaluate goes round its use, the output is specialised on that branch.
 *
 *   if (material.hasNormalMap) { sample(garbage) }   →   if (false) { … }
 */

import { Dominators } from "../analysis/dominators.js";
import { holds, isBuffer } from "../host/draw/known.js";
import type { Func } from "../ir/func.js";
import { DESCRIPTOR_USERS, isImageAccess } from "../ir/guest.js";
import type { Block, Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { BOOL } from "../ir/types.js";
import { simplify } from "../opt/simplify/index.js";
import type { ResourceContext } from "./context.js";
import type { Tracer } from "./trace/tracer.js";

export function skipUnboundResources(cx: ResourceContext): void {
  const { fn } = cx;
  if (!cx.descriptors || !cx.origins.hasState) return;
  if (fn.blocks.length === 1) return;
  skipAvoided(
    fn,
    cx.tracer,
    fn.withOp(DESCRIPTOR_USERS).filter((inst) => usesInvalidDescriptor(cx, inst)),
  );
}

/** Takes out those of some instructions that the state is known to go round. The output then depends on that. */
export function skipAvoided(fn: Func, tracer: Tracer, insts: readonly Inst[]): void {
  if (insts.length === 0) return;
  const dominators = new Dominators(fn.blocks);
  for (const block of new Set(insts.map((inst) => inst.block!))) foldGuard(fn, tracer, dominators, block);
  simplify(fn);
}

function usesInvalidDescriptor({ tracer, origins, descriptors }: ResourceContext, inst: Inst): boolean {
  return inst.args.some((arg, index) => {
    if (arg.op !== op.descriptor) return false;
    const words = tracer.all(arg.args)?.map((origin) => origins.known(origin));
    if (!words) return false;
    if (!words.every((word) => word !== undefined)) return true;
    return isImageAccess(inst) ? index === 1 && !holds(descriptors!, "image", words) : !isBuffer(descriptors!, words);
  });
}

/** Finds a branch on the way to a block that is known to go elsewhere. */
function foldGuard(fn: Func, tracer: Tracer, dominators: Dominators, start: Block): void {
  const { origins } = tracer;
  for (let block = start; block.id !== 0; block = fn.blocks[dominators.parent[block.id]!]!) {
    const from = block.predecessors[0]!;
    const branch = from.terminator!;
    const condition =
      block.predecessors.length === 1 && branch.op === op.branch ? tracer.word(branch.args[0]!) : undefined;
    const avoiding = Number(from.successors[1] === block);
    if (condition === undefined || origins.known(condition) !== avoiding) continue;
    branch.args[0] = fn.constant(BOOL, origins.specialize("branch", condition, 1, avoiding));
    return;
  }
}

/**
 * Merges the two copies of scalar work that lay under a mask, so that its result is again plainly the same in all
 * lanes, and a descriptor that it loaded can be traced.
 *
 *   if (c) a = load(p) else b = load(p);  x = phi(a, b)   →   x = load(p)
 */
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, resolve } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { overBudget } from "../../../support/budgets.js";

/** Scalar loads have `Reads` alone, and may move: the shader's own stores do not reach their cache. */
const STAYS = Effect.Writes | Effect.Pinned | Effect.Convergent | Effect.Predicated | Effect.Unique;

export function rejoinScalars(fn: Func, originals: Map<Inst, Inst>): void {
  if (originals.size === 0) return;
  let changed = false;
  for (const block of fn.blocks) {
    if (block.phis.length === 0) continue;
    const merged = new Map<Inst, Inst>();
    for (const phi of block.phis) phi.forward = merge(fn, block, phi.args, originals, merged, 1);
    if (merged.size > 0) block.insts = [...merged.values(), ...block.insts];
    const kept = block.phis.filter((phi) => phi.forward === null);
    changed ||= kept.length < block.phis.length;
    block.phis = kept;
  }
  if (changed) fn.resolveAll();
}

/** One value at the head of `block` for one from each predecessor, or null. `merged` has those made, by original. */
function merge(
  fn: Func,
  block: Block,
  incoming: readonly Inst[],
  originals: Map<Inst, Inst>,
  merged: Map<Inst, Inst>,
  depth: number,
): Inst | null {
  const first = resolve(incoming[0]!);
  if (incoming.every((value) => resolve(value) === first)) return first;
  const original = originals.get(first);
  if (original === undefined || first.op.effects & STAYS) return null;
  const values = incoming.map(resolve);
  if (!values.every((value) => originals.get(value) === original && value.op === first.op)) return null;
  if (overBudget("rejoinDepth", depth)) return null;
  if (merged.has(original)) return merged.get(original)!;

  const args: Inst[] = [];
  for (let i = 0; i < first.args.length; i++) {
    const operands = values.map((value) => value.args[i]!);
    const arg = merge(fn, block, operands, originals, merged, depth + 1);
    if (arg === null) return null;
    args.push(arg);
  }
  const inst = fn.create(first.op, first.type, args, first.data, first.offset);
  inst.flags = first.flags;
  inst.block = block;
  originals.set(inst, original);
  merged.set(original, inst);
  return inst;
}

/**
 * Moves the broadcasts that lead to an image's descriptor inward, to its index. The table's start and stride then stay
 * in sight, whatever the waves pass makes of a broadcast.
 *
 *   load(table + first((i & 15) * 64 + 32))   →   load(table + (first(i) & 15) * 64 + 32)
 *   first(globalLoad(address)[2])             →   scalarLoad(first(address))[2]
 */
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { IMAGE_OPS } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { U64 } from "../../../ir/types.js";
import { simplify } from "../../../opt/simplify/index.js";
import { asScalarLoads, SLOT_ARITHMETIC } from "../../../resources/trace/descriptor-words.js";
import { overBudget } from "../../../support/budgets.js";

const BROADCASTS = new OpSet([op.readFirstLane, op.readLane]);
/** The same in every lane, where their operands are. */
const INVARIANT = new OpSet([op.constant, op.userData, op.hostWord, op.descriptor, op.scalarLoad, op.scalarBufferLoad]);

export function exposeDescriptorIndexes(fn: Func): void {
  if (!fn.mayHave(BROADCASTS) || !fn.mayHave(IMAGE_OPS)) return;
  const behind = new Set(fn.withOp(IMAGE_OPS).flatMap(({ args }) => args.filter((arg) => arg.op === op.descriptor)));
  const words = new Set([...behind].flatMap(({ args }) => args));
  for (const value of behind) {
    if (INVARIANT.has(value.op) || SLOT_ARITHMETIC.has(value.op)) for (const arg of value.args) behind.add(arg);
  }
  const changed = rewriteOps(fn, BROADCASTS, (inst, b) => {
    if (!behind.has(inst)) return undefined;
    const source = words.has(inst) ? asScalarLoads(fn, [inst.args[0]!])[0]! : inst.args[0]!;
    if (source === inst.args[0]) return isOpened(source) ? broadcast(b, inst, source, 0) : undefined;
    if (source.op === op.scalarBufferLoad && !isInvariant(source.args[0]!)) return undefined;
    const place = source.args.map((arg) => broadcast(b, inst, arg, 0));
    return b.emit(source.op, source.type, place, source.data);
  });
  if (changed) simplify(fn);
}

/** Whether some of its operands need no broadcast, so that opening it adds none. */
function isOpened(value: Inst): boolean {
  return (
    SLOT_ARITHMETIC.has(value.op) &&
    (value.type === U64 || value.block === null || value.args.some((arg) => isInvariant(arg)))
  );
}

function isInvariant(value: Inst, depth = 0): boolean {
  if (!(INVARIANT.has(value.op) || SLOT_ARITHMETIC.has(value.op)) || overBudget("ownDescriptorDepth", depth))
    return false;
  return value.args.every((arg) => isInvariant(arg, depth + 1));
}

function broadcast(b: Builder, like: Inst, value: Inst, depth: number): Inst {
  if (isInvariant(value)) return value;
  if (isOpened(value) && !overBudget("ownDescriptorDepth", depth)) {
    const args = value.args.map((arg) => broadcast(b, like, arg, depth + 1));
    return b.emit(value.op, value.type, args, value.data);
  }
  const ofWord = (word: Inst): Inst => b.op(like.op, word, like.args[1]!);
  return value.type === U64 ? b.pack64(ofWord(b.low32(value)), ofWord(b.high32(value))) : ofWord(value);
}

/** Reductions of 64 bits, which travel between lanes as two words and are combined by the host as words too. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { U64 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { combine } from "./operations.js";

/** By comparison: what it is to choose the first operand where that holds, and the second. */
const EXTREMES = new Map<Op, Op[]>([
  [op.ult, [op.umin, op.umax]],
  [op.ugt, [op.umax, op.umin]],
  [op.slt, [op.smin, op.smax]],
  [op.sgt, [op.smax, op.smin]],
]);

/** For a select that gives one word of the lesser or the greater of two pairs. */
export function extremeOfPairs(
  { args }: Inst,
  plain: (value: Inst) => Inst,
): { operation: Op; half: number } | undefined {
  const [test, whenTrue, whenFalse] = args as [Inst, Inst, Inst];
  const operations = EXTREMES.get(test.op);
  if (!operations || test.args.some((pair) => pair.op !== op.pack64)) return undefined;
  const isWord = (arm: Inst, pair: number, half: number): boolean => plain(arm) === plain(test.args[pair]!.args[half]!);
  for (const half of [0, 1]) {
    const chosen = [0, 1].find((pair) => isWord(whenTrue, pair, half) && isWord(whenFalse, 1 - pair, half));
    if (chosen !== undefined) return { operation: operations[chosen]!, half };
  }
  return undefined;
}

/** What combines the low words, where the high ones are equal. */
export const onLowWords = (operation: Op): Op =>
  operation === op.smin ? op.umin : operation === op.smax ? op.umax : operation;

/** The two words, over all lanes. */
export function combinePairs(b: Builder, operation: Op, low: Inst, high: Inst): Inst[] {
  const kind = GroupOperation.Reduce;
  const all = (word: Inst): Inst => combine(b, operation, kind, word, b.bool(true));
  if (operation === op.iadd) {
    // Halves of the low word have room for their carries.
    const [lowest, middle] = [all(b.op(op.bitAnd, low, b.u32(0xffff))), all(b.op(op.lshr, low, b.u32(16)))];
    const sum = b.op(
      op.iadd,
      b.pack64(lowest, all(high)),
      b.op(op.shl, b.convert(op.uconvert, U64, middle), b.u32(16)),
    );
    return [b.low32(sum), b.high32(sum)];
  }
  const top = all(high);
  return [combine(b, onLowWords(operation), kind, low, b.op(op.ieq, high, top)), top];
}

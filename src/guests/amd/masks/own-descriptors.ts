/**
 * For waterfall loops that the lanes pass had to leave: gives each lane the image that it is waiting for, so that the
 * descriptor can be traced to its table whatever becomes of the broadcast.
 *
 *   s = readFirstLane(v);  under (s == v) { sample(load(s)) }   →   … under (s == v) { sample(load(v)) }
 */
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { isImageAccess } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { overBudget } from "../../../support/budgets.js";

export function useOwnDescriptors(fn: Func): void {
  const own = comparedBroadcasts(fn);
  if (own.size === 0) return;
  const withOwn = (b: Builder, value: Inst, depth: number): Inst => {
    if (own.has(value)) return own.get(value)!;
    const isLoad = value.op === op.scalarLoad || value.op === op.scalarBufferLoad;
    if (!(isLoad || value.op === op.descriptor || value.op.scalar)) return value;
    if (overBudget("ownDescriptorDepth", depth)) return value;
    const args = value.args.map((arg) => withOwn(b, arg, depth + 1));
    return args.every((arg, index) => arg === value.args[index])
      ? value
      : b.emit(value.op, value.type, args, value.data);
  };
  rewrite(fn, (inst, b) => {
    if (isImageAccess(inst)) inst.args = inst.args.map((arg) => (arg.op === op.descriptor ? withOwn(b, arg, 1) : arg));
    return undefined;
  });
}

/** The broadcasts that are compared with the value they came from, each with that value. */
function comparedBroadcasts(fn: Func): Map<Inst, Inst> {
  const own = new Map<Inst, Inst>();
  const wordsOf = (value: Inst): Inst[] => (value.op === op.pack64 ? value.args : [value]);
  const note = (reads: Inst[], others: Inst[]): void => {
    for (const [index, read] of reads.entries()) {
      const [source, other] = [read.args[0], others[index]];
      if (read.op !== op.readFirstLane || !other) continue;
      if (source === other || (source!.op === op.select && source!.args[1] === other)) own.set(read, other);
    }
  };
  fn.forEachInst((inst) => {
    if (inst.op !== op.ieq) return;
    const [first, second] = inst.args.map(wordsOf) as [Inst[], Inst[]];
    note(first, second);
    note(second, first);
  });
  return own;
}

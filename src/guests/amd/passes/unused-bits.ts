/**
 * Takes off a descriptor's words what only changes bits that no access reads. The descriptor then keeps its origin, and
 * the work that made those bits, often across lanes, dies.
 *
 *   sampler(s8, s9, s10, s11 | quadMask(exec) << 12)   →   sampler(s8, s9, s10, s11)
 */
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { DESCRIPTOR_USERS, descriptorOf, guestAccessOf, isImageAccess } from "../../../ir/guest.js";
import { possibleBits } from "../../../ir/identities/integer.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { simplify } from "../../../opt/simplify/index.js";
import { BUDGETS, overBudget } from "../../../support/budgets.js";
import type { Layouts } from "../descriptors/layouts.js";

const BITWISE = new OpSet([op.bitOr, op.bitXor, op.bitAnd, op.iadd]);
const FORKS = new OpSet([op.phi, op.select, op.masked]);

export function dropUnusedBits(fn: Func, layouts: Layouts): void {
  let changed = false;
  rewriteOps(fn, DESCRIPTOR_USERS, (inst, b) => {
    for (const [index, arg] of inst.args.entries()) {
      if (arg.op !== op.descriptor) continue;
      const unused = layouts.unused[roleOf(inst, index)];
      const words = arg.args.map((word, at) => (unused[at] ? agreeing(b, word, ~unused[at]) : word));
      if (words.every((word, at) => word === arg.args[at])) continue;
      inst.args[index] = descriptorOf(b, words);
      changed = true;
    }
    return undefined;
  });
  if (changed) simplify(fn);
}

function roleOf(user: Inst, index: number): keyof Layouts["unused"] {
  if (isImageAccess(user)) return index === 1 ? "image" : "sampler";
  return guestAccessOf(user)?.format === "descriptor" ? "typedBuffer" : "buffer";
}

/** A simpler value that has the same `used` bits. */
function agreeing(b: Builder, word: Inst, used: number): Inst {
  const bare = unpatched(word, used);
  if (bare.op === op.readFirstLane) {
    const source = agreeing(b, bare.args[0]!, used);
    return source === bare.args[0] ? bare : b.op(op.readFirstLane, source, bare.args[1]!);
  }
  if (!FORKS.has(bare.op)) return bare;
  const values = new Set([bare]);
  let only: Inst | undefined;
  for (const value of values) {
    if (overBudget("choiceForks", values.size)) return bare;
    if (FORKS.has(value.op))
      for (const arm of value.args.slice(Number(value.op !== op.phi))) values.add(unpatched(arm, used));
    else if (only) return bare;
    else only = value;
  }
  return only ?? bare;
}

function unpatched(word: Inst, used: number): Inst {
  let value = word;
  while (BITWISE.has(value.op)) {
    const [first, second] = value.args as [Inst, Inst];
    if (leavesAlone(value, second, first, used)) value = first;
    else if (leavesAlone(value, first, second, used)) value = second;
    else break;
  }
  return value;
}

function leavesAlone({ op: opcode }: Inst, patch: Inst, word: Inst, used: number): boolean {
  if (opcode === op.bitAnd) {
    const cleared =
      patch.op === op.bitNot ? bitsOf(patch.args[0]!) : patch.op === op.constant ? ~Number(patch.data) : -1;
    return (cleared & used) === 0;
  }
  const bits = bitsOf(patch);
  return (bits & used) === 0 && (opcode !== op.iadd || (bits & bitsOf(word)) === 0);
}

function bitsOf(value: Inst): number {
  return possibleBits(value, BUDGETS.unusedBitsDepth);
}

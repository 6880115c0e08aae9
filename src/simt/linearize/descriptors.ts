/**
 * Loads an image's descriptor again where its load no longer dominates its use. Only the index then passes through
 * phis, and the table stays in sight. Descriptors do not change while a shader runs.
 */
import type { Dominators } from "../../analysis/dominators.js";
import type { Func } from "../../ir/func.js";
import { IMAGE_OPS } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { SLOT_ARITHMETIC } from "../../resources/trace/descriptor-words.js";
import { overBudget } from "../../support/budgets.js";

export function reloadDescriptors(fn: Func, dominators: Dominators): void {
  for (const user of fn.withOp(IMAGE_OPS)) {
    const block = user.block!;
    const copies = new Map<Inst, Inst>();
    // Only the words' own load is repeated: an index may have come from memory that has changed since.
    const copyOf = (value: Inst, inAddress: boolean, depth: number): Inst => {
      const isLoad = !inAddress && (value.op === op.scalarLoad || value.op === op.scalarBufferLoad);
      const isRepeated = isLoad || SLOT_ARITHMETIC.has(value.op) || (value.op === op.descriptor && !inAddress);
      if (!isRepeated || overBudget("ownDescriptorDepth", depth)) return value;
      if (copies.has(value)) return copies.get(value)!;
      const args = value.args.map((arg) => copyOf(arg, inAddress || isLoad, depth + 1));
      const stays = dominators.dominates(value.block!.id, block.id) && args.every((arg, at) => arg === value.args[at]);
      const copy = stays ? value : fn.create(value.op, value.type, args, value.data, value.offset);
      if (!stays) {
        copy.block = block;
        block.insts.splice(block.insts.indexOf(user), 0, copy);
      }
      copies.set(value, copy);
      return copy;
    };
    user.args = user.args.map((arg) => (arg.op === op.descriptor ? copyOf(arg, false, 0) : arg));
  }
}

/**
 * A descriptor's words as tracing sees them. Descriptors do not change while a shader runs, so one that a compiler
 * fetched with a vector load can be traced as if a scalar load had. What is made here lies in no block.
 */
import type { Func } from "../../ir/func.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";

export function asScalarLoads(fn: Func, words: readonly Inst[]): Inst[] {
  return words.map((word) => {
    const [load, index] = word.op === op.extract ? [word.args[0]!, op.extract.of(word)[0]!] : [word, 0];
    const [, base, record, offset, scalarOffset] = load.args as [Inst, Inst, Inst, Inst, Inst];
    if (load.op === op.globalLoad && op.globalLoad.of(load).bytes >= 4) {
      return fn.create(op.scalarLoad, U32, [base], index);
    }
    if (load.op !== op.bufferLoad) return word;
    const { bytes, format } = op.bufferLoad.of(load);
    if (bytes < 4 || format !== undefined || !hasBits(record, 0)) return word;
    return fn.create(op.scalarBufferLoad, U32, [base, fn.create(op.iadd, U32, [offset, scalarOffset])], index);
  });
}

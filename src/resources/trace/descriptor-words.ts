/**
 * A descriptor's words as tracing sees them. Descriptors do not change while a shader runs, so one that a compiler
 * fetched with a vector load can be traced as if a scalar load had. What is made here lies in no block.
 */
import type { TableSource } from "../../host/reflection.js";
import type { Func } from "../../ir/func.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { termsOf } from "./addresses.js";

/** What leads from an index to the address of its slot, and from a slot's word to a patched one. */
export const SLOT_ARITHMETIC = new OpSet([op.iadd, op.imul, op.shl, op.bitAnd, op.bitOr, op.umin, op.pack64]);

/** The load of a descriptor's first word, if all its words lie in a row. The code may have changed fixed bits of them. */
export function slotLoadOf(
  fn: Func,
  words: readonly Inst[],
): { load: Inst; patches: TableSource["patches"] } | undefined {
  const patches: TableSource["patches"] = [];
  const unpatched = words.map((patched, word) => {
    let [value, keep, set] = [patched, -1, 0];
    for (
      ;
      (value.op === op.bitAnd || value.op === op.bitOr) && value.args[1]!.op === op.constant;
      value = value.args[0]!
    ) {
      const bits = Number(value.args[1]!.data);
      if (value.op === op.bitAnd) keep &= bits;
      else set |= bits & keep;
    }
    if (value !== patched) patches.push({ word, keep: keep >>> 0, set: set >>> 0 });
    return value;
  });
  const loads = asScalarLoads(fn, unpatched);
  const [load] = loads as [Inst];
  if (load.op !== op.scalarLoad && load.op !== op.scalarBufferLoad) return undefined;
  const [terms, start] = placeOf(load);
  const inRow = loads.every(
    (other, word) => other.op === load.op && `${placeOf(other)}` === `${[terms, start + 4 * word]}`,
  );
  return inRow ? { load, patches } : undefined;
}

/** The address of a loaded word: what varies in it, as a text to compare, and the rest. */
function placeOf(load: Inst): [varying: string, constant: number] {
  const terms = termsOf(load.args.at(-1)!);
  const varying = terms
    .filter((term) => term.op !== op.constant)
    .concat(load.args.slice(0, -1).flatMap(({ args }) => args));
  const constants = terms
    .filter((term) => term.op === op.constant)
    .map(({ data }) => Number(BigInt.asIntN(32, BigInt(data as number))));
  return [
    varying.map(outline).sort().join(" "),
    constants.reduce((sum, bytes) => sum + bytes, 4 * op.scalarLoad.of(load)),
  ];
}

/** Copies of one computation have the same. */
function outline(value: Inst): string {
  const isScaled = SLOT_ARITHMETIC.has(value.op) && value.args[1]!.op === op.constant;
  return isScaled ? `${value.op.name}(${outline(value.args[0]!)} ${value.args[1]!.data})` : `%${value.id}`;
}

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

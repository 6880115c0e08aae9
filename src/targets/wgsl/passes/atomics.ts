/** Atomic operations on an `atomic<u32>`. Those that WGSL lacks for that type are loops around a compare-exchange. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, pointeeOf, type ScalarType, structType, U32, VOID } from "../../../ir/types.js";
import { byOperation } from "../../text/expression.js";
import { callBuiltin, lacks, wgslOps } from "../module.js";

const BUILT_IN = byOperation([
  ...[op.atomicExchange, op.atomicAnd, op.atomicOr, op.atomicXor].map((row) => [row.name, row] as const),
  ["atomicAdd", op.atomicAdd, op.atomicIncrement],
  ["atomicSub", op.atomicSub, op.atomicDecrement],
  ["atomicMin", op.atomicUMin],
  ["atomicMax", op.atomicUMax],
]);

const BY_LOOP: ReadonlyMap<Op, Op> = new Map<Op, Op>([
  [op.atomicSMin, op.smin],
  [op.atomicSMax, op.smax],
  [op.atomicFAdd, op.fadd],
  [op.atomicFMin, op.nmin],
  [op.atomicFMax, op.nmax],
]);

/** WGSL's own struct, which has no name. It is taken apart at once, so that it never has to be declared. */
const EXCHANGE_RESULT = structType([]);

export function callAtomic(b: Builder, name: string, word: Inst, ...values: Inst[]): Inst {
  return callBuiltin(b, wgslOps.wgslWrite, name, name === "atomicStore" ? VOID : U32, [word, ...values]);
}

/** Does what `inst` does, to `word`. */
export function lowerAtomic(b: Builder, inst: Inst, word: Inst): Inst | null {
  const type = pointeeOf(inst.args[0]!) as ScalarType;
  if (type.bits !== 32) throw lacks(`${type.bits}-bit atomics`, inst);
  const call = (name: string, ...values: Inst[]): Inst => callAtomic(b, name, word, ...values);
  const operand = (index: number): Inst => b.bitcast(U32, inst.args[index] ?? b.u32(1));
  if (inst.op === op.atomicLoad) return b.bitcast(type, call("atomicLoad"));
  if (inst.op === op.atomicStore) {
    call("atomicStore", operand(3));
    return null;
  }
  const name = BUILT_IN.get(inst.op);
  if (name !== undefined) return b.bitcast(type, call(name, operand(3)));
  const combine = BY_LOOP.get(inst.op);
  const [old] = b.doWhile([combine === undefined ? operand(5) : call("atomicLoad")], ([expected]) => {
    const wanted = combine === undefined ? operand(4) : b.op(combine, b.bitcast(type, expected!), inst.args[3]!);
    const args = [word, expected!, b.bitcast(U32, wanted)];
    const result = callBuiltin(b, wgslOps.wgslWrite, "atomicCompareExchangeWeak", EXCHANGE_RESULT, args);
    const found = callBuiltin(b, wgslOps.wgslPure, ".old_value", U32, [result]);
    const failed = b.not(callBuiltin(b, wgslOps.wgslPure, ".exchanged", BOOL, [result]));
    // A weak exchange may fail although the values were equal.
    return { values: [found], again: combine === undefined ? b.and(failed, b.op(op.ieq, found, expected!)) : failed };
  });
  return b.bitcast(type, old!);
}

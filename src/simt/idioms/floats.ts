/** Reductions of floats, in the forms that give the guest's very bits. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { combine, OPERATIONS } from "./operations.js";

interface FloatOperation {
  /** What compilers give the lanes that are switched off. A wave that has only these combines them to the same. */
  readonly fillers: readonly number[];
  /** The same operation on integers that are ordered as the floats are. Without it, the order of the lanes matters. */
  readonly onKeys?: Op;
}

export const FLOAT_OPERATIONS = new Map<Op, FloatOperation>([
  [op.nmin, { fillers: [0x7f80_0000, 0x7f7f_ffff], onKeys: op.smin }],
  [op.nmax, { fillers: [0xff80_0000, 0xff7f_ffff, 0], onKeys: op.smax }],
  [op.fadd, { fillers: [0, 0x8000_0000] }],
  [op.fmul, { fillers: [0x3f80_0000] }],
]);

/** The host's own minimum may take either zero, and is undefined on NaNs. A NaN's key is the identity, which is a NaN's. */
export function reduceByKeys(b: Builder, onKeys: Op, bits: Inst): Inst {
  const key = (word: Inst): Inst => b.op(op.bitXor, word, b.op(op.lshr, b.op(op.ashr, word, b.u32(31)), b.u32(1)));
  const isNan = b.op(op.ugt, b.op(op.bitAnd, bits, b.u32(0x7fff_ffff)), b.u32(0x7f80_0000));
  const own = b.select(isNan, b.u32(OPERATIONS.get(onKeys)!.identity), key(bits));
  return key(combine(b, onKeys, GroupOperation.Reduce, own, b.bool(true)));
}

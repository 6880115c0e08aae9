/** A fused multiply-add from plain operations, by rounding to odd (Boldo and Melquiond, 2008). */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { twoSum } from "../../ir/two-sum.js";
import { F16, F32, F64, U32, U64 } from "../../ir/types.js";

/** An inexact sum gets an odd last bit, so that rounding it again at a coarser place does no harm. */
function sumToOdd(b: Builder, x: Inst, y: Inst): Inst {
  const [sum, error] = twoSum(b, x, y);
  const type = sum.type === F64 ? U64 : U32;
  const [bits, errorBits] = [b.bitcast(type, sum), b.bitcast(type, error)];
  const roundedAway = b.op(op.ashr, b.op(op.bitXor, bits, errorBits), b.u32(type.bits - 1));
  const odd = b.op(op.bitOr, b.op(op.iadd, bits, roundedAway), b.int(type, 1));
  return b.select(b.op(op.fone, error, b.float(sum.type, 0)), b.bitcast(sum.type, odd), sum);
}

/** Two parts of at most 26 bits each, so that their products are exact. */
function split(b: Builder, x: Inst): [high: Inst, low: Inst] {
  const rounded = b.op(op.iadd, b.bitcast(U64, x), b.u64(2 ** 26));
  const high = b.bitcast(F64, b.op(op.bitAnd, rounded, b.u64(-(2 ** 27))));
  return [high, b.op(op.fsub, x, high)];
}

function fuseDoubles(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  const product = b.op(op.fmul, x, y);
  const ys = split(b, y);
  const partials = split(b, x).flatMap((part) => ys.map((other) => b.op(op.fmul, part, other)));
  const productError = partials.reduce((sum, partial) => b.op(op.fadd, sum, partial), b.op(op.fneg, product));
  const [sum, sumError] = twoSum(b, product, z);
  const rest = sumToOdd(b, sumError, productError);
  // The rest is NaN where something was infinite, and adding a zero could change the sign of one.
  const matters = b.and(b.op(op.fone, rest, b.float(F64, 0)), b.not(b.op(op.isInf, rest)));
  const productIsNumber = b.op(op.foeq, b.op(op.fadd, b.op(op.fsub, x, x), b.op(op.fsub, y, y)), b.float(F64, 0));
  return b.select(b.and(b.op(op.isInf, z), productIsNumber), z, b.select(matters, b.op(op.fadd, sum, rest), sum));
}

export function fuse(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  if (x.type === F64) return fuseDoubles(b, x, y, z);
  const widen = (value: Inst): Inst => b.convert(op.fconvert, x.type === F16 ? F32 : F64, value);
  return b.convert(op.fconvert, x.type, sumToOdd(b, b.op(op.fmul, widen(x), widen(y)), widen(z)));
}

import type { Builder } from "./builder.js";
import type { Inst } from "./inst.js";
import { op } from "./ops/index.js";
import { F64, U32, U64 } from "./types.js";

/** The rounded sum of two floats, and exactly what rounding took from it (Knuth). */
export function twoSum(b: Builder, x: Inst, y: Inst): [sum: Inst, error: Inst] {
  const sum = b.op(op.fadd, x, y);
  const fromY = b.op(op.fsub, sum, x);
  return [sum, b.op(op.fadd, b.op(op.fsub, x, b.op(op.fsub, sum, fromY)), b.op(op.fsub, y, fromY))];
}

/** An inexact sum gets an odd last bit, so that rounding it again at a coarser place does no harm. */
export function sumToOdd(b: Builder, x: Inst, y: Inst): Inst {
  const [sum, error] = twoSum(b, x, y);
  const type = sum.type === F64 ? U64 : U32;
  const [bits, errorBits] = [b.bitcast(type, sum), b.bitcast(type, error)];
  const roundedAway = b.op(op.ashr, b.op(op.bitXor, bits, errorBits), b.u32(type.bits - 1));
  const odd = b.op(op.bitOr, b.op(op.iadd, bits, roundedAway), b.int(type, 1));
  return b.select(b.op(op.fone, error, b.float(sum.type, 0)), b.bitcast(sum.type, odd), sum);
}

/** x × y + z for halves that are held as f32, fit to be rounded to a half. Their product is exact. */
export function fmaOfHalves(b: Builder, x: Inst, y: Inst, z: Inst): Inst {
  return sumToOdd(b, b.op(op.fmul, x, y), z);
}

/**
 * Directed rounding, which Vulkan lacks. The nearest result is computed with its exact error, and moved by one step
 * where the error shows that it lies on the wrong side.
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { intType, scalarOf } from "../../../ir/types.js";

/** Whether the exact value lies above or below its rounding. */
export interface Residue {
  above: Inst;
  below: Inst;
}

/** `bits` are a float's, of a width that ends at `signBit`. The mode is RM, RP or RZ. */
export function stepBits(b: Builder, mode: string, bits: Inst, signBit: number, { above, below }: Residue): Inst {
  const negative = b.op(op.uge, bits, b.int(bits.type, 2 ** signBit));
  const wrong = mode === "RP" ? above : mode === "RM" ? below : b.select(negative, above, below);
  const outward = mode === "RZ" ? b.bool(false) : mode === "RM" ? negative : b.not(negative);
  const step = b.select(outward, b.int(bits.type, 1), b.int(bits.type, -1));
  return b.select(wrong, b.op(op.iadd, bits, step), bits);
}

export function redirect(b: Builder, mode: string, nearest: Inst, residue: Residue): Inst {
  const width = scalarOf(nearest.type).bits;
  return b.bitcast(nearest.type, stepBits(b, mode, b.bitcast(intType(width), nearest), width - 1, residue));
}

/** Knuth's two-sum: the rounded sum, and what the rounding lost. */
function twoSum(b: Builder, x: Inst, y: Inst): [Inst, Inst] {
  const sum = b.op(op.fadd, x, y);
  const fromY = b.op(op.fsub, sum, x);
  const lostOfX = b.op(op.fsub, x, b.op(op.fsub, sum, fromY));
  return [sum, b.op(op.fadd, lostOfX, b.op(op.fsub, y, fromY))];
}

function twoProduct(b: Builder, x: Inst, y: Inst): [Inst, Inst] {
  const product = b.op(op.fmul, x, y);
  return [product, b.op(op.fma, x, y, b.op(op.fneg, product))];
}

/** Boldo and Muller's error of a fused multiply-add. */
function fmaWithError(b: Builder, x: Inst, y: Inst, z: Inst): [Inst, Inst] {
  const result = b.op(op.fma, x, y, z);
  const [product, productError] = twoProduct(b, x, y);
  const [small, smallError] = twoSum(b, z, productError);
  const [large, largeError] = twoSum(b, product, small);
  return [result, b.op(op.fadd, b.op(op.fadd, b.op(op.fsub, large, result), largeError), smallError)];
}

/** x × y + z in a rounding mode. An addition has no `y`, and a multiplication no `z`. */
export function roundedArithmetic(b: Builder, mode: string, x: Inst, y: Inst | undefined, z: Inst | undefined): Inst {
  if (mode === "RN") return !y ? b.op(op.fadd, x, z!) : !z ? b.op(op.fmul, x, y) : b.op(op.fma, x, y, z);
  // Rounding down is rounding the negation up, which also gives an exact zero its sign.
  if (mode === "RM") return b.op(op.fneg, roundedArithmetic(b, "RP", b.op(op.fneg, x), y, z && b.op(op.fneg, z)));
  const [nearest, lost] = !y ? twoSum(b, x, z!) : !z ? twoProduct(b, x, y) : fmaWithError(b, x, y, z);
  const overflowed = [x, y, z].reduce(
    (test, operand) => (operand ? b.and(test!, b.not(b.op(op.isInf, operand))) : test),
    b.op(op.isInf, nearest),
  )!;
  const error = b.select(overflowed, b.op(op.fneg, nearest), lost);
  const zero = b.float(x.type, 0);
  return redirect(b, mode, nearest, { above: b.op(op.fogt, error, zero), below: b.op(op.folt, error, zero) });
}

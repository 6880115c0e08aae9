/** Directed rounding, in the mode that an instruction names. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { twoSum } from "../../../ir/two-sum.js";
import { intType, scalarOf } from "../../../ir/types.js";
import { fmaError, twoProduct } from "../../shared/rounding.js";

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

function fmaWithError(b: Builder, x: Inst, y: Inst, z: Inst): [Inst, Inst] {
  const result = b.op(op.fma, x, y, z);
  return [result, fmaError(b, result, twoProduct(b, x, y), z)];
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

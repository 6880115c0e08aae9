/**
 * What rounding to nearest took from a result, exactly. Vulkan has no directed rounding, so a guest moves the nearest
 * result by one place where this shows that it lies on the wrong side. For sums there is `twoSum`.
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { twoSum } from "../../ir/two-sum.js";

export function twoProduct(b: Builder, x: Inst, y: Inst): [product: Inst, error: Inst] {
  const product = b.op(op.fmul, x, y);
  return [product, b.op(op.fma, x, y, b.op(op.fneg, product))];
}

/** x × y + z less `nearest`, its rounding, given the `twoProduct` of x and y (Boldo and Muller, 2011). */
export function fmaError(b: Builder, nearest: Inst, [product, productError]: [Inst, Inst], z: Inst): Inst {
  const [small, smallError] = twoSum(b, z, productError);
  const [large, largeError] = twoSum(b, product, small);
  return b.op(op.fadd, b.op(op.fadd, b.op(op.fsub, large, nearest), largeError), smallError);
}

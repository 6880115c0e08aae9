import type { Builder } from "./builder.js";
import type { Inst } from "./inst.js";
import { op } from "./ops/index.js";

/** The rounded sum of two floats, and exactly what rounding took from it (Knuth). */
export function twoSum(b: Builder, x: Inst, y: Inst): [sum: Inst, error: Inst] {
  const sum = b.op(op.fadd, x, y);
  const fromY = b.op(op.fsub, sum, x);
  return [sum, b.op(op.fadd, b.op(op.fsub, x, b.op(op.fsub, sum, fromY)), b.op(op.fsub, y, fromY))];
}

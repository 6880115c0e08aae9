/** Comparisons by the code that GPUs give them: a bit each for less, equal, greater and, for floats, unordered. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

const Outcome = { Ordered: 7, Unordered: 8, Any: 15 } as const;

/** By the ordered outcomes, from 1 to 6. */
const COMPARISONS: readonly (readonly [unsigned: Op, signed: Op, ordered: Op, orUnordered: Op])[] = [
  [op.ult, op.slt, op.folt, op.fult],
  [op.ieq, op.ieq, op.foeq, op.fueq],
  [op.ule, op.sle, op.fole, op.fule],
  [op.ugt, op.sgt, op.fogt, op.fugt],
  [op.ine, op.ine, op.fone, op.fune],
  [op.uge, op.sge, op.foge, op.fuge],
];

export function integerTest(b: Builder, outcomes: number, signed: boolean, x: Inst, y: Inst): Inst {
  const row = COMPARISONS[outcomes - 1];
  return row === undefined ? b.bool(outcomes !== 0) : b.op(row[signed ? 1 : 0], x, y);
}

export function floatTest(b: Builder, outcomes: number, x: Inst, y: Inst): Inst {
  const row = COMPARISONS[(outcomes & Outcome.Ordered) - 1];
  if (row !== undefined) return b.op(row[outcomes & Outcome.Unordered ? 3 : 2], x, y);
  if (outcomes === 0 || outcomes === Outcome.Any) return b.bool(outcomes !== 0);
  const unordered = b.or(b.op(op.isNan, x), b.op(op.isNan, y));
  return outcomes === Outcome.Unordered ? unordered : b.not(unordered);
}

/** The conditions of the compares, by the names that mnemonics give them. */

import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import type { Arithmetic } from "../lift/arithmetic.js";

export const INTEGER_CONDITIONS: Record<string, readonly [unsigned: Op, signed: Op]> = {
  eq: [op.ieq, op.ieq],
  ne: [op.ine, op.ine],
  lg: [op.ine, op.ine],
  lt: [op.ult, op.slt],
  le: [op.ule, op.sle],
  gt: [op.ugt, op.sgt],
  ge: [op.uge, op.sge],
};

const FLOAT_CONDITIONS: Record<string, Op> = {
  lt: op.folt,
  eq: op.foeq,
  le: op.fole,
  gt: op.fogt,
  lg: op.fone,
  ge: op.foge,
  nge: op.fult,
  nlg: op.fueq,
  ngt: op.fule,
  nle: op.fugt,
  neq: op.fune,
  nlt: op.fuge,
};

type Test = (b: Arithmetic, x: Inst, y: Inst) => Inst;

const unordered: Test = (b, x, y) => (x === y ? b.isNan(x) : b.or(b.isNan(x), b.isNan(y)));

/** The test of `v_cmp_CONDITION_TYPE`. */
export function vectorCondition(condition: string, type: string): Test {
  if (condition === "f") return (b) => b.bool(false);
  if (condition === "t" || condition === "tru") return (b) => b.bool(true);
  if (condition === "u") return unordered;
  if (condition === "o") return (b, x, y) => b.not(unordered(b, x, y));
  const signedness = type.startsWith("i") ? 1 : 0;
  const opcode = type.startsWith("f") ? FLOAT_CONDITIONS[condition]! : INTEGER_CONDITIONS[condition]![signedness];
  return (b, x, y) => b.on(opcode, x, y);
}

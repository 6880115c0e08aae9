import type { Uses } from "../../../../src/analysis/uses.js";
import type { Inst } from "../../../../src/ir/inst.js";
import { op } from "../../../../src/ir/ops/index.js";
import { isScalar, scalarOf, type Type } from "../../../../src/ir/types.js";

const MOVES: ReadonlySet<Inst["op"]> = new Set([op.bitcast, op.extract, op.construct, op.select, op.phi, op.copy]);

export const isNumeric = (type: Type): boolean => isScalar(type) || type.kind === "vector";

export const isFloat = ({ type }: Inst): boolean => isNumeric(type) && scalarOf(type).kind === "float";

/** A register has no type, so only what becomes of its bits tells that they are a float's. */
export function becomesFloat(inst: Inst, uses: Uses, depth = 4): boolean {
  return (
    isFloat(inst) ||
    (depth > 0 && uses.of(inst).some((user) => MOVES.has(user.op) && becomesFloat(user, uses, depth - 1)))
  );
}

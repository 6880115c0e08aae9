/** Booleans and selection. */
import { SpvOp } from "../../spirv-binary/enums.js";
import { family, type OpRow, row } from "../op.js";

function connective(spirv: number, meaning: (a: boolean, b: boolean) => boolean): OpRow {
  return { type: "bool bool -> same", spirv, commutative: true, scalar: () => (a, b) => Number(meaning(!!a, !!b)) };
}

export const logicOps = family({
  not: row({ type: "bool -> same", spirv: SpvOp.LogicalNot, scalar: () => (a) => Number(!a) }),
  and: row(connective(SpvOp.LogicalAnd, (a, b) => a && b)),
  or: row(connective(SpvOp.LogicalOr, (a, b) => a || b)),
  xor: row(connective(SpvOp.LogicalNotEqual, (a, b) => a !== b)),
  xnor: row(connective(SpvOp.LogicalEqual, (a, b) => a === b)),
  /** A vector of conditions selects by component. */
  select: row({
    type: "bool any any -> given",
    spirv: SpvOp.Select,
    evaluate: ([condition, whenTrue, whenFalse]) => {
      if (typeof condition !== "object") return condition ? whenTrue! : whenFalse!;
      return condition.map((bit, index) => ((bit ? whenTrue : whenFalse) as number[])[index]!);
    },
  }),
  anyOf: row({
    type: "bool -> given",
    spirv: SpvOp.Any,
    evaluate: ([bits]) => Number((bits as number[]).some(Boolean)),
  }),
  allOf: row({
    type: "bool -> given",
    spirv: SpvOp.All,
    evaluate: ([bits]) => Number((bits as number[]).every(Boolean)),
  }),
});

/** The conditions of the compares, by the names that mnemonics give them. */

import type { Inst } from "../../../ir/inst.js";
import { floatTest, integerTest } from "../../shared/compare.js";
import { INTEGER, ORDERED, UNORDERED } from "../isa/compare-rows.js";
import type { Arithmetic } from "../lift/arithmetic.js";

/** The test of `v_cmp_CONDITION_TYPE` or `s_cmp_CONDITION_TYPE`. */
export function conditionTest(condition: string, type: string): (b: Arithmetic, x: Inst, y: Inst) => Inst {
  if (!type.startsWith("f")) {
    const outcomes = INTEGER.indexOf(condition === "lg" ? "ne" : condition);
    const signed = type.startsWith("i");
    return (b, x, y) => integerTest(b, outcomes, signed, x, y);
  }
  const outcomes = [...ORDERED, ...UNORDERED].indexOf(condition);
  return (b, x, y) => {
    if (x !== y || (condition !== "u" && condition !== "o")) return floatTest(b, outcomes, x, y);
    return condition === "u" ? b.isNan(x) : b.not(b.isNan(x));
  };
}

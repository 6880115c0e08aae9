/** The meaning of a pure instruction on whole values, from its row of the opcode table. */
import type { Scalar, Value } from "../ir/bits.js";
import type { Inst } from "../ir/inst.js";
import type { ScalarFunction } from "../ir/op.js";

export type Meaning = (args: readonly Value[]) => Value;

/** Null for an instruction whose row has no meaning but on components. */
export function meaningOf(inst: Inst): Meaning | null {
  const { evaluate } = inst.op;
  return evaluate === undefined ? null : (args) => evaluate(args, inst);
}

/** Applies a function to each component. A scalar operand, such as a bit field's offset, serves them all. */
export function componentwise(meaning: ScalarFunction): Meaning {
  const at = (value: Value | undefined, index: number): Scalar =>
    (typeof value === "object" ? value[index] : value) as Scalar;
  return ([a, b, c, d]) => {
    const component = (_: unknown, index: number): Scalar =>
      meaning(at(a, index), at(b, index), at(c, index), at(d, index));
    return typeof a === "object" ? a.map(component) : component(a, 0);
  };
}

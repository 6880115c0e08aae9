import { type OperandKind, type Row, Trait } from "./opcode.js";

// The vector compares, which come in runs of conditions on one type. Each has a `v_cmpx_` twin, 16 numbers on.

// Each list is in the order of the conditions' codes.
export const ORDERED = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o"];
export const UNORDERED = ["u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
export const INTEGER = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
const INTEGER_16 = INTEGER.slice(1, -1);

type Run = readonly [first: number, conditions: readonly string[], type: string, ...sources: OperandKind[]];

const RUNS: readonly Run[] = [
  [0, ORDERED, "f32", "f32", "f32"],
  [8, UNORDERED, "f32", "f32", "f32"],
  [32, ORDERED, "f64", "f64", "f64"],
  [40, UNORDERED, "f64", "f64", "f64"],
  [128, INTEGER, "i32", "b32", "b32"],
  [136, ["class"], "f32", "f32", "b32"],
  [137, INTEGER_16, "i16", "b16", "b16"],
  [143, ["class"], "f16", "f16", "b32"],
  [160, INTEGER, "i64", "b64", "b64"],
  [168, ["class"], "f64", "f64", "b32"],
  [169, INTEGER_16, "u16", "b16", "b16"],
  [192, INTEGER, "u32", "b32", "b32"],
  [200, ORDERED, "f16", "f16", "f16"],
  [224, INTEGER, "u64", "b64", "b64"],
  [232, UNORDERED, "f16", "f16", "f16"],
];

/** The VOPC opcodes, which have the same numbers in VOP3. */
export function compareRows(): Row[] {
  return RUNS.flatMap(([first, conditions, type, ...sources]) =>
    conditions.flatMap((condition, index): Row[] => {
      const name = `${condition}_${type}`;
      return [
        { name: `v_cmp_${name}`, number: first + index, results: ["mask"], sources, traits: 0 },
        { name: `v_cmpx_${name}`, number: first + index + 16, results: ["mask"], sources, traits: Trait.exec },
      ];
    }),
  );
}

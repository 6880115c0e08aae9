/** The opcode table read backwards, from SPIR-V to rows, and what it says of specialisation constants. */
import { SpvOp } from "../spirv-binary/enums.js";
import type { Scalar, Value } from "./bits.js";
import { Inst, NO_OFFSET } from "./inst.js";
import { Global } from "./module.js";
import type { Literals, Op } from "./op.js";
import { op } from "./ops/index.js";
import { scalarOf } from "./types.js";

function rowsBy(field: "spirv" | "glsl"): (number: number) => Op | undefined {
  let rows: Map<number, Op> | undefined;
  return (number) => {
    rows ??= new Map(Object.values<Op>(op).map((row) => [row[field], row]));
    return rows.get(number);
  };
}

export const rowOfOpcode = rowsBy("spirv");
export const rowOfGlsl = rowsBy("glsl");

export interface SpecOperation {
  row: Op;
  args: Global[];
  literals: Literals | null;
}

/** How a specialisation constant follows from others; undefined where it does not, or by an opcode without a row. */
export function specOperation({ opcode, operands }: Global): SpecOperation | undefined {
  if (opcode !== SpvOp.SpecConstantComposite && opcode !== SpvOp.SpecConstantOp) return undefined;
  const isComposite = opcode === SpvOp.SpecConstantComposite;
  const row = isComposite ? op.construct : rowOfOpcode(operands[0] as number);
  const args = operands.filter((operand) => operand instanceof Global);
  const literals = isComposite ? [] : operands.slice(1).filter((operand) => typeof operand === "number");
  return row && { row, args, literals: literals.length > 0 ? literals : null };
}

/** The value of such a constant, given the values of those that it follows from; null where that is not known. */
export function derivedValue(global: Global, known = (arg: Global): Value | null => arg.value): Value | null {
  const operation = specOperation(global);
  if (operation === undefined || operation.args.some((arg) => known(arg) === null)) return null;
  const { row, args, literals } = operation;
  const values = args.map((arg) => known(arg)!);
  if (row.evaluate !== undefined) {
    const leaves = args.map((arg) => new Inst(0, op.global, arg.type, [], arg, NO_OFFSET));
    return row.evaluate(values, new Inst(0, row, global.type, leaves, literals, NO_OFFSET));
  }
  if (row.scalar === undefined) return null;
  const meaning = row.scalar(scalarOf(args[0]!.type), scalarOf(global.type));
  const apply = (parts: Value[]): Scalar => meaning(...(parts as [Scalar, Scalar, Scalar, Scalar]));
  if (typeof values[0] !== "object") return apply(values);
  return values[0].map((_, index) => apply(values.map((value) => (value as Value[])[index]!)));
}

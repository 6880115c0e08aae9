/** Building and taking apart vectors, matrices, arrays and structs. */
import { SpvOp } from "../../spirv-binary/enums.js";
import type { Value } from "../bits.js";
import { family, type Literals, row } from "../op.js";

const partsOf = (value: Value | undefined): readonly Value[] => value as readonly Value[];

function inserted(composite: Value, path: Literals, part: Value): Value {
  if (path.length === 0) return part;
  return partsOf(composite).map((old, index) => (index === path[0] ? inserted(old, path.slice(1), part) : old));
}

export const compositeOps = family({
  /** A vector may be made of shorter vectors. */
  construct: row({
    type: "... -> given",
    spirv: SpvOp.CompositeConstruct,
    evaluate: (args, inst) => (inst.type.kind === "vector" ? args.flat() : args.slice()),
  }),
  /** Its data is the path of indexes. */
  extract: row<Literals>({
    type: "any -> given",
    spirv: SpvOp.CompositeExtract,
    evaluate: ([composite], inst) => (inst.data as Literals).reduce((part, at) => partsOf(part)[at]!, composite!),
  }),
  /** Part, then composite. Its data is the path of indexes. */
  insert: row<Literals>({
    type: "any any -> given",
    spirv: SpvOp.CompositeInsert,
    evaluate: ([part, composite], inst) => inserted(composite!, inst.data as Literals, part!),
  }),
  /** Its data numbers the components of both vectors in a row. */
  swizzle: row<Literals>({
    type: "any any -> given",
    spirv: SpvOp.VectorShuffle,
    evaluate: (args, inst) => {
      const both = args.flat();
      return (inst.data as Literals).map((index) => both[index] ?? both[0]!);
    },
  }),
  /** A copy as a type of the same shape with another layout. */
  copyLogical: row({ type: "any -> given", spirv: SpvOp.CopyLogical, evaluate: (args) => args[0]! }),
  extractDynamic: row({
    type: "any int -> given",
    spirv: SpvOp.VectorExtractDynamic,
    evaluate: ([vector, index]) => partsOf(vector)[Number(index)] ?? partsOf(vector)[0]!,
  }),
  insertDynamic: row({
    type: "any any int -> same",
    spirv: SpvOp.VectorInsertDynamic,
    evaluate: ([vector, part, index]) => inserted(vector!, [Number(index)], part!),
  }),
});

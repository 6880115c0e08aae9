/** Where the parts of a type lie in memory: as SPIR-V's decorations say. */
import { annotationValue, type Decorated } from "../../ir/module.js";
import { type ArrayType, isScalar, type ScalarType, type StructType, type Type } from "../../ir/types.js";
import { Decoration } from "../../spirv-binary/enums.js";
import { partCount } from "./values.js";

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

/** A type in memory. Without decorations, as in workgroup memory, its parts are packed into whole words. */
export interface Placed {
  readonly type: Type;
  /** The struct member that it is in, whose decorations lay its matrices out. */
  readonly member?: Decorated;
  /** The distance between its components, where it is a column of a row-major matrix. */
  readonly componentStride?: number;
}

function scalarBytes({ bits }: ScalarType): number {
  return bits === 1 ? 4 : bits / 8;
}

function packedBytes(type: Type): number {
  if (isScalar(type)) return scalarBytes(type);
  if (type.kind !== "struct") return partCount(type) * elements({ type }).stride;
  const last = type.members.length - 1;
  return last < 0 ? 0 : memberOffset(type, last) + roundUp(packedBytes(type.members[last]!.type), 4);
}

export function memberOffset({ members }: StructType, index: number): number {
  const stated = annotationValue(members[index]!.decorations, Decoration.Offset);
  return stated ?? members.slice(0, index).reduce((sum, { type }) => sum + roundUp(packedBytes(type), 4), 0);
}

export const isRowMajor = (member?: Decorated): boolean =>
  annotationValue(member?.decorations ?? [], Decoration.RowMajor) !== undefined;

/** The elements of an array, the columns of a matrix or the components of a vector. */
export function elements({ type, member, componentStride }: Placed): { stride: number; element: Placed } {
  if (type.kind === "vector") {
    return { stride: componentStride ?? scalarBytes(type.element), element: { type: type.element } };
  }
  if (type.kind === "matrix") {
    const stride = annotationValue(member?.decorations ?? [], Decoration.MatrixStride) ?? packedBytes(type.element);
    if (!isRowMajor(member)) return { stride, element: { type: type.element } };
    return { stride: scalarBytes(type.element.element), element: { type: type.element, componentStride: stride } };
  }
  const { element, decorations } = type as ArrayType;
  const stride = annotationValue(decorations, Decoration.ArrayStride) ?? roundUp(packedBytes(element), 4);
  return { stride, element: { type: element, member } };
}

/** The bytes up to the end of the last scalar. */
export function extent(placed: Placed): number {
  const { type } = placed;
  if (isScalar(type)) return scalarBytes(type);
  if (type.kind === "struct") {
    const ends = type.members.map((member, index) => memberOffset(type, index) + extent({ type: member.type, member }));
    return ends.reduce((a, b) => Math.max(a, b), 0);
  }
  const { stride, element } = elements(placed);
  return Math.max(partCount(type) - 1, 0) * stride + extent(element);
}

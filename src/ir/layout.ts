/** Where the parts of a type lie in memory: as SPIR-V's decorations say. */

import { Decoration } from "../spirv-binary/enums.js";
import { alignUp } from "../support/bytes.js";
import { annotationValue, type Decorated } from "./module.js";
import { type ArrayType, isScalar, partCount, type ScalarType, type StructType, type Type } from "./types.js";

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
  if (type.kind === "pointer") return 8;
  if ("element" in type) return partCount(type) * elements({ type }).stride;
  if (type.kind !== "struct") return 0;
  const last = type.members.length - 1;
  return last < 0 ? 0 : memberOffset(type, last) + alignUp(packedBytes(type.members[last]!.type), 4);
}

export function memberOffset({ members }: StructType, index: number): number {
  const stated = annotationValue(members[index]!.decorations, Decoration.Offset);
  return stated ?? members.slice(0, index).reduce((sum, { type }) => sum + alignUp(packedBytes(type), 4), 0);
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
  const stride = annotationValue(decorations, Decoration.ArrayStride) ?? alignUp(packedBytes(element), 4);
  return { stride, element: { type: element, member } };
}

/** A member or element, and its offset within the whole. */
export function partOf(whole: Placed, index: number): Placed & { offset: number } {
  if (whole.type.kind === "struct") {
    const member = whole.type.members[index]!;
    return { type: member.type, member, componentStride: undefined, offset: memberOffset(whole.type, index) };
  }
  const { stride, element } = elements(whole);
  return {
    type: element.type,
    member: element.member,
    componentStride: element.componentStride,
    offset: index * stride,
  };
}

/** The bytes up to the end of the last scalar or device address. */
export function extent(placed: Placed): number {
  const { type } = placed;
  if (type.kind !== "struct" && !("element" in type)) return packedBytes(type);
  const count = Math.max(partCount(type), type.kind === "struct" ? 0 : 1);
  let end = 0;
  for (let index = type.kind === "struct" ? 0 : count - 1; index < count; index++) {
    const part = partOf(placed, index);
    end = Math.max(end, part.offset + extent(part));
  }
  return end;
}

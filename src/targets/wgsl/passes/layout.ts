/** Where the parts of a type lie in memory: as SPIR-V's decorations say, and as WGSL would place them. */
import { annotationValue, type Decorated } from "../../../ir/module.js";
import { type ArrayType, isScalar, type ScalarType, type StructType, type Type } from "../../../ir/types.js";
import { Decoration } from "../../../spirv-binary/enums.js";
import { partCount } from "../values.js";

const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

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

const isRowMajor = (member?: Decorated): boolean =>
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

export interface WgslLayout {
  size: number;
  alignment: number;
}

/** WGSL's layout of a type, or undefined where it cannot be made to equal the stated one. */
export function wgslLayout(placed: Placed, isUniform: boolean): WgslLayout | undefined {
  const { type } = placed;
  if (isScalar(type)) return type.bits === 32 ? { size: 4, alignment: 4 } : undefined;
  if (type.kind === "struct") return structLayout(type, isUniform);
  if (!("element" in type) || (type.kind === "matrix" && isRowMajor(placed.member))) return undefined;
  const { stride, element } = elements(placed);
  const inner = wgslLayout(element, isUniform);
  if (inner === undefined) return undefined;
  if (type.kind === "vector") return { size: 4 * type.count, alignment: type.count === 2 ? 8 : 16 };
  if (stride !== roundUp(inner.size, inner.alignment)) return undefined;
  if (isUniform && type.kind === "array" && stride % 16 !== 0) return undefined;
  return { size: stride * partCount(type), alignment: inner.alignment };
}

/** A gap after a member can be stated with `@size`. */
function structLayout(type: StructType, isUniform: boolean): WgslLayout | undefined {
  let end = 0;
  let alignment = 0;
  for (const [index, member] of type.members.entries()) {
    const offset = memberOffset(type, index);
    const inner = wgslLayout({ type: member.type, member }, isUniform);
    if (inner === undefined || offset < end || (index === 0 && offset > 0)) return undefined;
    const isPadded = isUniform && (member.type.kind === "struct" || member.type.kind === "array");
    if (offset % (isPadded ? 16 : inner.alignment) !== 0) return undefined;
    end = offset + (isPadded && index < type.members.length - 1 ? roundUp(inner.size, 16) : inner.size);
    alignment = Math.max(alignment, inner.alignment);
  }
  return alignment === 0 ? undefined : { size: roundUp(end, alignment), alignment };
}

/** The `@size` of each member that a gap follows, in a struct whose stated layout WGSL can have. */
export function memberSizes(type: StructType): (number | undefined)[] {
  const isStated = type.members.some(
    ({ decorations }) => annotationValue(decorations, Decoration.Offset) !== undefined,
  );
  if (!isStated || structLayout(type, false) === undefined) return [];
  const layouts = type.members.map((member) => wgslLayout({ type: member.type, member }, false)!);
  return layouts.slice(0, -1).map(({ size }, index) => {
    const [start, next] = [memberOffset(type, index), memberOffset(type, index + 1)];
    return roundUp(start + size, layouts[index + 1]!.alignment) === next ? undefined : next - start;
  });
}

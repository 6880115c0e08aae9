/** Finds the rules of layout under which GLSL puts a block's parts where SPIR-V has them. */
import { elements, isRowMajor, memberOffset } from "../../ir/layout.js";
import { annotationValue, type Decorated } from "../../ir/module.js";
import { isScalar, partCount, type StructType, scalarOf, type Type, vectorType } from "../../ir/types.js";
import { Decoration } from "../../spirv-binary/enums.js";
import { alignUp } from "../../support/bytes.js";
import { notInGlsl } from "./ops.js";

export type Packing = "std140" | "std430" | "scalar";

export function has({ decorations }: Decorated, kind: number): boolean {
  return annotationValue(decorations, kind) !== undefined;
}

export function isBlock(type: Type): type is StructType {
  return type.kind === "struct" && (has(type, Decoration.Block) || has(type, Decoration.BufferBlock));
}

interface Extent {
  size: number;
  alignment: number;
}

/** Undefined where a stride or an inner offset is not what the rules give. */
function extentOf(type: Type, member: Decorated, packing: Packing): Extent | undefined {
  const widened = (alignment: number): number => (packing === "std140" ? Math.max(alignment, 16) : alignment);
  if (type.kind === "pointer") return { size: 8, alignment: 8 };
  if (isScalar(type) || type.kind === "vector") {
    const [bytes, count] = [Math.max(scalarOf(type).bits, 8) / 8, partCount(type) || 1];
    return { size: bytes * count, alignment: packing === "scalar" ? bytes : bytes * (count === 3 ? 4 : count) };
  }
  if (type.kind === "struct") {
    let [end, alignment] = [0, 1];
    for (const [index, inner] of type.members.entries()) {
      const extent = extentOf(inner.type, inner, packing);
      if (!extent || alignUp(end, extent.alignment) !== memberOffset(type, index)) return undefined;
      [end, alignment] = [memberOffset(type, index) + extent.size, Math.max(alignment, extent.alignment)];
    }
    return { size: packing === "scalar" ? end : alignUp(end, widened(alignment)), alignment: widened(alignment) };
  }
  if (type.kind !== "array" && type.kind !== "matrix") return undefined;
  const isByRows = type.kind === "matrix" && isRowMajor(member);
  const element = extentOf(isByRows ? vectorType(scalarOf(type), type.count) : type.element, member, packing);
  if (!element) return undefined;
  const stride = alignUp(element.size, widened(element.alignment));
  const stated =
    type.kind === "array" ? elements({ type }).stride : annotationValue(member.decorations, Decoration.MatrixStride);
  const count = isByRows ? type.element.count : partCount(type);
  return (stated ?? stride) === stride ? { size: stride * count, alignment: widened(element.alignment) } : undefined;
}

function holdsRowMajor(type: Type, member: Decorated): boolean {
  if (type.kind === "struct") return type.members.some((inner) => holdsRowMajor(inner.type, inner));
  return type.kind === "array" ? holdsRowMajor(type.element, member) : type.kind === "matrix" && isRowMajor(member);
}

/** `usual` is what the block has when it says nothing. `members` are the layout qualifiers of each. */
export function layoutOf(block: StructType, usual: Packing): { packing: Packing; members: string[][] } {
  for (const packing of [usual, "std430", "std140", "scalar"] as const) {
    let end = 0;
    const members = block.members.map((member, index) => {
      const extent = extentOf(member.type, member, packing);
      const offset = memberOffset(block, index);
      if (!extent || offset % extent.alignment !== 0) return undefined;
      const isNext = offset === alignUp(end, extent.alignment);
      end = offset + extent.size;
      return [...(isNext ? [] : [`offset = ${offset}`]), ...(holdsRowMajor(member.type, member) ? ["row_major"] : [])];
    });
    if (members.every((member) => member !== undefined)) return { packing, members };
  }
  throw notInGlsl(`layout for the block ${JSON.stringify(block.name ?? "")}`);
}

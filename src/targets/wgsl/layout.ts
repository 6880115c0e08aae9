/** Where WGSL places the parts of a type, and whether that is where the shader wants them. */

import { elements, isRowMajor, memberOffset, type Placed } from "../../ir/layout.js";
import { annotationValue } from "../../ir/module.js";
import { isScalar, partCount, type StructType } from "../../ir/types.js";
import { Decoration } from "../../spirv-binary/enums.js";
import { alignUp } from "../../support/bytes.js";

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
  if (stride !== alignUp(inner.size, inner.alignment)) return undefined;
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
    end = offset + (isPadded && index < type.members.length - 1 ? alignUp(inner.size, 16) : inner.size);
    alignment = Math.max(alignment, inner.alignment);
  }
  return alignment === 0 ? undefined : { size: alignUp(end, alignment), alignment };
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
    return alignUp(start + size, layouts[index + 1]!.alignment) === next ? undefined : next - start;
  });
}

/** Which constants WGSL can spell. */
import { floatReader, type Scalar, type Value } from "../../ir/bits.js";
import { memberType, type ScalarType, type Type } from "../../ir/types.js";
import { isWordOrBool } from "../legalize/values.js";

/** Whether a literal can spell these bits. WGSL has none for infinities and NaNs, and may flush a denormal one. */
export function hasLiteral(type: ScalarType, bits: Scalar): boolean {
  if (type.kind !== "float") return true;
  const size = Math.abs(floatReader(type.bits)(bits));
  return size === 0 || (Number.isFinite(size) && size >= (type.bits === 16 ? 2 ** -14 : 2 ** -126));
}

/** Whether a constant can be printed as it is. */
export function isPlainConstant(type: Type, value: Value): boolean {
  if (typeof value === "object") return value.every((part, index) => isPlainConstant(memberType(type, index)!, part));
  return isWordOrBool(type as ScalarType) && hasLiteral(type as ScalarType, value);
}

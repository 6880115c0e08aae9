/** The shared memory that guest code declares, which has only arrays of scalars there. */
import type { Module } from "../../ir/module.js";
import { isScalar } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";

export function declaredSharedBytes(module: Module): number {
  let bytes = 0;
  for (const { type } of module.globals) {
    if (type.kind !== "pointer" || type.storage !== StorageClass.Workgroup || type.pointee.kind !== "array") continue;
    const { element, count } = type.pointee;
    if (isScalar(element) && typeof count === "number") bytes += (count * element.bits) / 8;
  }
  return bytes;
}

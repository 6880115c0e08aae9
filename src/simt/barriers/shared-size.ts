/** The shared memory that guest code declares, with each variable rounded up to 16 bytes as WebGPU counts it. */

import { extent } from "../../ir/layout.js";
import type { Module } from "../../ir/module.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { alignUp } from "../../support/bytes.js";

export function declaredSharedBytes(module: Module): number {
  let bytes = 0;
  for (const { type } of module.globals) {
    if (type.kind !== "pointer" || type.storage !== StorageClass.Workgroup || type.pointee.kind !== "array") continue;
    const { element, count } = type.pointee;
    if (typeof count === "number") bytes += alignUp(count * extent({ type: element }), 16);
  }
  return bytes;
}

/** Checks that the guest's shared memory, with the words that votes add to it, fits the host's. */

import type { Assumption } from "../../host/assumptions.js";
import { ASSUMED, assumption } from "../../host/assumptions.js";
import type { HostProfile } from "../../host/options.js";
import type { Module } from "../../ir/module.js";
import { isScalar } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";

/** A limit that the host has not stated is only a default, so a shader beyond it is reported and not refused. */
export function checkSharedSize(module: Module, { sharedBytes: limit }: HostProfile, isStated: boolean): Assumption[] {
  const bytes = declaredBytes(module);
  if (bytes <= limit) return [];
  if (!isStated) {
    const reason = `the shader needs more shared memory than the ${limit} bytes that many hosts have`;
    return [assumption(ASSUMED.hostSharedBytes, bytes, reason)];
  }
  throw unsupported(`the shader needs ${bytes} bytes of shared memory, and the host has ${limit}`, {
    advice: "If the guest uses less than it declares, set the state's sharedBytes.",
  });
}

/** Guest code has only arrays of scalars there. */
function declaredBytes(module: Module): number {
  let bytes = 0;
  for (const { type } of module.globals) {
    if (type.kind !== "pointer" || type.storage !== StorageClass.Workgroup || type.pointee.kind !== "array") continue;
    const { element, count } = type.pointee;
    if (isScalar(element) && typeof count === "number") bytes += (count * element.bits) / 8;
  }
  return bytes;
}

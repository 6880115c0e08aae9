/** The devices of a conformance run. */
import type { Device } from "../../../src/runtime/device.js";
import { openInterpreter } from "../../../src/runtime/interpreter-device.js";
import { openVulkan } from "../../../src/runtime/vulkan/device.js";
import { useLavapipe } from "../../corpus/lavapipe.js";

let vulkan: Device | undefined;

/** Opened once in a process. */
export function lavapipe(): Device {
  useLavapipe();
  vulkan ??= openVulkan();
  return vulkan;
}

/** With a subgroup as wide as the guest's wave. */
export function interpreter(waveSize: number): Device {
  return openInterpreter({ subgroupSize: waveSize });
}

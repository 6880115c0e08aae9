/** The devices of a conformance run, each opened once in a process. */
import type { Device } from "../../../src/runtime/device.js";
import { openVulkan } from "../../../src/runtime/vulkan/device.js";
import { useLavapipe } from "../../corpus/lavapipe.js";

let vulkan: Device | undefined;

export function lavapipe(): Device {
  useLavapipe();
  vulkan ??= openVulkan();
  return vulkan;
}

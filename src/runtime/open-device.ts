import { badUsage, WaveliftError } from "../support/errors.js";
import type { Device } from "./device.js";
import { openInterpreter } from "./interpreter-device.js";
import { openVulkan } from "./vulkan/device.js";

export interface DeviceOptions {
  /** By default Vulkan where there is a driver, and the interpreter where there is none. */
  on?: "vulkan" | "interpreter";
  /** Part of the name of the Vulkan device to use. By default, a real GPU before a software one. */
  name?: string;
  /** The interpreter's subgroup size, 64 by default. */
  lanes?: number;
  /** Runs each job on Vulkan with just what its shaders need, and throws any message of Khronos's validation layer. */
  validate?: boolean;
}

/** Call the device's `destroy` when done with it. */
export function openDevice({ on, name, lanes, validate }: DeviceOptions = {}): Device {
  if (validate && (on === "interpreter" || lanes !== undefined)) throw badUsage("validation is for Vulkan");
  if (on === "vulkan" || (!on && (name !== undefined || validate))) return openVulkan(name, validate);
  if (!on && lanes === undefined) {
    try {
      return openVulkan();
    } catch (error) {
      if (!(error instanceof WaveliftError)) throw error;
    }
  }
  return openInterpreter({ subgroupSize: lanes });
}

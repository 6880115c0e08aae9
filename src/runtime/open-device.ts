import { WaveliftError } from "../support/errors.js";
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
}

/** Call the device's `destroy` when done with it. */
export function openDevice({ on, name, lanes }: DeviceOptions = {}): Device {
  if (on === "vulkan" || (!on && name !== undefined)) return openVulkan(name);
  if (!on && lanes === undefined) {
    try {
      return openVulkan();
    } catch (error) {
      if (!(error instanceof WaveliftError)) throw error;
    }
  }
  return openInterpreter({ subgroupSize: lanes });
}

/** `wavelift profile`: the host file of a Vulkan device. */
import { openVulkan } from "../../runtime/vulkan/device.js";
import { writeOutputs } from "../outputs.js";
import { inform, jsonText } from "../terminal.js";

export interface ProfileFlags {
  output: string;
  device?: string;
}

export function profileCommand({ output, device: name }: ProfileFlags): void {
  const device = openVulkan(name);
  try {
    writeOutputs([[output, jsonText({ profile: device.ownProfile })]]);
    inform(`measured ${device.name}`);
  } finally {
    device.destroy();
  }
}

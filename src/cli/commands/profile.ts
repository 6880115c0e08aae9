/** `wavelift profile`: the host file of a Vulkan device. */
import { openVulkan } from "../../runtime/vulkan/device.js";
import { writeOutputs } from "../outputs.js";
import { jsonText, note } from "../terminal.js";

export interface ProfileFlags {
  output: string;
  device?: string;
  quiet?: boolean;
}

export function profileCommand({ output, device: name, quiet }: ProfileFlags): void {
  const device = openVulkan(name);
  try {
    writeOutputs([[output, jsonText({ profile: device.ownProfile })]]);
    if (!quiet) note(`measured ${device.name}`);
  } finally {
    device.destroy();
  }
}

/** The software Vulkan driver that tests and conformance runs execute on: Mesa's, from Debian 12's backports. */
import { packagePath } from "./cache.js";

/** Makes the Vulkan loader find that driver alone, in this process and its children. Call it before Vulkan opens. */
export function useLavapipe(): void {
  process.env.VK_DRIVER_FILES = packagePath("lavapipe", "icd.json");
}

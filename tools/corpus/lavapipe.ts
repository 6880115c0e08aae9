/** The software Vulkan driver that tests and conformance runs execute on: Mesa's, from Debian 12's backports. */
import { join } from "node:path";
import { CACHE, packagePath } from "./cache.js";

/** Makes the Vulkan loader find that driver alone, in this process and its children. Call it before Vulkan opens. */
export function useLavapipe(): void {
  process.env.VK_DRIVER_FILES = packagePath("lavapipe", "icd.json");
  // lavapipe can crash on a sampler that it cached under other settings, so each setting has its own cache.
  const { LP_NATIVE_VECTOR_WIDTH: width = "default", GALLIVM_PERF: tuning } = process.env;
  process.env.MESA_SHADER_CACHE_DIR = join(CACHE, `lavapipe-${width}${tuning ? `-${tuning}` : ""}`);
}

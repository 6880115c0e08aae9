/** Talks to radv-compile.c, of which one runs for each setting of the driver until this process ends. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Ask, buildC, startServer } from "../native.js";
import { Refusal, versionStamp } from "../programs.js";

const DRIVER = "/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so";
const DRIVER_MANIFEST = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";
const SOURCE = new URL("radv-compile.c", import.meta.url);

const servers = new Map<string, Ask>();

/** Changes with the driver or with the way that we drive it. */
export function radvVersion(): string {
  return versionStamp(DRIVER) + readFileSync(SOURCE, "utf8");
}

/** Leaves `pipeline.cache` in `folder`, where the modules that `args` names must lie. */
export function compileWithRadv(folder: string, args: readonly string[], env: Record<string, string>): void {
  const setting = JSON.stringify(env);
  const driver = { VK_DRIVER_FILES: DRIVER_MANIFEST, MESA_SHADER_CACHE_DISABLE: "true" };
  const ask = servers.get(setting) ?? startServer(buildC(SOURCE, ["-lvulkan"]), [], { ...env, ...driver });
  servers.set(setting, ask);
  if (!ask([folder, ...args])) throw new Refusal(`RADV failed\n${readFileSync(join(folder, "errors.txt"))}`);
}

/** Talks to radv-compile.c, of which one runs for each setting of the driver until this process ends. */
import { spawn } from "node:child_process";
import { closeSync, readFileSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { blockingPipe, buildC } from "../native.js";
import { Refusal, SETUP_ADVICE, versionStamp } from "../programs.js";

const DRIVER = "/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so";
const DRIVER_MANIFEST = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";
const SOURCE = new URL("radv-compile.c", import.meta.url);

/** File descriptors. */
interface Connection {
  requests: number;
  answers: number;
}

const connections = new Map<string, Connection>();

/** Changes with the driver or with the way that we drive it. */
export function radvVersion(): string {
  return versionStamp(DRIVER) + readFileSync(SOURCE, "utf8");
}

/** Leaves `pipeline.cache` in `folder`, where the modules that `args` names must lie. */
export function compileWithRadv(folder: string, args: readonly string[], env: Record<string, string>): void {
  const setting = JSON.stringify(env);
  const connection = connections.get(setting) ?? connect(env);
  connections.set(setting, connection);
  writeSync(connection.requests, `${[folder, ...args].join("\t")}\n`);
  const answer = Buffer.alloc(1);
  if (readSync(connection.answers, answer) === 0) throw new Error(`radv-compile has stopped. ${SETUP_ADVICE}`);
  if (answer.toString() !== "y") throw new Refusal(`RADV failed\n${readFileSync(join(folder, "errors.txt"))}`);
}

function connect(env: Record<string, string>): Connection {
  const [childInput, requests] = blockingPipe();
  const [answers, childOutput] = blockingPipe();
  spawn(buildC(SOURCE, ["-lvulkan"]), {
    env: { ...process.env, ...env, VK_DRIVER_FILES: DRIVER_MANIFEST, MESA_SHADER_CACHE_DISABLE: "true" },
    stdio: [childInput, childOutput, "inherit"],
  }).unref();
  closeSync(childInput);
  closeSync(childOutput);
  return { requests, answers };
}

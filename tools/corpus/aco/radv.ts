/** Talks to radv-compile.c, of which one runs for each setting of the driver until this process ends. */
import { spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../cache.js";
import { attempt, execute, Refusal, SETUP_ADVICE, versionStamp } from "../programs.js";

const DRIVER = "/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so";
const DRIVER_MANIFEST = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";
const SOURCE = fileURLToPath(new URL("radv-compile.c", import.meta.url));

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
  spawn(program(), {
    env: { ...process.env, ...env, VK_DRIVER_FILES: DRIVER_MANIFEST, MESA_SHADER_CACHE_DISABLE: "true" },
    stdio: [childInput, childOutput, "inherit"],
  }).unref();
  closeSync(childInput);
  closeSync(childOutput);
  return { requests, answers };
}

/** Node's own pipes cannot be read synchronously; a named one can. */
function blockingPipe(): [read: number, write: number] {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-pipe-"));
  const path = join(folder, "pipe");
  execute("mkfifo", [path]);
  // Opening either end alone would wait for the other.
  const bothEnds = openSync(path, "r+");
  const ends: [number, number] = [openSync(path, "r"), openSync(path, "w")];
  closeSync(bothEnds);
  rmSync(folder, { recursive: true });
  return ends;
}

function program(): string {
  const folder = cached("radv-compile", [readFileSync(SOURCE)], (cwd) => {
    const { status, stderr } = attempt("gcc", ["-O1", "-o", "radv-compile", SOURCE, "-lvulkan"], { cwd });
    if (status !== 0) throw new Error(`Cannot build radv-compile. ${SETUP_ADVICE}\n${stderr}`);
  });
  return join(folder, "radv-compile");
}

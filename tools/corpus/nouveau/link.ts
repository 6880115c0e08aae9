/** Runs one of piglit's tests: on llvmpipe, or on Mesa's nouveau driver with this process as its GPU. */

import { spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../cache.js";
import { blockingPipe, buildC } from "../native.js";
import { piglitPath, piglitProgramPath } from "../piglit/files.js";
import { attempt, locate, versionStamp } from "../programs.js";
import { type Executor, Gpu } from "./gpu.js";
import { GpuMemory } from "./memory.js";

const LIBRARIES = "usr/lib/x86_64-linux-gnu";
const Message = { Allocation: 0, Commands: 1, Waiting: 2 } as const;
/** It ends a runner that spins. While the runner waits for us it uses no time. */
const CPU_SECONDS = 60;
const FLAGS = ["-auto", "-fbo"];

/** Changes when the driver does. */
export function mesaVersion(): string {
  return versionStamp(packagePath("nouveau", LIBRARIES, "libEGL_mesa.so.0"));
}

function environment(): Record<string, string> {
  const mesa = packagePath("nouveau", LIBRARIES);
  return {
    LD_LIBRARY_PATH: [mesa, packagePath("waffle", LIBRARIES), piglitPath("lib")].join(":"),
    GBM_BACKENDS_PATH: join(mesa, "gbm"),
    __EGL_VENDOR_LIBRARY_FILENAMES: packagePath("nouveau", "usr/share/glvnd/egl_vendor.d/50_mesa.json"),
    PIGLIT_PLATFORM: "surfaceless_egl",
    PIGLIT_SOURCE_DIR: piglitPath(),
    MESA_SHADER_CACHE_DISABLE: "true",
  };
}

/** `pass`, `fail` or `skip`, from what the runner printed. */
export function verdictOf(output: string): string {
  return /^PIGLIT: {"result": "(\w+)"/m.exec(output)?.[1] ?? "crash";
}

/** A shader test's path, or one of piglit's programs with its arguments. */
export type PiglitTest = string | readonly string[];

function commandOf(test: PiglitTest): [string, ...string[]] {
  if (typeof test === "string") return [piglitPath("bin/shader_runner"), test, ...FLAGS];
  return [piglitProgramPath(test[0]!), ...test.slice(1), ...FLAGS];
}

export function runOnLlvmpipe(test: PiglitTest): string {
  const [program, ...args] = commandOf(test);
  const env = { ...environment(), LIBGL_ALWAYS_SOFTWARE: "1", LP_NUM_THREADS: "0" };
  return attempt(program, args, { env, timeoutSeconds: 600 }).stdout.toString();
}

/** The parent's side of forward.c. Returns when the runner has ended. */
function serve(memory: GpuMemory, messages: number, replies: number, gpu: Gpu): void {
  const addresses = new Map<number, number>();
  const message = new BigUint64Array(5);
  while (readSync(messages, message) > 0) {
    const [kind, handle, address, size, fileOffset] = Array.from(message, Number) as number[];
    if (kind === Message.Allocation) {
      memory.allocations.push({ address: address!, size: size!, fileOffset: fileOffset! });
      addresses.set(handle!, address!);
    } else if (kind === Message.Commands) {
      gpu.submit(new Uint32Array(memory.read(addresses.get(handle!)! + address!, size!).buffer));
    } else {
      writeSync(replies, "y");
    }
  }
}

/** Gives what the runner printed. `execute` runs each draw and launch. */
export function runOnNouveau(test: PiglitTest, execute: Executor): string {
  const forward = buildC(new URL("forward.c", import.meta.url), ["-shared", "-fPIC", "-ldl"]);
  const fakeDevice = packagePath("nouveau", LIBRARIES, "libnouveau_noop_drm_shim.so");
  const folder = mkdtempSync(join(tmpdir(), "wavelift-nouveau-"));
  const log = openSync(join(folder, "log"), "w");
  const [childInput, replies] = blockingPipe();
  const [messages, childOutput] = blockingPipe();
  const args = [`--cpu=${CPU_SECONDS}`, "--core=0", ...commandOf(test)];
  const env = { ...process.env, ...environment(), NOUVEAU_CHIPSET: "12b", LD_PRELOAD: `${forward}:${fakeDevice}` };
  const runner = spawn(locate("prlimit"), args, { env, stdio: ["ignore", log, log, childInput, childOutput] });
  runner.unref();
  const memory = new GpuMemory(runner.pid!);
  for (const fd of [log, childInput, childOutput]) closeSync(fd);
  try {
    serve(memory, messages, replies, new Gpu(memory, execute));
    return readFileSync(join(folder, "log"), "utf8");
  } finally {
    // A runner that is still waiting ends when its pipe does.
    closeSync(replies);
    closeSync(messages);
    memory.close();
    rmSync(folder, { recursive: true });
  }
}

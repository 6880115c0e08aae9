/** Runs piglit's `shader_runner`: on llvmpipe, or on Mesa's nouveau driver with this process as its GPU. */
import { spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, readSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bytesOf } from "../bytes.js";
import { packagePath } from "../cache.js";
import { blockingPipe, buildC } from "../native.js";
import { piglitPath } from "../piglit/files.js";
import { attempt, locate, versionStamp } from "../programs.js";

const LIBRARIES = "usr/lib/x86_64-linux-gnu";
const Action = { Done: 0, Read: 1, Write: 2 } as const;
/** It ends a runner that spins. While the runner waits for us it uses no time. */
const CPU_SECONDS = 60;

/** The address space of the fake GPU. */
export interface GpuMemory {
  /** Stops short at the end of the allocation. */
  read(address: number, length: number): Uint8Array;
  write(address: number, bytes: Uint8Array): void;
}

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

function runnerArguments(test: string): string[] {
  return [test, "-auto", "-fbo"];
}

/** `pass`, `fail` or `skip`, from what the runner printed. */
export function verdictOf(output: string): string {
  return /^PIGLIT: {"result": "(\w+)"/m.exec(output)?.[1] ?? "crash";
}

export function runOnLlvmpipe(test: string): string {
  const env = { ...environment(), LIBGL_ALWAYS_SOFTWARE: "1", LP_NUM_THREADS: "0" };
  return attempt(piglitPath("bin/shader_runner"), runnerArguments(test), {
    env,
    timeoutSeconds: 600,
  }).stdout.toString();
}

/** The parent's side of forward.c. */
class Link implements GpuMemory {
  constructor(
    private readonly requests: number,
    private readonly answers: number,
  ) {}

  /** The next command buffer, or `undefined` once the runner has ended. */
  nextSubmission(): Uint32Array | undefined {
    const range = new BigUint64Array(2);
    if (!this.receive(bytesOf(range))) return undefined;
    return new Uint32Array(this.read(Number(range[0]), Number(range[1])).buffer);
  }

  finishSubmission(): void {
    this.send(bytesOf(new BigUint64Array([BigInt(Action.Done), 0n, 0n])));
  }

  read(address: number, length: number): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(this.request(Action.Read, address, length));
    this.receive(bytes);
    return bytes;
  }

  write(address: number, bytes: Uint8Array): void {
    this.send(bytes.subarray(0, this.request(Action.Write, address, bytes.length)));
  }

  private request(...words: number[]): number {
    this.send(bytesOf(BigUint64Array.from(words, BigInt)));
    const length = new BigUint64Array(1);
    this.receive(bytesOf(length));
    return Number(length[0]);
  }

  private send(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) done += writeSync(this.requests, bytes, done);
  }

  private receive(bytes: Uint8Array): boolean {
    for (let done = 0, count = 0; done < bytes.length; done += count) {
      count = readSync(this.answers, bytes, done, bytes.length - done, null);
      if (count === 0) return false;
    }
    return true;
  }
}

/** Gives what the runner printed. `connect` makes what executes each command buffer. */
export function runOnNouveau(test: string, connect: (memory: GpuMemory) => (commands: Uint32Array) => void): string {
  const forward = buildC(new URL("forward.c", import.meta.url), ["-shared", "-fPIC", "-ldl"]);
  const fakeDevice = packagePath("nouveau", LIBRARIES, "libnouveau_noop_drm_shim.so");
  const folder = mkdtempSync(join(tmpdir(), "wavelift-nouveau-"));
  const log = openSync(join(folder, "log"), "w");
  const [childInput, requests] = blockingPipe();
  const [answers, childOutput] = blockingPipe();
  spawn(
    locate("prlimit"),
    [`--cpu=${CPU_SECONDS}`, "--core=0", piglitPath("bin/shader_runner"), ...runnerArguments(test)],
    {
      env: { ...process.env, ...environment(), NOUVEAU_CHIPSET: "12b", LD_PRELOAD: `${forward}:${fakeDevice}` },
      stdio: ["ignore", log, log, childInput, childOutput],
    },
  ).unref();
  for (const fd of [log, childInput, childOutput]) closeSync(fd);
  try {
    const link = new Link(requests, answers);
    const execute = connect(link);
    for (let commands = link.nextSubmission(); commands; commands = link.nextSubmission()) {
      execute(commands);
      link.finishSubmission();
    }
    return readFileSync(join(folder, "log"), "utf8");
  } finally {
    // A runner that is still waiting ends when its pipe does.
    closeSync(requests);
    closeSync(answers);
    rmSync(folder, { recursive: true });
  }
}

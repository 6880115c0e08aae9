/** Runs the outside programs (compilers, assemblers, validators) that make and judge our test inputs. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, type Stats, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { getOrMake } from "../../src/support/maps.js";

export const SETUP_ADVICE = "Run tools/setup/install.sh.";

/** The program ran and turned its input down. A missing or killed program is a plain `Error`. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}

export function orRefusal<Made>(make: () => Made): Made | Refusal {
  try {
    return make();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Gives `use` an empty folder, and removes it afterwards. */
export function inScratch<Result>(use: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
  input?: string | Uint8Array;
  timeoutSeconds?: number;
}

export interface Outcome {
  /** Null where a signal or the time limit ended the program. */
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** The full path of a program, which must be installed. */
export function locate(program: string): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program));
  const path = candidates.find((candidate) => existsSync(candidate));
  if (path === undefined) throw new Error(`${program} is not installed. ${SETUP_ADVICE}`);
  return path;
}

const stats = new Map<string, Stats>();

/** Changes when the program is replaced, so that what it made earlier is not reused. */
export function versionStamp(program: string): string {
  const { size, mtimeMs } = getOrMake(stats, program, () => statSync(locate(program)));
  return `${size}:${Math.floor(mtimeMs / 1000)}`;
}

/** Runs a program without a shell, however it ends. */
export function attempt(program: string, args: readonly string[], options: RunOptions = {}): Outcome {
  const result = spawnSync(locate(program), args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    input: options.input,
    timeout: (options.timeoutSeconds ?? 1200) * 1000,
    killSignal: "SIGKILL",
    maxBuffer: 1 << 30,
  });
  if (result.error && result.status === null && result.signal === null) throw result.error;
  return { status: result.status, stdout: result.stdout, stderr: result.stderr.toString() };
}

/** Runs a program that should succeed, and returns its standard output. */
export function execute(program: string, args: readonly string[], options: RunOptions = {}): Buffer {
  const { status, stdout, stderr } = attempt(program, args, options);
  if (status === 0) return stdout;
  const said = `${stderr}${stdout}`.trim().slice(0, 4000);
  if (status === null) throw new Error(`${program} was killed or ran out of time\n${said}`);
  throw new Refusal(`${program} exited with ${status}\n${said}`);
}

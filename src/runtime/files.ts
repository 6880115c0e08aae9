/** Reading within the limits, and writing all or nothing. */
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { concatBytes } from "../support/bytes.js";
import { badInput, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

const CHUNK_BYTES = 1 << 16;
const TEMPORARY = /^\..*\.(\d+)\.wavelift-tmp$/s;

/** Reads a file or a pipe, by its path or its descriptor, and stops as soon as it is past the limit. */
export function readFile(source: string | number, limit: number = LIMITS.fileBytes): Uint8Array {
  const file = typeof source === "string" ? source : "-";
  let descriptor: number | undefined;
  try {
    descriptor = typeof source === "string" ? openSync(source, "r") : source;
    return readToEnd(descriptor, limit, file);
  } catch (error) {
    throw systemFailure(error, "read", file);
  } finally {
    if (descriptor !== undefined && descriptor !== source) closeSync(descriptor);
  }
}

function readToEnd(descriptor: number, limit: number, file: string): Uint8Array {
  const chunks: Uint8Array[] = [];
  let total = 0;
  for (let wanted = fstatSync(descriptor).size; Math.max(total, wanted) <= limit; wanted = CHUNK_BYTES) {
    const chunk = new Uint8Array(wanted || CHUNK_BYTES);
    const length = readSync(descriptor, chunk);
    if (length === 0) return chunks.length === 1 ? chunks[0]! : concatBytes(chunks);
    chunks.push(chunk.subarray(0, length));
    total += length;
  }
  throw pastLimit(`the file exceeds the ${limit >> 20} MiB that it may have`, {
    file,
    advice: "Cut it down to what is needed.",
  });
}

/** At most the first `length` bytes of a regular file. */
export function readHead(path: string, length: number): Uint8Array {
  const descriptor = openSync(path, "r");
  try {
    const head = new Uint8Array(length);
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

/** Undefined where there is nothing to be seen, for whatever reason. Opening the path tells which. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Writes each file beside its place, and only then renames them all. So a failure leaves no output,
 * and a killed process leaves no half-written one.
 */
export function writeFiles(files: Iterable<readonly [path: string, contents: Uint8Array | string]>): void {
  const finishes: (() => void)[] = [];
  const temporaries: string[] = [];
  let current = "";
  try {
    for (const [path, contents] of files) {
      current = path;
      const existing = statOf(path);
      if (existing?.isDirectory())
        throw badInput("cannot write it: it is a folder", { file: path, advice: "Name a file." });
      if (existing && !existing.isFile()) {
        // A device or a pipe cannot be replaced.
        finishes.push(() => writeFileSync(path, contents));
        continue;
      }
      const target = existing ? realpathSync(path) : path;
      const temporary = join(
        dirname(target),
        `.${basename(target).slice(0, 60)}.${Math.random().toString(36).slice(2)}.${process.pid}.wavelift-tmp`,
      );
      mkdirSync(dirname(target), { recursive: true });
      temporaries.push(temporary);
      writeFileSync(temporary, contents, { flag: "wx" });
      finishes.push(() => renameSync(temporary, target));
    }
    for (const finish of finishes) finish();
  } catch (error) {
    for (const temporary of temporaries) rmSync(temporary, { force: true });
    throw systemFailure(error, "write", current);
  }
}

/** The id of the process whose `writeFiles` made a file of this name. Undefined for any other file. */
export function temporaryOwner(name: string): number | undefined {
  const pid = TEMPORARY.exec(name)?.[1];
  return pid === undefined ? undefined : Number(pid);
}

/** Words the operating system's refusals as ours. Any other error passes through. */
export function systemFailure(error: unknown, verb: string, file: string): unknown {
  const { syscall, message } = error as NodeJS.ErrnoException;
  if (!syscall) return error;
  const cause = /^\w+: ([^,]+)/.exec(message)?.[1] ?? message;
  return badInput(`cannot ${verb} it: ${cause}`, { file, advice: "Check the path and its permissions." });
}

/** Reading within the limits, and writing all or nothing. */
import {
  accessSync,
  closeSync,
  constants,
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
import { dirname, join } from "node:path";
import { concatBytes } from "../support/bytes.js";
import { badInput, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { systemPath } from "./file-names.js";

const CHUNK_BYTES = 1 << 16;
const TEMPORARY = /^\..*\.(\d+)\.wavelift-tmp$/s;

/** Where set, it is told of every file that is read. */
export const reads: { onRead?: (stats: Stats) => void } = {};

/** Reads a file or a pipe, by its path or its descriptor, and stops as soon as it is past the limit. */
export function readFile(source: string | number, limit: number = LIMITS.fileBytes): Uint8Array {
  const file = typeof source === "string" ? source : "-";
  let descriptor: number | undefined;
  try {
    descriptor = typeof source === "string" ? openSync(systemPath(source), "r") : source;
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
  const stats = fstatSync(descriptor);
  reads.onRead?.(stats);
  for (let wanted = stats.size; Math.max(total, wanted) <= limit; wanted = CHUNK_BYTES) {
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
  const descriptor = openSync(systemPath(path), "r");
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

/** Also where a link, or another spelling of its path, leads to it. */
export function isSameFile(path: string, other: string): boolean {
  const [a, b] = [statOf(path), statOf(other)];
  return a !== undefined && b !== undefined && identityOf(a) === identityOf(b);
}

export function identityOf({ dev, ino }: Stats): string {
  return `${dev} ${ino}`;
}

/** Undefined where there is nothing to be seen, for whatever reason. Opening the path tells which. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(systemPath(path), { throwIfNoEntry: false });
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
      // A rename would get round a file's own protection.
      if (existing) accessSync(target, constants.W_OK);
      const temporary = join(dirname(target), `.${Math.random().toString(36).slice(2)}.${process.pid}.wavelift-tmp`);
      makeFolder(dirname(target));
      temporaries.push(temporary);
      writeFileSync(temporary, contents, { flag: "wx", mode: existing?.mode });
      finishes.push(() => renameSync(temporary, target));
    }
    for (const finish of finishes) finish();
  } catch (error) {
    for (const temporary of temporaries) removeIfPossible(temporary);
    throw systemFailure(error, "write", current);
  }
}

/** With its parents. Node's own way never returns where a folder takes no new one, as under /proc. */
export function makeFolder(path: string): void {
  const existing = statOf(path);
  if (existing?.isDirectory()) return;
  if (existing) throw badInput("it is a file, and so cannot hold one", { file: path, advice: "Name another folder." });
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    // Another thread may have been quicker.
    if (!statOf(path)?.isDirectory()) throw systemFailure(error, "create", path);
  }
}

/** For clearing up, which must not hide the failure that called for it. */
export function removeIfPossible(path: string): void {
  try {
    rmSync(systemPath(path), { force: true });
  } catch {}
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

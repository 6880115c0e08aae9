import { type Dirent, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { nameFrom, systemPath } from "../../runtime/file-names.js";
import { removeIfPossible, systemFailure, temporaryOwner } from "../../runtime/files.js";

export interface Found {
  /** From the root, with forward slashes. */
  path: string;
  /** Why a folder could not be listed. */
  error?: unknown;
}

/** Everything under `root` that is not a folder, sorted. Links to folders are not followed, so no cycle matters. */
export function walk(root: string, skipped: readonly string[] = []): Found[] {
  const found: Found[] = [];
  const pending = [""];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    let children: Dirent<Buffer>[];
    try {
      children = readdirSync(systemPath(join(root, folder)), { withFileTypes: true, encoding: "buffer" });
    } catch (error) {
      found.push({ path: folder || ".", error: systemFailure(error, "list", join(root, folder)) });
      continue;
    }
    for (const child of children) {
      const path = folder + nameFrom(child.name);
      if (skipped.includes(resolve(root, path))) continue;
      if (child.isDirectory()) pending.push(`${path}/`);
      else found.push({ path });
    }
  }
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Removes the half-written files that killed runs and stopped workers left, but not those of a run beside us. */
export function sweepTemporaries(root: string): void {
  for (const { path } of walk(root)) {
    const owner = temporaryOwner(path.slice(path.lastIndexOf("/") + 1));
    if (owner !== undefined && (owner === process.pid || !isRunning(owner))) removeIfPossible(join(root, path));
  }
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

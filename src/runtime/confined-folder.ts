/** Jobs and states travel in bug reports, so the paths in them reach only under their own folder. */
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { badInput } from "../support/errors.js";
import { nameFrom, systemPath } from "./file-names.js";
import { readFile, statOf, systemFailure } from "./files.js";

export class ConfinedFolder {
  private readonly roots: string[];

  /** `allowed` are further folders that the user has opened up. */
  constructor(
    private readonly folder: string,
    allowed: readonly string[] = [],
  ) {
    this.roots = [folder, ...allowed].map((root) => realPath(resolve(root)));
  }

  /** Where a path leads, with every link followed. The file need not exist yet. */
  locate(path: string): string {
    if (path === "" || path.includes("\0")) throw badInput(`${JSON.stringify(path)} is not a file's name`);
    // Jobs written on Windows separate folders by backslashes.
    const real = realPath(resolve(this.folder, path.replaceAll("\\", "/")));
    if (this.roots.some((root) => isWithin(root, real))) return real;
    throw badInput(`"${path}" leads outside the folder of the file that names it, to ${real}`, {
      advice: "Copy it into that folder or, if you trust the file, pass --allow FOLDER.",
    });
  }

  /** Reads regular files alone: a pipe could block for ever. */
  read(path: string, limit?: number): Uint8Array {
    const file = this.locate(path);
    if (statOf(file)?.isFile() === false) throw badInput("cannot read it: it is not a regular file", { file });
    return readFile(file, limit);
  }
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Follows the links in the part of an absolute path that exists. A link to nothing is refused. */
export function realPath(path: string): string {
  const missing: string[] = [];
  try {
    let existing = path;
    for (
      ;
      !lstatSync(systemPath(existing), { throwIfNoEntry: false }) && existing !== dirname(existing);
      existing = dirname(existing)
    ) {
      missing.unshift(basename(existing));
    }
    return join(nameFrom(realpathSync.native(systemPath(existing), "buffer")), ...missing);
  } catch (error) {
    throw systemFailure(error, "follow", path);
  }
}

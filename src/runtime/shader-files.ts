/** The files that lie beside a shader: its state, the other half of a pair, and the rest of a cache. */

import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sizeLimitOf } from "../driver/load.js";
import { parseState } from "../driver/state-file.js";
import { parseJson } from "../formats/json.js";
import type { Folder } from "../guests/guest.js";
import { GUESTS, type MachineState } from "../guests/index.js";
import { hasSignature } from "../support/bytes.js";
import { blaming } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { ConfinedFolder } from "./confined-folder.js";
import { nameFrom, systemPath } from "./file-names.js";
import { isFile, readFile, readHead, statOf, systemFailure } from "./files.js";

export const STATE_SUFFIX = ".state.json";

/** The paths of a shader's files. */
export interface ShaderPaths {
  code: string;
  ps5Header?: string;
  state?: string;
}

/** Where a guest's code comes with a header beside it, either file stands for both. */
export function findShaderFiles(path: string): ShaderPaths {
  const existing = (candidate: string): string | undefined => (isFile(candidate) ? candidate : undefined);
  const beside = (file: string, which: "codeOf" | "headerOf"): string | undefined =>
    GUESTS.flatMap(({ bareCode }) => bareCode?.pair?.[which]?.(file) ?? []).find(existing);
  const code = beside(path, "codeOf") ?? path;
  return { code, ps5Header: beside(code, "headerOf"), state: existing(code + STATE_SUFFIX) };
}

/** Whether a file is only ever read with the code that it lies beside. */
export function isHeader(path: string): boolean {
  return GUESTS.some(({ bareCode }) => bareCode?.pair?.isHeader?.(path)) || findShaderFiles(path).ps5Header === path;
}

/** The limit on its size depends on what it is. */
export function shaderSizeLimit(path: string): number {
  const stats = statOf(path);
  return stats?.isFile() && stats.size > LIMITS.fileBytes ? sizeLimitOf(headOf(path, 16)) : LIMITS.fileBytes;
}

/** The last search, since a folder of a thousand shaders asks for the same one a thousand times. */
let searched: { key: string; at: number; heads: ReturnType<Folder["heads"]> } | undefined;
const SEARCH_HOLDS_MS = 2000;

/** `read` is given the path of each file that the shader turns out to need. */
export function folderAround(path: string, read: (path: string, limit: number) => Uint8Array = readFile): Folder {
  const folder = dirname(path);
  return {
    ownName: basename(path),
    read: (name) => (isFile(join(folder, name)) ? read(join(folder, name), LIMITS.archiveBytes) : undefined),
    heads(signature, length) {
      const key = JSON.stringify([folder, signature, length, statOf(folder)?.mtimeMs]);
      if (searched?.key !== key || Date.now() - searched.at > SEARCH_HOLDS_MS) {
        const heads = namesIn(folder).map((name) => [name, headOf(join(folder, name), length)] as const);
        searched = { key, at: Date.now(), heads: heads.filter(([, head]) => hasSignature(head, signature)) };
      }
      return searched.heads;
    },
  };
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(systemPath(folder), "buffer").map(nameFrom).sort();
  } catch (error) {
    throw systemFailure(error, "list", folder);
  }
}

/** Empty for what is no regular file, or cannot be read. */
function headOf(path: string, length: number): Uint8Array {
  try {
    return isFile(path) ? readHead(path, length) : new Uint8Array();
  } catch {
    return new Uint8Array();
  }
}

/** `onRead` sees the state's own bytes, and those of each file that it names. */
export function readStateFile(
  path: string,
  allowed: readonly string[] = [],
  onRead?: (bytes: Uint8Array) => void,
): MachineState {
  const seen = (bytes: Uint8Array): Uint8Array => {
    onRead?.(bytes);
    return bytes;
  };
  return blaming(path, () => {
    const json = parseJson(seen(readFile(path)));
    const folder = new ConfinedFolder(dirname(path), allowed);
    return parseState(json, (file, limit) => seen(folder.read(file, limit)));
  });
}

/** The files that lie beside a shader: its state, and the other half of a PS5 pair. */

import { dirname } from "node:path";
import { parseJson } from "../formats/json.js";
import { parseState } from "../formats/state-file.js";
import type { MachineState } from "../guests/state.js";
import { blaming } from "../support/errors.js";
import { ConfinedFolder } from "./confined-folder.js";
import { isFile, readFile } from "./files.js";

export const STATE_SUFFIX = ".state.json";

/** The paths of a shader's files. */
export interface ShaderPaths {
  code: string;
  ps5Header?: string;
  state?: string;
}

/** Either file of a PS5 pair stands for both. */
export function findShaderFiles(path: string): ShaderPaths {
  const existing = (candidate: string): string | undefined => (isFile(candidate) ? candidate : undefined);
  const code = (path.endsWith(".header") && existing(path.replace(/\.header$/, ".code"))) || path;
  return {
    code,
    ps5Header: code.endsWith(".code") ? existing(code.replace(/\.code$/, ".header")) : undefined,
    state: existing(code + STATE_SUFFIX),
  };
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

/** The files that lie beside a shader: its state, and the other half of a pair. */

import { dirname } from "node:path";
import { parseState } from "../driver/state-file.js";
import { parseJson } from "../formats/json.js";
import { GUESTS, type MachineState } from "../guests/index.js";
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

/** Where a guest's code comes with a header beside it, either file stands for both. */
export function findShaderFiles(path: string): ShaderPaths {
  const pairs = GUESTS.flatMap(({ bareCode }) => bareCode?.pair ?? []);
  const existing = (candidate: string): string | undefined => (isFile(candidate) ? candidate : undefined);
  const beside = (file: string, from: "code" | "header", to: "code" | "header"): string | undefined => {
    const pair = pairs.find((suffixes) => file.endsWith(suffixes[from]));
    return pair && existing(file.slice(0, -pair[from].length) + pair[to]);
  };
  const code = beside(path, "header", "code") ?? path;
  return { code, ps5Header: beside(code, "code", "header"), state: existing(code + STATE_SUFFIX) };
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

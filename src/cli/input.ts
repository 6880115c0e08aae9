/** Loads the one shader that a command is given. */

import { resolve } from "node:path";
import { loadShader } from "../driver/load.js";
import type { LoadedShader } from "../guests/guest.js";
import { readFile } from "../runtime/files.js";
import {
  findShaderFiles,
  folderAround,
  readStateFile,
  type ShaderPaths,
  shaderSizeLimit,
} from "../runtime/shader-files.js";
import { blaming } from "../support/errors.js";
import { type InputFlags, withFlags } from "./flags.js";
import { restrainHeapFor } from "./v8-flags.js";

export interface InputFile {
  paths: ShaderPaths;
  code: Uint8Array;
}

/** The path `-` is standard input. */
export function readInput(path: string): InputFile {
  const paths: ShaderPaths = path === "-" ? { code: path } : findShaderFiles(path);
  return { paths, code: path === "-" ? readFile(0) : readFile(paths.code, shaderSizeLimit(paths.code)) };
}

export function loadInput(path: string, flags: InputFlags, { paths, code } = readInput(path)): LoadedShader {
  const folder = path === "-" ? undefined : folderAround(paths.code);
  restrainHeapFor(code.length);
  const statePath = flags.state ?? paths.state;
  const state = statePath === undefined ? undefined : readStateFile(statePath, flags.allow);
  const ps5Header = paths.ps5Header === undefined ? undefined : readFile(paths.ps5Header);
  return blaming(path, () =>
    loadShader(code, path === "-" ? "" : resolve(paths.code), { state: withFlags(state, flags), ps5Header, folder }),
  );
}

/** Compiles a folder twice with the built command, in two orders and on different numbers of threads. */

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { walk } from "../../../src/cli/folder/walk.js";
import type { MachineState } from "../../../src/guests/index.js";
import { digest } from "../../corpus/cache.js";
import { attempt, inScratch } from "../../corpus/programs.js";

export interface Dump {
  code: Uint8Array;
  state?: MachineState;
}

/** The digest of each file that a dump gave, by its path. A dump that is refused gives none. */
export type Outputs = Record<string, string>;

function outputsIn(folder: string): Outputs {
  const files = existsSync(folder) ? walk(folder) : [];
  return Object.fromEntries(files.map(({ path }) => [path, digest([readFileSync(join(folder, path))])]));
}

function compileAll(command: string, dumps: readonly Dump[], flags: readonly string[]): Outputs[] {
  const names = dumps.map((_, index) => `${index}`.padStart(6, "0"));
  return inScratch((cwd) => {
    for (const [index, { code, state }] of dumps.entries()) {
      const folder = join(cwd, "in", names[index]!);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "shader"), code);
      if (state) writeFileSync(join(folder, "shader.state.json"), JSON.stringify(state));
    }
    const args = [command, "compile", "in", "-o", "out", "--no-cache", "--with-reflection", ...flags];
    const { status, stderr } = attempt(process.execPath, args, { cwd });
    if (status !== 0 && status !== 3) throw new Error(`The command ended with ${status}.\n${stderr}`);
    return names.map((name) => outputsIn(join(cwd, "out", name)));
  });
}

/** For each dump, what it gave in order on one thread, and backwards on three. */
export function compileTwice(command: string, dumps: readonly Dump[], target: string): [Outputs, Outputs][] {
  const first = compileAll(command, dumps, ["--target", target, "--jobs", "1"]);
  const second = compileAll(command, dumps.toReversed(), ["--target", target, "--jobs", "3"]).reverse();
  return first.map((outputs, index) => [outputs, second[index]!]);
}

/**
 * The cache folder: unpacked third-party packages, and what outside compilers made of them.
 *
 *   packages/NAME/      unpacked by tools/setup
 *   built/KIND/HASH/    one build's files, named by everything that went into it
 */

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { execute, orRefusal, Refusal, SETUP_ADVICE } from "./programs.js";

export const CACHE = resolve(process.env.WAVELIFT_CACHE || join(homedir(), ".cache", "wavelift"));

const REFUSAL_FILE = "refused.txt";

/** A path inside a package that tools/setup unpacked. */
export function packagePath(name: string, ...inside: string[]): string {
  const path = join(CACHE, "packages", name, ...inside);
  if (!existsSync(path)) throw new Error(`${path} is missing. ${SETUP_ADVICE}`);
  return path;
}

type Data = string | Uint8Array;

export function digest(inputs: readonly Data[]): string {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(`${input.length}:`).update(input);
  return hash.digest("hex").slice(0, 32);
}

/**
 * The folder that `build` fills, built only once for these `inputs`. A `Refusal` is remembered and thrown again.
 * The folder appears by a rename, so processes may share the cache.
 */
export function cached(kind: string, inputs: readonly Data[], build: (folder: string) => void): string {
  const folder = join(CACHE, "built", kind, digest(inputs));
  if (!existsSync(folder)) buildInto(folder, build);
  const refusal = join(folder, REFUSAL_FILE);
  if (existsSync(refusal)) throw new Refusal(readFileSync(refusal, "utf8"));
  return folder;
}

/** The contents of one file, made only once for these `inputs`. */
export function cachedFile(
  kind: string,
  inputs: readonly Data[],
  name: string,
  make: (folder: string) => Data,
): Buffer {
  const folder = cached(kind, inputs, (draft) => writeFileSync(join(draft, name), make(draft)));
  return readFileSync(join(folder, name));
}

/** A build for `cached`, which writes `sources` and then runs each command beside them. */
export function compiling(sources: Record<string, Data>, ...commands: string[][]): (folder: string) => void {
  return (cwd) => {
    for (const [name, source] of Object.entries(sources)) writeFileSync(join(cwd, name), source);
    for (const [program, ...args] of commands) execute(program!, args, { cwd });
  };
}

function buildInto(folder: string, build: (folder: string) => void): void {
  mkdirSync(join(folder, ".."), { recursive: true });
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    const refusal = orRefusal(() => build(draft));
    if (refusal instanceof Refusal) writeFileSync(join(draft, REFUSAL_FILE), refusal.message);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    const builtMeanwhile = existsSync(folder);
    if (!builtMeanwhile) throw error;
  }
}

/** A file's bytes in a buffer of their own, so that wider views of them are aligned. */
export function readBytes(...path: string[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(readFileSync(join(...path)));
}

/** Finds tests in Debian's piglit package. A test's name is its path from piglit's root. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../cache.js";

export function piglitPath(...inside: string[]): string {
  return packagePath("piglit", "usr/lib/x86_64-linux-gnu/piglit", ...inside);
}

/** The sorted names of the files under `folders` that end in one of `extensions`. */
export function piglitFiles(folders: readonly string[], extensions: readonly string[]): string[] {
  return folders
    .flatMap((folder) =>
      readdirSync(piglitPath(folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
    )
    .filter((name) => extensions.some((extension) => name.endsWith(extension)))
    .sort();
}

export function shaderTestNames(): string[] {
  return piglitFiles(["tests", "generated_tests"], [".shader_test"]);
}

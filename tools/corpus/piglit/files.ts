/** Finds tests in Debian's piglit package. A test's name is its path from piglit's root. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { packagePath } from "../cache.js";

const ROOT = "usr/lib/x86_64-linux-gnu/piglit";

export function piglitPath(...inside: string[]): string {
  return packagePath("piglit", ROOT, ...inside);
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

const programsPath = (...inside: string[]): string => packagePath("piglit-programs", ROOT, ...inside);

export function piglitProgramPath(name: string): string {
  return programsPath("bin", name);
}

/** The command lines of piglit's `opengl` profile, for the programs that the set-up unpacks. */
export function piglitPrograms(): string[][] {
  const unpacked = new Set(readdirSync(programsPath("bin")));
  const profile = gunzipSync(readFileSync(programsPath("tests/opengl.xml.gz"))).toString();
  const lists = [...profile.matchAll(/name="command" value="\[(.*?)\]"/g)].map(([, list]) => list!);
  const commands = lists.map((list) => [...list.matchAll(/'(.*?)'/g)].map(([, word]) => word!));
  return commands.filter(([program]) => unpacked.has(program!));
}

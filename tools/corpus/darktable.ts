/** darktable's OpenCL kernels: large image-processing code that nobody wrote as a test. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "./cache.js";
import { type CodeObject, compileOpenCl, type OpenClOptions } from "./clang.js";

export function darktableFolder(): string {
  return packagePath("darktable", "usr/share/darktable/kernels");
}

/** The names of the source files, such as `basic.cl`. */
export function darktablePrograms(): string[] {
  return readdirSync(darktableFolder())
    .filter((name) => name.endsWith(".cl"))
    .sort();
}

export function buildDarktable(program: string, options?: OpenClOptions): CodeObject {
  const source = readFileSync(join(darktableFolder(), program), "utf8");
  return compileOpenCl(source, { ...options, flags: [`-I${darktableFolder()}`] });
}

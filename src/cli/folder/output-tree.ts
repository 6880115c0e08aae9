/** Where a folder's outputs go: `a.bin` gives `a.bin.spv`, and a file with several entries gives `k.hsaco/ENTRY.spv`. */
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isFile, readFile, statOf, writeFiles } from "../../runtime/files.js";
import { targetNamed } from "../../targets/index.js";
import type { ShaderReport } from "./report.js";

const REFLECTION = ".reflection.json";

/** A shader's row, with what its files should hold. */
export type BuiltShader = ShaderReport & { code?: Uint8Array; reflection?: string };

/** Makes the outputs of the input `path` exactly those of `shaders`: what an earlier run left beyond them goes. */
export function updateOutputs(
  { output: root, options }: { output: string; options: { target?: string } },
  path: string,
  shaders: readonly BuiltShader[],
): ShaderReport[] {
  const { extension } = targetNamed(options.target);
  const wanted = new Map<string, Uint8Array>();
  const rows = shaders.map(({ code, reflection, ...row }) => {
    const stem = shaders.length === 1 ? path : `${path}/${encodeURIComponent(row.entry)}`;
    if (reflection !== undefined) wanted.set(stem + REFLECTION, Buffer.from(reflection));
    if (!code) return row;
    wanted.set(stem + extension, code);
    return { ...row, output: stem + extension };
  });
  for (const name of possibleOutputs(root, path, [extension, REFLECTION])) {
    if (!wanted.has(name) && isFile(join(root, name))) rmSync(join(root, name));
  }
  const files = [...wanted].map(([name, contents]) => [join(root, name), contents] as const);
  // A file that is already right keeps its date, for the sake of build tools that watch it.
  writeFiles(
    files.filter(([file, contents]) => !isFile(file) || Buffer.compare(readFile(file, Infinity), contents) !== 0),
  );
  return rows;
}

function possibleOutputs(root: string, path: string, endings: readonly string[]): string[] {
  const entries = statOf(join(root, path))?.isDirectory() ? readdirSync(join(root, path)) : [];
  const ours = entries.filter((name) => endings.some((ending) => name.endsWith(ending)));
  return [...endings.map((ending) => path + ending), ...ours.map((name) => `${path}/${name}`)];
}

import { join } from "node:path";
import { spelledPath } from "../../runtime/file-names.js";
import { isFile, readFile, writeFiles } from "../../runtime/files.js";
import { targetNamed } from "../../targets/index.js";
import { digestOf } from "./cache.js";
import type { ShaderReport } from "./report.js";

const REFLECTION = ".reflection.json";

/** A shader's row, with what its files should hold. */
export type BuiltShader = ShaderReport & { code?: Uint8Array; reflection?: string };

/** Bytes in a name, on every common file system. */
const LONGEST_NAME = 255;

/** Digests, by the path from the output folder. */
export type Written = Record<string, string>;

/** Writes the outputs of the input `path`. Several go into a folder of that name. */
export function writeShaders(
  { output: root, options }: { output: string; options: { target?: string } },
  path: string,
  shaders: readonly BuiltShader[],
  isOnly: boolean,
): { rows: ShaderReport[]; written: Written } {
  const { extension } = targetNamed(options.target);
  const wanted = new Map<string, Uint8Array>();
  const rows = shaders.map(({ code, reflection, ...row }) => {
    const stem = spelledPath(isOnly ? path : `${path}/${encodeURIComponent(row.entry)}`);
    if (reflection !== undefined) wanted.set(fitted(stem, REFLECTION), Buffer.from(reflection));
    if (!code) return row;
    wanted.set(fitted(stem, extension), code);
    return { ...row, output: fitted(stem, extension) };
  });
  const files = [...wanted].map(([name, contents]) => [join(root, name), contents] as const);
  // A file that is already right keeps its date, for the sake of build tools that watch it.
  writeFiles(
    files.filter(([file, contents]) => !isFile(file) || Buffer.compare(readFile(file, Infinity), contents) !== 0),
  );
  return { rows, written: Object.fromEntries([...wanted].map(([name, contents]) => [name, fingerprint(contents)])) };
}

export function fingerprint(contents: Uint8Array | string): string {
  return digestOf([contents]).toString("hex", 0, 8);
}

/** A name that is too long keeps its start, and gets a digest of the whole. */
function fitted(stem: string, ending: string): string {
  const names = stem.split("/");
  const fit = (name: string, index: number): string => {
    const isLong = Buffer.byteLength(name + (index === names.length - 1 ? ending : "")) > LONGEST_NAME;
    return isLong ? `${[...name].slice(0, 50).join("")}-${fingerprint(name)}` : name;
  };
  return names.map(fit).join("/") + ending;
}

/** Bundles the compiler for browsers, as small as it can safely be made. */
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minifySync, parseSync, Visitor } from "rolldown/utils";
import { spirvTables } from "./spirv-tables.js";
import { TSC } from "./tsc.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** What the compiler's callers see of it: the library's, and the page. */
const CONTRACTS = ["api/index.api.md", "playground/src/protocol.ts"];

/** The IR's builder is `b` everywhere, and `b.op(` compresses better than the same under a dozen letters. */
const MANGLING = { toplevel: true, reserved: ["b"] };

const wordsIn = (text: string): string[] => text.match(/[\w$]+/g) ?? [];

/** `entry` is relative to the repository. Returns the paths of the files: the entry's, and those that it imports. */
export async function bundleForBrowser(entry: string, folder: string, name: string): Promise<string[]> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: { [name]: entry },
    outdir: folder,
    bundle: true,
    splitting: true,
    minifySyntax: true,
    format: "esm",
    target: "es2023",
    legalComments: "none",
    plugins: [spirvTables],
    write: false,
  });
  const members = renamableMembers(outputFiles.map(({ text }) => text));
  const include = new RegExp(`^(${members.join("|")})$`);
  let cache: Record<string, string | false> | undefined;
  mkdirSync(folder, { recursive: true });
  for (const { path, text } of outputFiles) {
    const { code, errors, mangleCache } = minifySync(path, text, {
      module: true,
      mangle: MANGLING,
      mangleProps: { include, cache },
    });
    if (errors.length > 0) throw new Error(`${path}: ${errors[0]!.message}`);
    cache = mangleCache;
    writeFileSync(path, code);
  }
  return outputFiles.map(({ path }) => path);
}

/**
 * The members of classes whose names nothing can depend on. A name stays if it is also the key of an object literal,
 * which may be a table that is searched by name; if it is in a string; or if code outside the bundle knows it.
 */
function renamableMembers(chunks: readonly string[]): string[] {
  const members = new Set<string>();
  const kept = new Set(outsideNames());
  const keyOf = ({ key }: { key: object }): string[] => ("name" in key ? [String(key.name)] : []);
  const addAll = (set: Set<string>, names: string[]): void => {
    for (const name of names) set.add(name);
  };
  const visitor = new Visitor({
    MethodDefinition: (node) => addAll(members, keyOf(node)),
    PropertyDefinition: (node) => addAll(members, keyOf(node)),
    ObjectExpression: ({ properties }) => {
      for (const property of properties) if ("key" in property) addAll(kept, keyOf(property));
    },
    Literal: ({ value }) => typeof value === "string" && kept.add(value),
  });
  for (const text of chunks) visitor.visit(parseSync("chunk.js", text).program);
  return [...members].filter((name) => !kept.has(name) && /^\w+$/.test(name));
}

/** Every word of the declarations that the code is checked against: JavaScript's, the DOM's, WebGPU's, and its own API. */
function outsideNames(): string[] {
  const files = execFileSync(process.execPath, [TSC, "--listFilesOnly", "-p", "playground"], { cwd: ROOT })
    .toString()
    .split(/\r?\n/)
    .filter((path) => /(\/lib\.[\w.]+|@webgpu.*)\.d\.ts$/.test(path));
  const withoutComments = (path: string): string => readFileSync(path, "utf8").replace(/\/\*[\s\S]*?\*\//g, "");
  return [...files, ...CONTRACTS.map((path) => ROOT + path)].flatMap((path) => wordsIn(withoutComments(path)));
}

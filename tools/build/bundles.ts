/** Bundles the command and the library with esbuild. */
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BuildOptions, buildSync } from "esbuild";
import { CODE_CACHE_FILE } from "../../src/cli/code-cache.js";

const COMMON: BuildOptions = {
  bundle: true,
  target: "node20",
  // Of jsonc-parser's two forms, only the ES module can be bundled.
  mainFields: ["module", "main"],
  legalComments: "none",
  metafile: true,
};

const PROLOGUE = '"use strict"; const importMetaUrl = require("node:url").pathToFileURL(__filename).href;';
const COMMON_JS: BuildOptions = {
  ...COMMON,
  platform: "node",
  format: "cjs",
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: PROLOGUE },
};

/** What runs before the code cache is taken, so that the cache holds the functions that a compile uses. */
const WARM_UP = ["compile", "examples/collatz/collatz.txt", "-o", "-", "--quiet"];

/** Returns the paths of the files that went into it. */
function bundle(options: BuildOptions): string[] {
  return Object.keys(buildSync(options).metafile!.inputs);
}

/** The command carries all that it needs but koffi. It keeps its names, for the stack traces of bug reports. */
export function bundleCommand(folder: string): string[] {
  const launcher = resolve(folder, "wavelift.cjs");
  bundle({
    ...COMMON_JS,
    entryPoints: ["src/cli/launcher.ts"],
    outfile: launcher,
    banner: { js: `#!/usr/bin/env node\n${PROLOGUE}` },
  });
  chmodSync(launcher, 0o755);
  const compact = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
  const inputs = bundle({
    ...COMMON_JS,
    ...compact,
    entryPoints: ["src/cli/main.ts"],
    outfile: join(folder, "cli.cjs"),
  });
  writeCodeCache(launcher, resolve(folder, CODE_CACHE_FILE));
  return inputs;
}

function writeCodeCache(launcher: string, cache: string): void {
  rmSync(cache, { force: true });
  const program = `
    const [launcher, cache] = process.argv.splice(1, 2, "wavelift");
    const { script } = require(launcher);
    process.on("exit", () => require("node:fs").writeFileSync(cache, script.createCachedData()));`;
  execFileSync(process.execPath, ["-e", program, launcher, cache, ...WARM_UP], {
    stdio: ["ignore", "ignore", "inherit"],
  });
}

/**
 * `import` gets modules that share one chunk. `require` gets one bundle of everything and two thin files in front of it.
 * Either way both entry points throw the same `WaveliftError` class.
 */
export function bundleLibrary(folder: string): string[] {
  const entryPoints = ["src/index.ts", "src/node.ts"];
  // pngjs is CommonJS, and asks for Node's own modules in a way that a bundled ES module cannot serve.
  const external = ["node:*", "pngjs"];
  const inputs = bundle({
    ...COMMON,
    entryPoints,
    outdir: folder,
    format: "esm",
    platform: "neutral",
    splitting: true,
    external,
  });
  const contents = 'export * as index from "./src/index.ts"; export * as node from "./src/node.ts";';
  bundle({ ...COMMON_JS, stdin: { contents, resolveDir: "." }, outfile: join(folder, "library.cjs"), external });
  for (const name of ["index", "node"]) {
    writeFileSync(join(folder, `${name}.cjs`), `module.exports = require("./library.cjs").${name};\n`);
  }
  return inputs;
}

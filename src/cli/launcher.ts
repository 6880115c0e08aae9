/**
 * The `wavelift` command. It starts the bundle beside it with V8's code cache, which spares a cold start most of
 * its parsing. Any other Node than the one that built it parses as usual.
 */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { CODE_CACHE_FILE } from "./code-cache.js";

const filename = fileURLToPath(new URL("cli.cjs", import.meta.url));
const cacheFile = new URL(CODE_CACHE_FILE, import.meta.url);
const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;

/** The build takes the code cache from this, after a run. */
export const script = new Script(`(function (require, __filename) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData,
});
script.runInThisContext()(createRequire(filename), filename);

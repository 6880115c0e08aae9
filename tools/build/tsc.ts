import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The script that runs TypeScript's compiler, on any system. */
export const TSC = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");

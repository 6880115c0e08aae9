/** Packs a benchmark's program into a folder that needs only Node and a Vulkan driver. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** `entry` is relative to the repository, and `program` is the name that it gets in `out`. */
export function packProgram(entry: string, out: string, program: string): void {
  const root = fileURLToPath(new URL("../..", import.meta.url));
  buildSync({
    entryPoints: [join(root, entry)],
    outfile: join(out, program),
    bundle: true,
    platform: "node",
    format: "esm",
    // jsonc-parser's CommonJS build cannot be bundled.
    mainFields: ["module", "main"],
    external: ["koffi"],
    // The CommonJS packages inside the bundle call `require` for Node's own modules.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
  for (const name of ["koffi", "@koromix"]) {
    cpSync(join(root, "node_modules", name), join(out, "node_modules", name), { recursive: true });
  }
}

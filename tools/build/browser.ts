/** Bundles the compiler for browsers. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** `entry` is relative to the repository. Returns the paths of the files: the entry's, and those that it imports. */
export function bundleForBrowser(entry: string, folder: string, name: string): string[] {
  const { metafile } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: { [name]: entry },
    outdir: folder,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2023",
    legalComments: "none",
    metafile: true,
  });
  return Object.keys(metafile.outputs).map((path) => join(ROOT, path));
}

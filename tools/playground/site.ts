/** Builds the playground, and serves a folder of it to this machine alone. */
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync, context } from "esbuild";
import { bundleForBrowser } from "../build/browser.js";

const SOURCE = fileURLToPath(new URL("../../playground", import.meta.url));

/** Returns the files that the worker loads as it starts, which are the compiler. */
export function buildSite(folder: string): string[] {
  rmSync(folder, { recursive: true, force: true });
  buildSync({
    absWorkingDir: SOURCE,
    entryPoints: { index: "index.html", style: "style.css", page: "src/page/main.ts" },
    outdir: folder,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    loader: { ".html": "copy" },
  });
  const files = bundleForBrowser("playground/src/worker/main.ts", folder, "worker");
  return files.filter((path) => !basename(path).startsWith("on-demand"));
}

/** Port 0 takes any that is free. */
export async function serveSite(folder: string, port: number): Promise<{ url: string; close(): Promise<void> }> {
  const server = await context({ logLevel: "silent" });
  const served = await server.serve({ servedir: folder, host: "127.0.0.1", port });
  return { url: `http://127.0.0.1:${served.port}/`, close: server.dispose };
}

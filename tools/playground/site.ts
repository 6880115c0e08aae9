/** Builds the playground, and serves a folder of it to this machine alone. */
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build, context } from "esbuild";
import { lateParts } from "./late.js";

const SOURCE = fileURLToPath(new URL("../../playground", import.meta.url));

export async function buildSite(folder: string): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  const options: BuildOptions = {
    absWorkingDir: SOURCE,
    outdir: folder,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2023",
    legalComments: "none",
    loader: { ".html": "copy" },
  };
  await build({ ...options, entryPoints: { index: "index.html", style: "style.css", page: "src/page/main.ts" } });
  await build({ ...options, entryPoints: { worker: "src/worker/main.ts" }, plugins: [lateParts()] });
}

/** Port 0 takes any that is free. */
export async function serveSite(folder: string, port: number): Promise<{ url: string; close(): Promise<void> }> {
  const server = await context({ logLevel: "silent" });
  const served = await server.serve({ servedir: folder, host: "127.0.0.1", port });
  return { url: `http://127.0.0.1:${served.port}/`, close: server.dispose };
}

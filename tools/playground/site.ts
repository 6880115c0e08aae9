/** Builds the playground, and serves a folder of it to this machine alone. */
import { rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { bundleForBrowser } from "../build/browser.js";

const SOURCE = fileURLToPath(new URL("../../playground", import.meta.url));

const TYPES: Readonly<Record<string, string>> = { html: "text/html", css: "text/css", js: "text/javascript" };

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
export function serveSite(folder: string, port: number): Promise<{ url: string; server: Server }> {
  const server = createServer(async (request, response) => {
    const path = request.url?.split("?")[0];
    const [name, extension] = /^\/[\w-]+\.(html|css|js)$/.exec(path === "/" ? "/index.html" : (path ?? "")) ?? [];
    const contents = name && (await readFile(join(folder, name)).catch(() => undefined));
    if (contents) response.writeHead(200, { "content-type": `${TYPES[extension!]}; charset=utf-8` }).end(contents);
    else response.writeHead(404).end();
  });
  return new Promise((resolve, reject) => {
    server.once("error", reject).listen(port, "127.0.0.1", () => {
      resolve({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, server });
    });
  });
}

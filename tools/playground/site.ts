/** Builds the playground, and serves a folder of it to this machine alone. */
import { rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const SOURCE = fileURLToPath(new URL("../../playground", import.meta.url));

const TYPES: Readonly<Record<string, string>> = { html: "text/html", css: "text/css", js: "text/javascript" };

/** Returns the files that the worker loads as it starts, which are the compiler. */
export function buildSite(folder: string): string[] {
  rmSync(folder, { recursive: true, force: true });
  const common = {
    absWorkingDir: SOURCE,
    outdir: folder,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
  } as const;
  buildSync({
    ...common,
    entryPoints: { index: "index.html", style: "style.css", page: "src/page/main.ts" },
    loader: { ".html": "copy" },
  });
  const { metafile } = buildSync({
    ...common,
    entryPoints: { worker: "src/worker/main.ts" },
    splitting: true,
    metafile: true,
  });
  const loaded = new Set([Object.keys(metafile.outputs).find((path) => path.endsWith("worker.js"))!]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.outputs[file]!.imports) if (kind === "import-statement") loaded.add(path);
  }
  return [...loaded].map((path) => join(SOURCE, path));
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

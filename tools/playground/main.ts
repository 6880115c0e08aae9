/** `npm run playground`: builds the page into build/playground, and serves it on localhost. */
import { resolve } from "node:path";
import { Command } from "commander";
import { buildSite, serveSite } from "./site.js";

const command = new Command("playground")
  .option("--port <n>", "the port to serve on", "8470")
  .option("--build-only", "write the static files, and do not serve them")
  .parse();
const { port, buildOnly } = command.opts<{ port: string; buildOnly?: boolean }>();

const folder = resolve("build/playground");
await buildSite(folder);
console.log(`Built ${folder}`);
if (!buildOnly) {
  const { url } = await serveSite(folder, Number(port)).catch((error: Error) =>
    command.error(
      `Cannot serve on port ${port}: ${error.message}\nChoose another with: npm run playground -- --port N`,
    ),
  );
  console.log(`Open ${url}`);
}

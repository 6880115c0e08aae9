/**
 * Makes one executable, for hosts with no Node: a copy of the running Node with the command inside it.
 * It does all that the command does but run on Vulkan, which needs koffi in a node_modules folder beside it.
 *
 *   npm run build:executable [-- OUTPUT]
 */

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { inScratch } from "../corpus/programs.js";
import { bundleCommand } from "./bundles.js";

/** The string in Node's executable that says whether a program has been put into it. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

const output = process.argv[2] ?? join("dist", process.platform === "win32" ? "wavelift.exe" : "wavelift");

const run = (program: string, ...args: string[]): unknown => execFileSync(program, args, { stdio: "inherit" });
const isMac = process.platform === "darwin";
inScratch((work) => {
  bundleCommand(work);
  const [main, blob, settings] = [join(work, "cli.cjs"), join(work, "cli.blob"), join(work, "sea.json")];
  const sea = { main, output: blob, assets: { "cli.cjs": main }, disableExperimentalSEAWarning: true };
  writeFileSync(settings, JSON.stringify(sea));
  run(process.execPath, "--experimental-sea-config", settings);

  mkdirSync(dirname(output), { recursive: true });
  copyFileSync(process.execPath, output);
  chmodSync(output, 0o755);
  if (isMac) run("codesign", "--remove-signature", output);
  const postject = createRequire(import.meta.url).resolve("postject/dist/cli.js");
  run(
    process.execPath,
    postject,
    output,
    "NODE_SEA_BLOB",
    blob,
    "--sentinel-fuse",
    FUSE,
    "--macho-segment-name",
    "NODE_SEA",
  );
  if (isMac) run("codesign", "--sign", "-", output);
});

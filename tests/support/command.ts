/** The built command, as users run it. */
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundleCommand } from "../../tools/build/bundles.js";
import { bundleFolder } from "./scratch.js";

/** Bundles the command afresh, for the test file that calls this. Returns its path. */
export function buildCommand() {
  const folder = bundleFolder();
  bundleCommand(folder);
  return join(folder, "wavelift.cjs");
}

export function runCommand(command, args, { env, ...options } = {}) {
  const settings = { env: { ...process.env, ...env }, timeout: 120_000, killSignal: "SIGKILL", ...options };
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...args], settings);
  return { status, bytes: stdout, stdout: stdout?.toString(), stderr: stderr.toString() };
}

/** Writes files by their paths under `folder`. What is neither bytes nor text is written as JSON. */
export function writeTree(folder, files) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(
      join(folder, path),
      typeof contents === "string" || ArrayBuffer.isView(contents) ? contents : JSON.stringify(contents),
    );
  }
  return folder;
}

/** Every file under `folder`, hidden ones too, as hex by its path. */
export function readTree(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(folder, path), "hex")]));
}

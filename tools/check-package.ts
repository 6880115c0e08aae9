/**
 * Installs wavelift outside the checkout, in each way that users do, and has it do the main job.
 * The git install takes the last commit, and fetches the development packages to build it.
 *
 *   npx tsx tools/check-package.ts [tarball git executable]
 */

import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { wordsOf } from "./corpus/bytes.js";
import { useLavapipe } from "./corpus/lavapipe.js";
import { attempt, execute, inScratch } from "./corpus/programs.js";
import { validateSpirv } from "./corpus/spirv-tools.js";

const ROOT = resolve(".");
const STEPS = [0, 1, 7, 8, 16, 111, 118, 178];

/** Is valid as an ES module and as CommonJS, once TypeScript has compiled it. */
const PROGRAM = `
import { readFileSync } from "node:fs";
import { compile, WaveliftError } from "wavelift";
import { openRunner, readJobFile } from "wavelift/node";

const spirv: Uint32Array = compile(readFileSync("collatz/collatz.txt")).spirv;
const { job } = readJobFile("collatz/job.json");
const runner = openRunner();
const steps = runner.run(job).contents.get(job.memory![0]!)!;
runner.close();
let kind = "";
try {
  readJobFile("absent.json");
} catch (error) {
  if (error instanceof WaveliftError) kind = error.kind;
}
// @ts-expect-error The types are real.
void (() => compile("code"));
console.log(JSON.stringify([spirv[0], [...new Uint32Array(steps.buffer)], kind]));
`;

function checkCommand(command: string, cwd: string, device: RegExp): void {
  cpSync("examples/collatz", join(cwd, "collatz"), { recursive: true, filter: (path) => !path.endsWith(".bin") });
  execute(command, ["compile", "collatz", "-o", "out"], { cwd });
  validateSpirv(wordsOf(readFileSync(join(cwd, "out/collatz.txt.spv"))));
  assert.match(attempt(command, ["run", "collatz/job.json"], { cwd }).stderr, device);
  assert.deepEqual([...wordsOf(readFileSync(join(cwd, "collatz/steps.bin")))], STEPS);
}

function checkLibrary(cwd: string): void {
  const sources = ["main.mts", "main.cts"];
  for (const source of sources) writeFileSync(join(cwd, source), PROGRAM);
  const flags = [
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    join(ROOT, "node_modules/@types"),
  ];
  execute(join(ROOT, "node_modules/.bin/tsc"), [...flags, ...sources], { cwd });
  for (const program of ["main.mjs", "main.cjs"]) {
    assert.deepEqual(JSON.parse(execute(process.execPath, [program], { cwd }).toString()), [
      0x07230203,
      STEPS,
      "input",
    ]);
  }
}

function checkInstall(cwd: string, what: string[], device: RegExp): void {
  writeFileSync(join(cwd, "package.json"), "{}");
  execute("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", ...what], { cwd });
  assert.ok(existsSync(join(cwd, "node_modules/wavelift/include/wavelift.hpp")));
  checkCommand(join(cwd, "node_modules/.bin/wavelift"), cwd, device);
  checkLibrary(cwd);
}

const CHECKS: Record<string, (folder: string) => void> = {
  /** Without koffi. */
  tarball(folder) {
    execute("npm", ["pack", "--pack-destination", folder]);
    const tarball = join(folder, readdirSync(folder)[0]!);
    execute("npx", ["publint", "--strict", tarball]);
    checkInstall(folder, ["--omit=optional", tarball], /ran on interpreter/);
  },
  git(folder) {
    checkInstall(folder, [`git+${pathToFileURL(ROOT).href}`], /ran on llvmpipe/);
  },
  executable(folder) {
    execute("npm", ["run", "build:executable", "--", join(folder, "wavelift")]);
    checkCommand(join(folder, "wavelift"), folder, /ran on interpreter/);
  },
};

useLavapipe();
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS)) {
  inScratch(CHECKS[name]!);
  console.log(`${name}: ok`);
}

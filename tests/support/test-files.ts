/** Sorts the test files by their imports into those that need only Node, and the rest. */
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** The ways to another program, a driver or a browser. The cache folder's module starts programs. */
const OUTSIDE = /^(node:child_process|koffi|webgpu|playwright-core)$|^src\/runtime\/vulkan\//;

function importsOf(file) {
  const statements = readFileSync(file, "utf8").matchAll(/^(?:import|export) (?!type )[^;=]*?from "(.+)";$/gm);
  return [...statements].map(([, name]) =>
    name.startsWith(".") ? posix.join(posix.dirname(file), name).replace(/\.js$/, ".ts") : name,
  );
}

/** It does not look into src/, which loads a driver only when asked for one. */
function needsOnlyNode(test) {
  const reached = new Set([test]);
  for (const name of reached) {
    if (OUTSIDE.test(name)) return false;
    if (name.endsWith(".ts") && !name.startsWith("src/")) for (const next of importsOf(name)) reached.add(next);
  }
  return true;
}

export function testFiles() {
  const all = readdirSync("tests", { recursive: true })
    .filter((name) => name.endsWith(".test.ts"))
    .map((name) => `tests/${name.replaceAll("\\", "/")}`);
  const quick = all.filter(needsOnlyNode);
  return { quick, rest: all.filter((name) => !quick.includes(name)) };
}

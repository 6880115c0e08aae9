/**
 * Times the built command on inputs past each limit, under a cap of 1 GB.
 *
 *   npm run bench limits [-- PATTERN]
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { LIMIT_CASES, runCapped, writeCase } from "../../tools/limits/cases.js";

const pattern = new RegExp(process.argv[2] ?? ".");

console.log("| Input | Exit | Seconds | Processor seconds | Peak MiB |\n|---|--:|--:|--:|--:|");
for (const [name, limitCase] of Object.entries(LIMIT_CASES).filter(([name]) => pattern.test(name))) {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-limits-"));
  writeCase(limitCase, folder);
  const { status, stderr } = runCapped(resolve("dist/wavelift.cjs"), limitCase, folder);
  rmSync(folder, { recursive: true });
  const [seconds, user, system, peak] = stderr.trim().split("\n").at(-1)!.split(" ").map(Number);
  console.log(`| ${name} | ${status} | ${seconds} | ${(user! + system!).toFixed(2)} | ${Math.round(peak! / 1024)} |`);
  if (status === 4 && limitCase.message.test(stderr)) continue;
  console.error(stderr.trim().slice(0, 200));
  process.exitCode = 1;
}

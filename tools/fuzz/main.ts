/** Fuzzes every parser. Each distinct fault is printed once, and its input is saved. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { tally } from "./checks.js";
import { attempt, mutant } from "./fuzz.js";
import { TARGETS } from "./targets.js";

/** A case that takes this much processor time counts as a hang. */
const HANG_SECONDS = 5;

const options = new Command("fuzz")
  .option("--cases <n>", "cases in all, shared among the targets", Number, 1_000_000)
  .option("--first-seed <n>", "where each target's seeds start", Number, 0)
  .option("--match <pattern>", "only the targets whose name matches", (text) => new RegExp(text), /./)
  .option("--out <folder>", "where faulty inputs go", "build/fuzz")
  .parse()
  .opts<{ cases: number; firstSeed: number; match: RegExp; out: string }>();

const scratch = mkdtempSync(join(tmpdir(), "wavelift-fuzz-"));
const shares = Object.values(TARGETS).reduce((sum, { share }) => sum + share, 0);
const seen = new Set<string>();

function report(name: string, seed: number, bytes: Uint8Array, fault: string): void {
  const kind = fault
    .split("\n", 2)
    .join()
    .replace(/0x[\da-f]+|\d+/g, "");
  if (seen.has(kind)) return;
  seen.add(kind);
  const file = join(options.out, name, `${seed}.bin`);
  mkdirSync(join(options.out, name), { recursive: true });
  writeFileSync(file, bytes);
  console.error(`${file}: ${fault.split("\n", 4).join("\n")}`);
}

console.log("| Target | Cases | Accepted | Outputs validated | Faults | Seconds |\n|---|--:|--:|--:|--:|--:|");
for (const [name, target] of Object.entries(TARGETS).filter(([name]) => options.match.test(name))) {
  const samples = target.samples();
  for (const outcome of samples.map((sample) => attempt(target, sample, scratch))) {
    if (outcome !== "accepted") throw new Error(`${name} does not take its own sample: ${JSON.stringify(outcome)}`);
  }
  const cases = Math.ceil((options.cases * target.share) / shares);
  const before = process.cpuUsage();
  tally.validated = 0;
  let [accepted, faults] = [0, 0];
  for (let seed = options.firstSeed; seed < options.firstSeed + cases; seed++) {
    const bytes = mutant(target, samples, seed);
    const start = process.cpuUsage();
    let outcome = attempt(target, bytes, scratch);
    if (process.cpuUsage(start).user > HANG_SECONDS * 1e6) outcome = { fault: `${name} hangs` };
    if (outcome === "accepted") accepted++;
    if (typeof outcome === "string") continue;
    faults++;
    report(name, seed, bytes, outcome.fault);
  }
  console.log(
    `| ${name} | ${cases} | ${accepted} | ${tally.validated} | ${faults} | ${(process.cpuUsage(before).user / 1e6).toFixed(0)} |`,
  );
}
rmSync(scratch, { recursive: true });
process.exitCode = seen.size > 0 ? 1 : 0;

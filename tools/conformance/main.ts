/** Runs one conformance suite. Results are kept in the cache, so that a later run can take up only the failures. */
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { SingleBar } from "cli-progress";
import { Command, InvalidArgumentError } from "commander";
import { loadSuite } from "./harness/load.js";
import { runCases } from "./harness/pool.js";
import { report, scores, writePage } from "./harness/report.js";
import { readStore, storePath } from "./harness/store.js";

interface Options {
  match?: RegExp;
  every: number;
  limit: number;
  resume?: boolean;
  run: boolean;
  jobs: number;
  examples: number;
  write?: boolean;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a positive whole number.");
  return Number(text);
}

const command = new Command("conformance")
  .argument("<suite>", "a file in tools/conformance/suites, without its extension")
  .option("--match <pattern>", "only the cases whose name matches", (text) => new RegExp(text))
  .option("--every <n>", "only every nth case", count, 1)
  .option("--resume", "keep the last results of the cases that passed, and run the rest")
  .option("--limit <n>", "stop after this many cases; --resume takes up the rest", count, Number.MAX_SAFE_INTEGER)
  .option("--no-run", "only report the last results")
  .option("--jobs <n>", "worker processes", count, availableParallelism())
  .option("--examples <n>", "names to print for each cause", count, 5)
  .option("--write", "put the results on the suite's page in docs/conformance")
  .parse();
const suiteName = command.args[0]!;
const options = command.opts<Options>();

const suite = await loadSuite(suiteName);
const all = suite.cases();
const chosen = all.filter((name) => options.match?.test(name) ?? true).filter((_, i) => i % options.every === 0);
if (chosen.length === 0) command.error("No case matches.");

const store = storePath(suiteName);
mkdirSync(dirname(store), { recursive: true });
if (!existsSync(store) || (options.run && !options.resume && chosen.length === all.length)) writeFileSync(store, "");
const kept = readStore(suiteName);
const settled = (name: string): boolean => kept.get(name)?.every(({ outcome }) => outcome !== "failed") ?? false;
const pending = chosen.filter((name) => options.run && !(options.resume && settled(name))).slice(0, options.limit);

const progress = new SingleBar({ clearOnComplete: true, noTTYOutput: true, notTTYSchedule: 60_000 });
progress.start(pending.length, 0);
await runCases(suiteName, pending, options.jobs, suite.environmentOf ?? (() => ({})), (name, results) => {
  kept.set(name, results);
  appendFileSync(store, `${JSON.stringify([name, results])}\n`);
  progress.increment();
});
progress.stop();

const results = chosen.flatMap((name) => kept.get(name) ?? []);
console.log(report(results, options.examples));
const covered = chosen.filter((name) => kept.has(name)).length;
const caveat =
  covered < all.length ? `These results cover only ${covered} of the suite's ${all.length} cases.\n\n` : "";
if (options.write) writePage(suiteName, caveat + report(results));
const table = scores(results).filter(({ variant }) => !suite.ungraded?.test(variant));
process.exitCode = table.length > 0 && table.every(({ passed, total }) => passed >= suite.goal * total) ? 0 : 1;

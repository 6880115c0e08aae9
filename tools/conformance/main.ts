/** Runs one row of conformance, or all. Results are kept in the cache, so that a later run can take up only the failures. */
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { SingleBar } from "cli-progress";
import { Command, InvalidArgumentError } from "commander";
import { chosenRow } from "../run-named.js";
import { writeFigures } from "./harness/page.js";
import { runCases } from "./harness/pool.js";
import { figuresOf, report, scores } from "./harness/report.js";
import { readStore, storePath } from "./harness/store.js";
import { ROWS } from "./rows.js";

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
  .argument("[name]", "a row of tools/conformance/rows.ts, or `all`")
  .option("--match <pattern>", "only the cases whose name matches", (text) => new RegExp(text))
  .option("--every <n>", "only every nth case", count, 1)
  .option("--resume", "keep the last results of the cases that passed, and run the rest")
  .option("--limit <n>", "stop after this many cases; --resume takes up the rest", count, Number.MAX_SAFE_INTEGER)
  .option("--no-run", "only report the last results")
  .option("--jobs <n>", "worker processes", count, availableParallelism())
  .option("--examples <n>", "names to print for each cause", count, 5)
  .option("--write", "put the figures of each row that is complete into docs/conformance")
  .parse();
const options = command.opts<Options>();

/** Returns whether the row met its goal, and was written if that was asked. */
async function runRow(row: string): Promise<boolean> {
  const { suite, goal, ungraded } = ROWS[row]!;
  const all = suite.cases();
  const chosen = all.filter((name) => options.match?.test(name) ?? true).filter((_, i) => i % options.every === 0);

  const store = storePath(row);
  mkdirSync(dirname(store), { recursive: true });
  if (!existsSync(store) || (options.run && !options.resume && chosen.length === all.length)) writeFileSync(store, "");
  const kept = readStore(row);
  const settled = (name: string): boolean => kept.get(name)?.every(({ outcome }) => outcome !== "failed") ?? false;
  const pending = chosen.filter((name) => options.run && !(options.resume && settled(name))).slice(0, options.limit);

  const progress = new SingleBar({ clearOnComplete: true, noTTYOutput: true, notTTYSchedule: 60_000 });
  progress.start(pending.length, 0);
  await runCases(row, pending, options.jobs, suite.environmentOf ?? (() => ({})), (name, results) => {
    kept.set(name, results);
    appendFileSync(store, `${JSON.stringify([name, results])}\n`);
    progress.increment();
  });
  progress.stop();

  const results = chosen.flatMap((name) => kept.get(name) ?? []);
  const covered = chosen.filter((name) => kept.has(name)).length;
  console.log(`${row}, ${covered} of ${all.length} cases\n${report(results, options.examples)}`);
  if (options.write && covered < all.length) {
    console.error(`${row} is not written, since some of its cases have no result.`);
    return false;
  }
  if (options.write) writeFigures(row, figuresOf(results));
  const graded = scores(results).filter(({ variant }) => !ungraded?.test(variant));
  return graded.length > 0 && graded.every(({ passed, total }) => passed >= goal * total);
}

const choices = { ...Object.fromEntries(Object.keys(ROWS).map((row) => [row, [row]])), all: Object.keys(ROWS) };
for (const row of chosenRow("conformance", choices, () => "", command.args[0])) {
  if (!(await runRow(row))) process.exitCode = 1;
}

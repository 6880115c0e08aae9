/** Measures the built compiler: its speed against a ruler, its latency in `serve`, and how time and memory grow. */
import { resolve } from "node:path";
import { Argument, Command } from "commander";
import { growth } from "./growth.js";
import { latency } from "./latency.js";
import type { Settings } from "./settings.js";
import { speed } from "./speed.js";

const PARTS: Record<string, (settings: Settings) => void | Promise<void>> = { speed, latency, growth };

const command = new Command("npm run bench compile --")
  .addArgument(new Argument("[parts...]", "by default all").choices(Object.keys(PARTS)))
  .option("--beside <dist>", "another build's dist folder, to time in the same run", (path) => resolve(path))
  .option("--match <pattern>", "only the corpora or families whose row matches", (text) => new RegExp(text), /./)
  .option("--warm <seconds>", "of processor time, for each build and guest", Number, 40)
  .option("--rounds <n>", "of which a speed is the median", Number, 11)
  .option("--size <instructions>", "the larger size of a family", Number, 100_000)
  .parse();

for (const name of command.args.length > 0 ? command.args : Object.keys(PARTS)) await PARTS[name]!(command.opts());

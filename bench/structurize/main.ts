/** The built `wavelift compile` beside LLVM's structurizer on large graphs, whole process against whole process. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { structurize } from "../../src/index.js";
import { attempt, execute, locate } from "../../tools/corpus/programs.js";
import { GRAPH_FAMILIES } from "./families.js";
import { llvmProgram, spirvProgram } from "./programs.js";

const ROOT = new URL("../../", import.meta.url);
const CLI = fileURLToPath(new URL(JSON.parse(readFileSync(new URL("package.json", ROOT), "utf8")).bin.wavelift, ROOT));
const LLVM_PASSES = "-passes=fix-irreducible,unify-loop-exits,structurizecfg";
/** LLVM 19's result for some irreducible graphs fails its own verifier, which would end the run with no time. */
const UNVERIFIED = "-disable-verify";

interface Cost {
  /** Processor time, of all threads together. */
  seconds: number;
  megabytes: number;
  /** The process was stopped at the limit, or crashed. */
  unfinished?: string;
}

const options = new Command("bench structurize")
  .option("--sizes <list>", "blocks in each graph", "1000,10000,100000")
  .option("--families <list>", "kinds of graph", Object.keys(GRAPH_FAMILIES).join())
  .option("--limit <seconds>", "processor time after which opt is stopped", "60")
  .option("--opt-up-to <blocks>", "the largest graph that opt is tried on", "100000")
  .parse()
  .opts<{ sizes: string; families: string; limit: string; optUpTo: string }>();
const folder = mkdtempSync(join(tmpdir(), "wavelift-structurize-"));

function measure(program: string, args: string[]): Cost {
  const record = join(folder, "time.txt");
  const limit = program === process.execPath ? "unlimited" : options.limit;
  const limited = [locate("prlimit"), `--cpu=${limit}`, "--core=0", program, ...args];
  const { status, stderr } = attempt("time", ["-f", "%U %S %M", "-o", record, ...limited]);
  const [user, system, kilobytes] = readFileSync(record, "utf8").trim().split("\n").at(-1)!.split(" ").map(Number);
  const cost = { seconds: user! + system!, megabytes: kilobytes! / 1024 };
  if (status === 0) return cost;
  return {
    ...cost,
    unfinished: cost.seconds >= 0.9 * Number(options.limit) ? "stopped" : `failed: ${stderr.split("\n")[0]}`,
  };
}

/** The best of three, where a run is short enough to be noisy. */
function bestOf(program: string, args: string[]): Cost {
  const first = measure(program, args);
  if (first.seconds > 1) return first;
  return [first, measure(program, args), measure(program, args)].sort((a, b) => a.seconds - b.seconds)[0]!;
}

function costsOf(graph: number[][], withLlvm: boolean): { ours: Cost; llvm?: Cost } {
  const [spirv, bitcode, output] = ["in.spv", "in.bc", "out"].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ];
  writeFileSync(spirv, spirvProgram(graph));
  const ours = bestOf(process.execPath, [CLI, "compile", spirv, "-o", `${output}.spv`]);
  if (ours.unfinished) throw new Error(`wavelift ${ours.unfinished}`);
  if (!withLlvm) return { ours };
  execute("llvm-as-19", ["-o", bitcode], { input: llvmProgram(graph) });
  return { ours, llvm: bestOf(locate("opt-19"), [LLVM_PASSES, UNVERIFIED, bitcode, "-o", `${output}.bc`]) };
}

function describe({ seconds, megabytes, unfinished }: Cost): string {
  return `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB${unfinished ? ` (${unfinished})` : ""}`;
}

function benchFamily(family: string): void {
  let before: { ours: Cost; llvm?: Cost } | undefined;
  for (const size of options.sizes.split(",").map(Number)) {
    // What was stopped on a smaller graph is not tried on a larger one.
    const withLlvm = size <= Number(options.optUpTo) && !(before && (!before.llvm || before.llvm.unfinished));
    const { ours, llvm } = costsOf(GRAPH_FAMILIES[family]!(size), withLlvm);
    const times = (key: "seconds" | "megabytes"): string => (ours[key] / before!.ours[key]).toFixed(1);
    const growth = before ? `${times("seconds")}, ${times("megabytes")}` : "";
    const ratio = llvm ? `${llvm.unfinished ? "over " : ""}${(llvm.seconds / ours.seconds).toFixed(1)}` : "";
    console.log(
      `| ${family} | ${size} | ${describe(ours)} | ${growth} | ${llvm ? describe(llvm) : "not run"} | ${ratio} |`,
    );
    before = { ours, llvm };
  }
}

try {
  console.log("| Family | Blocks | wavelift | Growth in time, memory | opt-19 | opt's time over ours |");
  console.log("|---|--:|--:|--:|--:|--:|");
  options.families.split(",").forEach(benchFamily);
  console.log("\n| Branches added to 1,000 blocks | `auto` | `goto` |\n|---|--:|--:|");
  for (const family of options.families.split(",")) {
    const graph = GRAPH_FAMILIES[family]!(1000);
    console.log(
      `| ${family} | ${structurize(graph).guards} | ${structurize(graph, { structurizer: "goto" }).guards} |`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}

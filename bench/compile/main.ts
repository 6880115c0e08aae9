/**
 * Measures the built compiler: its speed against a ruler, the size of its output, and how both time and memory grow.
 * Run `npm run build` first.
 *
 *   npm run bench:compile [-- speed growth]
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type * as Library from "../../src/index.js";
import { buildDarktable } from "../../tools/corpus/darktable.js";
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { execute } from "../../tools/corpus/programs.js";
import { CORPORA, type Shader } from "./corpora.js";
import { FAMILIES, programOf } from "./families.js";

const { compile }: typeof Library = createRequire(import.meta.url)("../../dist/index.cjs");

const RULER_RUNS = 5;
/** Each corpus is compiled again and again until this many instructions have gone through, and the best round counts. */
const WARM_INSTRUCTIONS = 150_000;

/** The instructions that llvm-objdump disassembles in a second of processor time. */
function ruler(): number {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-ruler-"));
  const objects = ["basic.cl", "extended.cl", "filmic.cl"].map((name) => {
    writeFileSync(join(folder, name), buildDarktable(name, 32).bytes);
    return name;
  });
  const script = `TIMEFORMAT='%U %S'; { time llvm-objdump-19 -d ${objects.join(" ")} >listing; } 2>&1; grep -c // listing`;
  const rates = Array.from({ length: RULER_RUNS }, () => {
    const [user, system, count] = execute("bash", ["-c", script], { cwd: folder })
      .toString()
      .trim()
      .split(/\s+/)
      .map(Number);
    return count! / (user! + system!);
  });
  rmSync(folder, { recursive: true });
  return Math.max(...rates);
}

function measure(shaders: readonly Shader[]): { instructions: number; words: number; rate: number } {
  const best = { instructions: 0, words: 0, rate: 0 };
  for (let done = 0; done < WARM_INSTRUCTIONS; done += best.instructions) {
    const start = process.cpuUsage();
    const all = shaders.map(({ code, options }) => compile(code, options).stats);
    const { user, system } = process.cpuUsage(start);
    best.instructions = all.reduce((sum, stats) => sum + stats.instructions, 0);
    best.words = all.reduce((sum, stats) => sum + stats.words, 0);
    best.rate = Math.max(best.rate, (best.instructions * 1e6) / (user + system));
  }
  return best;
}

function speed(): void {
  const unit = ruler();
  console.log(`The ruler does ${Math.round(unit / 1000)} thousand instructions a second.\n`);
  console.log("| Corpus | Instructions | Speed, in rulers | Words an instruction |\n|---|--:|--:|--:|");
  for (const [name, load] of Object.entries(CORPORA)) {
    const { instructions, words, rate } = measure(load());
    console.log(`| ${name} | ${instructions} | ${(rate / unit).toFixed(2)} | ${(words / instructions).toFixed(1)} |`);
  }
}

function growth(): void {
  const script = fileURLToPath(new URL("one.cjs", import.meta.url));
  const run = (family: string, size: number): { seconds: number; mebibytes: number } =>
    JSON.parse(execute(process.execPath, [script], { input: assemble(programOf(family, size)) }).toString());
  console.log("\n| From 10,000 to 100,000 instructions | Time | Memory | Seconds | MiB |\n|---|--:|--:|--:|--:|");
  for (const family of Object.keys(FAMILIES)) {
    const [small, large] = [run(family, 10_000), run(family, 100_000)];
    const ratios = [large.seconds / small.seconds, large.mebibytes / small.mebibytes].map(
      (ratio) => `${ratio.toFixed(1)}×`,
    );
    console.log(`| ${family} | ${ratios.join(" | ")} | ${large.seconds.toFixed(1)} | ${Math.round(large.mebibytes)} |`);
  }
}

const wanted = process.argv.slice(2);
for (const [name, part] of Object.entries({ speed, growth })) if (wanted.length === 0 || wanted.includes(name)) part();

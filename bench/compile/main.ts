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

const { compile, WaveliftError }: typeof Library = createRequire(import.meta.url)("../../dist/index.cjs");

const RULER_RUNS = 5;
/** Each corpus is compiled again and again until this many instructions have gone through, and the best round counts. */
const WARM_INSTRUCTIONS = 400_000;
/** What any recompiler must do, however little it recovers. */
const UNAVOIDABLE = new Set(["lift", "resources", "emit"]);
/** With Node's own needs, this heap keeps the process within 512 MiB. */
const HEAP_MIB = 384;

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

interface Speed {
  instructions: number;
  words: number;
  /** Instructions a second of processor time. */
  rate: number;
  /** The share of the time that goes to the `UNAVOIDABLE` passes. */
  unavoidable: number;
}

/** Four of piglit's shaders ask Maxwell for a clock, or for a texture's type. */
function isTranslated({ code, options }: Shader): boolean {
  try {
    compile(code, options);
    return true;
  } catch (error) {
    if (error instanceof WaveliftError && error.exitCode === 3) return false;
    throw error;
  }
}

function measure(shaders: readonly Shader[]): Speed {
  const best = { instructions: 0, words: 0, rate: 0 };
  for (let done = 0; done < WARM_INSTRUCTIONS; done += best.instructions) {
    const start = process.cpuUsage();
    const all = shaders.map(({ code, options }) => compile(code, options).stats);
    const { user, system } = process.cpuUsage(start);
    best.instructions = all.reduce((sum, stats) => sum + stats.instructions, 0);
    best.words = all.reduce((sum, stats) => sum + stats.words, 0);
    best.rate = Math.max(best.rate, (best.instructions * 1e6) / (user + system));
  }
  return { ...best, unavoidable: unavoidableShare(shaders) };
}

function unavoidableShare(shaders: readonly Shader[]): number {
  let milliseconds = 0;
  const afterPass = (pass: string, time: number): void => {
    if (UNAVOIDABLE.has(pass)) milliseconds += time;
  };
  const start = performance.now();
  for (let round = 0; round < 5; round++)
    for (const { code, options } of shaders) compile(code, { ...options, afterPass });
  return milliseconds / (performance.now() - start);
}

function speed(): void {
  const unit = ruler();
  console.log(`The ruler does ${Math.round(unit / 1000)} thousand instructions a second.\n`);
  console.log("| Corpus | Instructions | Speed, in rulers | Lift, resources and emit alone | Words an instruction |");
  console.log("|---|--:|--:|--:|--:|");
  const print = (name: string, { instructions, words, rate, unavoidable }: Speed): void => {
    const rulers = [rate, rate / unavoidable].map((each) => (each / unit).toFixed(2));
    console.log(`| ${name} | ${instructions} | ${rulers.join(" | ")} | ${(words / instructions).toFixed(1)} |`);
  };
  for (const [guest, corpora] of Object.entries(CORPORA)) {
    const all = Object.entries(corpora).map(([name, load]) => {
      const measured = measure(load().filter(isTranslated));
      print(`${guest}, ${name}`, measured);
      return measured;
    });
    print(`**${guest}, all**`, together(all));
  }
}

function together(all: readonly Speed[]): Speed {
  const sum = (of: (each: Speed) => number): number => all.reduce((total, each) => total + of(each), 0);
  const instructions = sum((each) => each.instructions);
  const seconds = sum((each) => each.instructions / each.rate);
  const unavoidable = sum((each) => (each.unavoidable * each.instructions) / each.rate) / seconds;
  return { instructions, words: sum((each) => each.words), rate: instructions / seconds, unavoidable };
}

function growth(): void {
  const script = fileURLToPath(new URL("one.cjs", import.meta.url));
  const folder = mkdtempSync(join(tmpdir(), "wavelift-growth-"));
  const run = (family: string, size: number): { seconds: number; mebibytes: number; added: number } => {
    const files = [2_000, size].map((instructions) => {
      writeFileSync(join(folder, `${instructions}`), assemble(programOf(family, instructions)));
      return join(folder, `${instructions}`);
    });
    return JSON.parse(execute(process.execPath, [`--max-old-space-size=${HEAP_MIB}`, script, ...files]).toString());
  };
  console.log("\n| From 10,000 to 100,000 instructions | Time | Memory | Seconds | MiB |\n|---|--:|--:|--:|--:|");
  for (const family of Object.keys(FAMILIES)) {
    const [small, large] = [run(family, 10_000), run(family, 100_000)];
    const ratios = [large.seconds / small.seconds, large.added / small.added].map((ratio) => `${ratio.toFixed(1)}×`);
    console.log(`| ${family} | ${ratios.join(" | ")} | ${large.seconds.toFixed(1)} | ${Math.round(large.mebibytes)} |`);
  }
  rmSync(folder, { recursive: true });
}

const wanted = process.argv.slice(2);
for (const [name, part] of Object.entries({ speed, growth })) if (wanted.length === 0 || wanted.includes(name)) part();

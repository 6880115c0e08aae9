/** Compile speed over the real corpora, in rulers, and the size of the output. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type * as Library from "../../src/index.js";
import { buildDarktable } from "../../tools/corpus/darktable.js";
import { execute } from "../../tools/corpus/programs.js";
import { median } from "../median.js";
import { CORPORA, type Corpus, type Shader } from "./corpora.js";

/** V8 goes on optimising a compiler of this size for about as long. */
const WARM_UP_SECONDS = 40;
/** A round is long enough to pay for its own garbage. */
const ROUND_INSTRUCTIONS = 30_000;
const ROUNDS = 11;
/** What any recompiler must do, however little it recovers. */
const UNAVOIDABLE = new Set(["lift", "resources", "emit"]);

/** Disassembles three of darktable's code objects. */
class Ruler {
  private readonly folder = mkdtempSync(join(tmpdir(), "wavelift-ruler-"));
  private readonly objects = ["basic.cl", "extended.cl", "filmic.cl"];
  readonly rates: number[] = [];

  constructor() {
    for (const name of this.objects)
      writeFileSync(join(this.folder, name), buildDarktable(name, { waveSize: 32 }).bytes);
  }

  /** Instructions a second of processor time. */
  rate(): number {
    const command = `llvm-objdump-19 -d ${this.objects.join(" ")} >listing`;
    const script = `TIMEFORMAT='%U %S'; { time ${command}; } 2>&1; grep -c // listing`;
    const printed = execute("bash", ["-c", script], { cwd: this.folder }).toString();
    const [user, system, count] = printed.trim().split(/\s+/).map(Number);
    this.rates.push(count! / (user! + system!));
    return this.rates.at(-1)!;
  }

  close(): void {
    rmSync(this.folder, { recursive: true });
  }
}

/** An emulator has one guest, so each gets a copy of the library that V8 has seen with no other. */
function freshCompile(): typeof Library.compile {
  const require = createRequire(import.meta.url);
  const path = require.resolve("../../dist/library.cjs");
  delete require.cache[path];
  return require(path).index.compile;
}

/** Two of piglit's shaders ask Maxwell for the position of a sample. */
function isTranslated(compile: typeof Library.compile, { code, options }: Shader): boolean {
  try {
    compile(code, options);
    return true;
  } catch (error) {
    if ((error as Library.WaveliftError).exitCode === 3) return false;
    throw error;
  }
}

class Trial {
  readonly instructions: number;
  readonly words: number;
  private readonly shaders: Shader[];
  /** Each round's speed, over that of the ruler just before it. */
  readonly rulers: number[] = [];

  constructor(
    readonly name: string,
    readonly corpus: Corpus,
    private readonly compile: typeof Library.compile,
  ) {
    this.shaders = corpus.load().filter((shader) => isTranslated(compile, shader));
    const all = this.shaders.map(({ code, options }) => compile(code, options).stats);
    this.instructions = all.reduce((sum, stats) => sum + stats.instructions, 0);
    this.words = all.reduce((sum, stats) => sum + stats.words, 0);
  }

  /** Instructions a second of processor time, that of V8's other threads included. */
  round(): number {
    const start = process.cpuUsage();
    let done = 0;
    for (; done < ROUND_INSTRUCTIONS; done += this.instructions) {
      for (const { code, options } of this.shaders) this.compile(code, options);
    }
    const { user, system } = process.cpuUsage(start);
    return (done * 1e6) / (user + system);
  }

  /** The share of the time that goes to the `UNAVOIDABLE` passes. */
  unavoidableShare(): number {
    let milliseconds = 0;
    const afterPass = (pass: string, time: number): void => {
      if (UNAVOIDABLE.has(pass)) milliseconds += time;
    };
    const start = performance.now();
    for (let done = 0; done < ROUND_INSTRUCTIONS; done += this.instructions) {
      for (const { code, options } of this.shaders) this.compile(code, { ...options, afterPass });
    }
    return milliseconds / (performance.now() - start);
  }
}

interface Row {
  instructions: number;
  words: number;
  /** Times, in what the ruler takes for an instruction. */
  time: number;
  unavoidableTime: number;
}

function rowOf(trial: Trial): Row {
  const { instructions, words } = trial;
  const time = instructions / median(trial.rulers);
  return { instructions, words, time, unavoidableTime: time * trial.unavoidableShare() };
}

function print(name: string, rows: readonly Row[]): void {
  const sum = (field: keyof Row): number => rows.reduce((total, row) => total + row[field], 0);
  const instructions = sum("instructions");
  const rulers = [sum("time"), sum("unavoidableTime")].map((time) => (instructions / time).toFixed(2));
  console.log(`| ${name} | ${instructions} | ${rulers.join(" | ")} | ${(sum("words") / instructions).toFixed(2)} |`);
}

export function speed(): void {
  const ruler = new Ruler();
  console.log("| Corpus | Instructions | Speed, in rulers | Lift, resources and emit alone | Words an instruction |");
  console.log("|---|--:|--:|--:|--:|");
  for (const [guest, corpora] of Object.entries(CORPORA)) {
    const compile = freshCompile();
    const trials = Object.entries(corpora).map(([name, corpus]) => new Trial(name, corpus, compile));
    for (const end = performance.now() + 1000 * WARM_UP_SECONDS; performance.now() < end; ) {
      for (const trial of trials) trial.round();
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const trial of trials) {
        const unit = ruler.rate();
        trial.rulers.push(trial.round() / unit);
      }
    }
    const rows = trials.map(rowOf);
    for (const [index, { name }] of trials.entries()) print(`${guest}, ${name}`, [rows[index]!]);
    const rowsOf = (kinds: RegExp): Row[] => rows.filter((_, index) => kinds.test(trials[index]!.corpus.kind));
    print(`**${guest}, all compute**`, rowsOf(/compute/));
    print(`**${guest}, all**`, rowsOf(/compute|graphics/));
  }
  console.log(`\nThe ruler does ${Math.round(median(ruler.rates) / 1000)} thousand instructions a second.`);
  ruler.close();
}

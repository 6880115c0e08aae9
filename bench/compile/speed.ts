/** Compile speed over the real corpora, in rulers, and the size of the output. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type * as Library from "../../src/index.js";
import { buildDarktable } from "../../tools/corpus/darktable.js";
import { execute } from "../../tools/corpus/programs.js";
import { median } from "../median.js";
import { CORPORA, type Shader } from "./corpora.js";
import { buildsOf, type Settings } from "./settings.js";

/** A round is long enough to pay for its own garbage. */
const ROUND_INSTRUCTIONS = 30_000;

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
function freshCompile(dist: string): typeof Library.compile {
  const require = createRequire(import.meta.url);
  const path = require.resolve(join(dist, "library.cjs"));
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
  /** Each round's speed, over that of the ruler just before it. */
  readonly rulers: number[] = [];

  constructor(
    private readonly shaders: readonly Shader[],
    private readonly compile: typeof Library.compile,
  ) {
    const all = this.shaders.map(({ code, options }) => compile(code, options).stats);
    this.instructions = all.reduce((sum, stats) => sum + stats.instructions, 0);
    this.words = all.reduce((sum, stats) => sum + stats.words, 0);
  }

  /** Instructions a second of processor time, that of V8's other threads included. */
  round(): number {
    const start = processorSeconds();
    let done = 0;
    for (; done < ROUND_INSTRUCTIONS; done += this.instructions) {
      for (const { code, options } of this.shaders) this.compile(code, options);
    }
    return done / (processorSeconds() - start);
  }
}

function processorSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** `rows` has a trial of each build for each corpus. */
function print(name: string, rows: readonly Trial[][]): void {
  const sum = (build: number, part: (trial: Trial) => number): number =>
    rows.reduce((total, trials) => total + part(trials[build]!), 0);
  const instructions = sum(0, (trial) => trial.instructions);
  const time = (build: number): number => sum(build, (trial) => trial.instructions / median(trial.rulers));
  const words = (build: number): number => sum(build, (trial) => trial.words);
  const cells = [instructions / time(0), words(0) / instructions];
  if (rows[0]!.length > 1) cells.push(time(1) / time(0), words(0) / words(1));
  console.log(`| ${name} | ${instructions} | ${cells.map((cell) => cell.toFixed(2)).join(" | ")} |`);
}

export function speed(settings: Settings): void {
  const ruler = new Ruler();
  const heads = ["Instructions", "Speed, in rulers", "Words an instruction"];
  if (settings.beside) heads.push("Speed over the other's", "Words over the other's");
  console.log(`| Corpus | ${heads.join(" | ")} |\n|---|${"--:|".repeat(heads.length)}`);
  for (const [guest, corpora] of Object.entries(CORPORA)) {
    const builds = buildsOf(settings).map(freshCompile);
    const chosen = Object.entries(corpora).filter(([name]) => settings.match.test(`${guest}, ${name}`));
    if (chosen.length === 0) continue;
    const rows = chosen.map(([, corpus]) => {
      const shaders = corpus.load().filter((shader) => builds.every((compile) => isTranslated(compile, shader)));
      return builds.map((compile) => new Trial(shaders, compile));
    });
    for (const end = processorSeconds() + settings.warm * builds.length; processorSeconds() < end; ) {
      for (const trial of rows.flat()) trial.round();
    }
    for (let round = 0; round < settings.rounds; round++) {
      for (const trials of rows) {
        const unit = ruler.rate();
        for (const trial of round % 2 ? trials.toReversed() : trials) trial.rulers.push(trial.round() / unit);
      }
    }
    for (const [index, [name]] of chosen.entries()) print(`${guest}, ${name}`, [rows[index]!]);
    const compute = rows.filter((_, index) => chosen[index]![1].kind === "compute");
    if (compute.length > 1) print(`**${guest}, all compute**`, compute);
  }
  console.log(`\nThe ruler does ${Math.round(median(ruler.rates) / 1000)} thousand instructions a second.`);
  ruler.close();
}

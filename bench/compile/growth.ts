/** How time and memory grow with the size of a shader. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { execute } from "../../tools/corpus/programs.js";
import { median } from "../median.js";
import { FAMILIES, programOf } from "./families.js";

/** With Node's own needs, this heap keeps the process within 512 MiB. */
const HEAP_MIB = 384;
const PAIRS = 3;
const WARM_UP_RUNS = 50;

/** What `one.cjs` prints. */
interface Cost {
  seconds: number;
  mebibytes: number;
  /** The peak above that of an idle process. */
  added: number;
}

export function growth(): void {
  const script = fileURLToPath(new URL("one.cjs", import.meta.url));
  const folder = mkdtempSync(join(tmpdir(), "wavelift-growth-"));
  console.log("\n| From 10,000 to 100,000 instructions | Time, cold | Time, warm | Memory | Seconds, warm | MiB |");
  console.log("|---|--:|--:|--:|--:|--:|");
  for (const family of Object.keys(FAMILIES)) {
    const [sample, small, large] = [2_000, 10_000, 100_000].map((instructions) => {
      const path = join(folder, `${instructions}`);
      writeFileSync(path, assemble(programOf(family, instructions)));
      return path;
    });
    const run = (file: string, warmUps: number, runs: number): Cost => {
      const flags = [`--max-old-space-size=${HEAP_MIB}`, script, sample!, `${warmUps}`, file, `${runs}`];
      return JSON.parse(execute(process.execPath, flags).toString());
    };
    const pairs = (warmUps: number, smallRuns: number): [Cost, Cost][] =>
      Array.from({ length: PAIRS }, () => [run(small!, warmUps, smallRuns), run(large!, warmUps, 1)]);
    const ratio = (measured: [Cost, Cost][], field: keyof Cost): string =>
      `${median(measured.map(([before, after]) => after[field] / before[field])).toFixed(1)}×`;
    // Ten small shaders leave as much garbage as the large one, and so pay for their share of full collections.
    const [cold, warm] = [pairs(0, 1), pairs(WARM_UP_RUNS, 10)];
    const seconds = median(warm.map(([, after]) => after.seconds)).toFixed(1);
    const peak = Math.round(Math.max(...[...cold, ...warm].map(([, after]) => after.mebibytes)));
    const cells = [family, ratio(cold, "seconds"), ratio(warm, "seconds"), ratio(cold, "added"), seconds, peak];
    console.log(`| ${cells.join(" | ")} |`);
  }
  rmSync(folder, { recursive: true });
}

/** How time and memory grow with the size of a shader. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execute } from "../../tools/corpus/programs.js";
import { median } from "../median.js";
import type { Guest } from "./families.js";
import { MAXWELL } from "./maxwell-families.js";
import { RDNA2 } from "./rdna2-families.js";

const SCRIPT = fileURLToPath(new URL("one.cjs", import.meta.url));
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
  steps: number;
}

type Pair = [small: Cost, large: Cost];

function ratio(pairs: Pair[], field: keyof Cost): string {
  return `${median(pairs.map(([small, large]) => large[field] / small[field])).toFixed(1)}×`;
}

function cellsOf({ build, state }: Guest, family: (instructions: number) => string[], folder: string): string[] {
  const [sample, small, large] = [2_000, 10_000, 100_000].map((instructions) => {
    const path = join(folder, `${instructions}`);
    writeFileSync(path, build(family(instructions)));
    return path;
  });
  const run = (settings: object): Cost => {
    const task = JSON.stringify({ state, sample, ...settings });
    return JSON.parse(execute(process.execPath, [`--max-old-space-size=${HEAP_MIB}`, SCRIPT, task]).toString());
  };
  const pairs = (length: number, settings: object, smallRuns = 1): Pair[] =>
    Array.from({ length }, () => [
      run({ ...settings, file: small, runs: smallRuns }),
      run({ ...settings, file: large, runs: 1 }),
    ]);
  const cold = pairs(PAIRS, { warmUps: 0 });
  // Ten small shaders leave as much garbage as the large one, and so pay for their share of full collections.
  const warm = pairs(PAIRS, { warmUps: WARM_UP_RUNS }, 10);
  const counted = pairs(1, { warmUps: 1, countsSteps: true });
  const seconds = median(warm.map(([, cost]) => cost.seconds));
  const peak = Math.max(...[...cold, ...warm].map(([, cost]) => cost.mebibytes));
  const ratios = [ratio(cold, "seconds"), ratio(warm, "seconds"), ratio(counted, "steps"), ratio(cold, "added")];
  return [...ratios, seconds.toFixed(1), peak.toFixed(0)];
}

export function growth(): void {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-growth-"));
  console.log(
    "\n| From 10,000 to 100,000 instructions | Time, cold | Time, warm | Steps | Memory | Seconds, warm | MiB |",
  );
  console.log("|---|--:|--:|--:|--:|--:|--:|");
  for (const [guestName, guest] of Object.entries({ RDNA2, Maxwell: MAXWELL })) {
    for (const [name, family] of Object.entries(guest.families)) {
      console.log(`| ${guestName}, ${name} | ${cellsOf(guest, family, folder).join(" | ")} |`);
    }
  }
  rmSync(folder, { recursive: true });
}

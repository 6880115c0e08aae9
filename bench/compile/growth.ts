/** How time and memory grow with the size of a shader. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt, inScratch } from "../../tools/corpus/programs.js";
import type { Family, Guest } from "./families.js";
import { MAXWELL, MAXWELL_PIXELS } from "./maxwell-families.js";
import { RDNA2, RDNA2_PIXELS } from "./rdna2-families.js";
import type { Settings } from "./settings.js";
import { SPIRV } from "./spirv-families.js";

const SCRIPT = fileURLToPath(new URL("one.cjs", import.meta.url));
/** With Node's own needs, this heap keeps the process within 1 GB. */
const HEAP_MIB = 800;
const GUESTS = {
  RDNA2,
  "RDNA2 pixels": RDNA2_PIXELS,
  Maxwell: MAXWELL,
  "Maxwell pixels": MAXWELL_PIXELS,
  "SPIR-V": SPIRV,
};

/** What `one.cjs` prints. Each pair is of the small program and the large one. */
interface Cost {
  seconds: [number, number];
  steps: [number, number];
  /** The most that is live after any pass. */
  bytes: [number, number];
  /** The peak of the whole process. */
  mebibytes: number;
}

const ratio = ([small, large]: [number, number]): string => `${(large / small).toFixed(1)}×`;

function cellsOf({ build, state }: Guest, family: Family, size: number, folder: string): string[] {
  const files = [size / 10, size].map((instructions) => {
    const path = join(folder, `${instructions}`);
    writeFileSync(path, build(family(instructions)));
    return path;
  });
  const flags = ["--expose-gc", `--max-old-space-size=${HEAP_MIB}`];
  const { status, stdout, stderr } = attempt(process.execPath, [...flags, SCRIPT, JSON.stringify({ state, files })], {
    timeoutSeconds: 600,
  });
  if (status !== 0) {
    process.exitCode = 1;
    return [/WaveliftError: (.*)/.exec(stderr)?.[1] ?? "out of time or memory"];
  }
  const { seconds, steps, bytes, mebibytes }: Cost = JSON.parse(stdout.toString());
  return [ratio(seconds), ratio(steps), ratio(bytes), seconds[1].toFixed(1), mebibytes.toFixed(0)];
}

export function growth({ match, size }: Settings): void {
  console.log(`\n| From ${size / 10} to ${size} instructions | Time | Steps | Memory | Seconds | MiB |`);
  console.log("|---|--:|--:|--:|--:|--:|");
  for (const [guestName, guest] of Object.entries(GUESTS)) {
    for (const [name, family] of Object.entries(guest.families)) {
      const row = `${guestName}, ${name}`;
      if (match.test(row))
        console.log(`| ${row} | ${inScratch((folder) => cellsOf(guest, family, size, folder)).join(" | ")} |`);
    }
  }
}

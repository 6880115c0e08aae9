/** The GPU benchmark: recompiled guest code against the SPIR-V that it was built from. bundle.ts builds it. */

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { deserialize } from "node:v8";
import { Command } from "commander";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { CASES_FILE, type Cases, type DrawCase, fullName, type KernelSet } from "./cases.js";
import { drawFaults, heaviest, measureDraw } from "./draws.js";
import { FORMS, type Form } from "./forms.js";
import { measureTogether } from "./kernel-pool.js";
import { faults, type Row, table } from "./tables.js";
import { waveFaults } from "./waves.js";

interface Options {
  out?: string;
  device?: string;
  shaders: RegExp;
  forms: RegExp;
  rounds: number;
  creationRounds: number;
  jobs: number;
}

const HEAVIEST = 10;

const SETS: Record<KernelSet, string> = {
  game: "Shaped like a game's",
  shuffled: "With one shuffle",
  kernel: "Compute",
  waves: "Lanes that work together",
};

const pattern = (text: string): RegExp => new RegExp(text);
const options = new Command("bench")
  .option("--out <folder>", "where to write results.md and results.json")
  .option("--device <name>", "a part of the Vulkan device's name")
  .option(
    "--shaders <pattern>",
    'only the shaders whose name matches; a kernel is "SET NAME", of the sets game, shuffled, kernel and waves',
    pattern,
    /./,
  )
  .option("--forms <pattern>", "only the columns whose name matches", pattern, /./)
  .option("--rounds <n>", "timed runs of each form", Number, 31)
  .option("--creation-rounds <n>", "timed pipeline creations of each form", Number, 5)
  .option("--jobs <n>", "kernels that are compiled at the same time", Number, availableParallelism())
  .parse()
  .opts<Options>();

// A driver that finds a shader in its cache on disk would seem to compile it at once.
process.env.__GL_SHADER_DISK_CACHE = "0";
process.env.MESA_SHADER_CACHE_DISABLE = "true";

const cases: Cases = deserialize(readFileSync(new URL(CASES_FILE, import.meta.url)));
const device = openVulkan(options.device);
const forms = FORMS.filter(({ name }) => options.forms.test(name));
const kernels: Record<KernelSet, Row[]> = { game: [], shuffled: [], kernel: [], waves: [] };
const sets = Object.keys(SETS) as KernelSet[];
const draws: Row[] = [];
/** By what was checked. */
const checks: Record<string, { count: number; faults: string[] }> = {};

const allFaults = (): string[] => [
  ...faults([...Object.values(kernels).flat(), ...draws]),
  ...Object.values(checks).flatMap((check) => check.faults),
];

function report(): string {
  const found = allFaults();
  return [
    `${device.name}; medians of ${options.rounds} interleaved runs.\n`,
    ...sets.flatMap((set) => [
      table(`${SETS[set]}: time`, kernels[set], "runMs"),
      table(`${SETS[set]}: pipeline creation`, kernels[set], "creationMs"),
      table(`${SETS[set]}: size`, kernels[set], "words"),
    ]),
    ...Object.entries(checks).map(
      ([what, check]) => `${check.count - check.faults.length} of ${check.count} ${what} agree with their reference.\n`,
    ),
    table("Graphics: time", draws, "runMs"),
    found.length > 0 ? ["### Faults", "", ...found].join("\n") : "Every output was checked, and is right.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** Writes after every shader, so that a run that is cut short leaves what it had. */
function record(rows: Row[], row: Row): void {
  rows.push(row);
  console.error(`measured ${row.shader}`);
  if (options.out === undefined) return;
  mkdirSync(options.out, { recursive: true });
  writeFileSync(join(options.out, "results.md"), `${report()}\n`);
  writeFileSync(
    join(options.out, "results.json"),
    JSON.stringify({ device: device.name, kernels, checks, draws }, null, 2),
  );
}

for (const set of sets) {
  const chosen = cases.kernels.filter((kernel) => kernel.set === set && options.shaders.test(fullName(kernel)));
  const applies = ({ options: { host, structurizer } }: Form): boolean => !host && (set === "kernel" || !structurizer);
  const settings = { ...options, forms: forms.filter(applies) };
  while (chosen.length > 0) {
    for await (const row of measureTogether(chosen.splice(0, options.jobs), settings)) record(kernels[set], row);
  }
}
if (options.shaders.test("waves checks") && cases.waveChecks.length > 0) {
  checks["wave programs"] = { count: cases.waveChecks.length, faults: waveFaults(device, cases.waveChecks) };
}
if (options.shaders.test("draw checks") && cases.drawChecks.length > 0) {
  const count = cases.drawChecks.reduce((sum, { builds }) => sum + Object.keys(builds).length, 0);
  checks["random draws"] = { count, faults: drawFaults(device, cases.drawChecks) };
}
const wanted = ({ name }: { name: string }): boolean => options.shaders.test(name);
for (const draw of [...cases.ownDraws, ...heaviest(device, cases.fragmentShaders.filter(wanted), HEAVIEST)]) {
  if (!wanted(draw)) continue;
  const rowOf = (each: DrawCase): Row => ({
    shader: each.name,
    measurements: measureDraw(device, each, forms, options.rounds),
  });
  const row = rowOf(draw);
  const twin = faults([row]).length > 0 ? draw.tamed : undefined;
  record(draws, twin ? { ...row, aside: true, checkedByTwin: true } : row);
  if (twin) record(draws, rowOf(twin));
}
console.log(report());
device.destroy();
process.exitCode = allFaults().length > 0 ? 1 : 0;

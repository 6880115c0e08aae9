/** The GPU benchmark: recompiled guest code against the SPIR-V that it was built from. bundle.ts builds it. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize } from "node:v8";
import { Command } from "commander";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { CASES_FILE, type Cases, type DrawCase } from "./cases.js";
import { drawFaults, heaviest, measureDraw } from "./draws.js";
import { FORMS } from "./forms.js";
import { measureKernel } from "./kernels.js";
import { faults, type Row, table } from "./tables.js";
import { waveFaults } from "./waves.js";

interface Options {
  out?: string;
  device?: string;
  shaders: RegExp;
  forms: RegExp;
  rounds: number;
  creationRounds: number;
}

const HEAVIEST = 10;

const pattern = (text: string): RegExp => new RegExp(text);
const options = new Command("bench")
  .option("--out <folder>", "where to write results.md and results.json")
  .option("--device <name>", "a part of the Vulkan device's name")
  .option(
    "--shaders <pattern>",
    'only the shaders whose name matches; kernels are "kernel NAME" or "waves NAME"',
    pattern,
    /./,
  )
  .option("--forms <pattern>", "only the columns whose name matches", pattern, /./)
  .option("--rounds <n>", "timed runs of each form", Number, 31)
  .option("--creation-rounds <n>", "timed pipeline creations of each form", Number, 5)
  .parse()
  .opts<Options>();

// A driver that finds a shader in its cache on disk would seem to compile it at once.
process.env.__GL_SHADER_DISK_CACHE = "0";
process.env.MESA_SHADER_CACHE_DISABLE = "true";

const cases: Cases = deserialize(readFileSync(new URL(CASES_FILE, import.meta.url)));
const device = openVulkan(options.device);
const forms = FORMS.filter(({ name }) => options.forms.test(name));
const kernels: Row[] = [];
const waves: Row[] = [];
const draws: Row[] = [];
/** By what was checked. */
const checks: Record<string, { count: number; faults: string[] }> = {};

const allFaults = (): string[] => [
  ...faults([...kernels, ...waves, ...draws]),
  ...Object.values(checks).flatMap((check) => check.faults),
];

function report(): string {
  const found = allFaults();
  return [
    `${device.name}; ${cases.invocations} invocations; medians of ${options.rounds} interleaved runs.\n`,
    table("Compute: time", kernels, "runMs"),
    table("Compute: pipeline creation", kernels, "creationMs"),
    table("Compute: size", kernels, "words"),
    table("Lanes that work together: time", waves, "runMs"),
    ...Object.entries(checks).map(
      ([what, check]) => `${check.count - check.faults.length} of ${check.count} ${what} agree with their reference.\n`,
    ),
    table("Graphics: time", draws, "runMs"),
    found.length > 0 ? ["### Faults", "", ...found].join("\n") : "Every output was checked, and is right.",
  ].join("\n");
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
    JSON.stringify({ device: device.name, kernels, waves, checks, draws }, null, 2),
  );
}

for (const kernel of cases.kernels.filter(({ name }) => options.shaders.test(`kernel ${name}`))) {
  const measurements = measureKernel(device, kernel, { ...options, forms, invocations: cases.invocations });
  // It waits for memory, whatever its code is like.
  record(kernels, { shader: kernel.name, measurements, aside: kernel.name === "stream" });
}
if (options.shaders.test("waves checks")) {
  checks["wave programs"] = { count: cases.waveChecks.length, faults: waveFaults(device, cases.waveChecks) };
}
if (options.shaders.test("draw checks")) {
  const count = cases.drawChecks.reduce((sum, { builds }) => sum + Object.keys(builds).length, 0);
  checks["random draws"] = { count, faults: drawFaults(device, cases.drawChecks) };
}
for (const kernel of cases.waveKernels.filter(({ name }) => options.shaders.test(`waves ${name}`))) {
  const plain = forms.filter((form) => form.options.structurizer === undefined);
  const measurements = measureKernel(device, kernel, { ...options, forms: plain, invocations: cases.invocations });
  // Its additions keep the guest's order, which the native version is free to ignore.
  record(waves, { shader: kernel.name, measurements, aside: kernel.name === "float-reduction" });
}
const wanted = ({ name }: { name: string }): boolean => options.shaders.test(name);
for (const draw of [cases.vertexShader, ...heaviest(device, cases.fragmentShaders.filter(wanted), HEAVIEST)]) {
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

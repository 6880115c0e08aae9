/** Callable-heavy pipelines on the driver's own ray-tracing pipeline and lowered to compute. bundle.ts builds it. */
import { readFileSync } from "node:fs";
import { deserialize } from "node:v8";
import { Command } from "commander";
import type { Prepared } from "../../src/runtime/device.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { type Launch, prepareLowered, storageBinding } from "../../tools/ray-tracing/launch.js";
import { prepareNative } from "../../tools/ray-tracing/native.js";
import { median } from "../median.js";
import type { BenchPipeline } from "./pipelines.js";

const options = new Command("calls")
  .option("--device <name>", "a part of the Vulkan device's name")
  .option("--side <n>", "the launch's width and height", Number, 2048)
  .option("--rounds <n>", "timed runs of each form", Number, 21)
  .parse()
  .opts<{ device?: string; side: number; rounds: number }>();

// A driver that finds a shader in its cache on disk would seem to compile it at once.
process.env.__GL_SHADER_DISK_CACHE = "0";
process.env.MESA_SHADER_CACHE_DISABLE = "true";

const device = openVulkan(options.device);
const launchSize = [options.side, options.side, 1] as const;

/** Returns the lowered form's time over the native one's. */
function measure({ name, pipeline, depth }: BenchPipeline): number {
  const forms: ((launch: Launch) => Prepared)[] = [
    (launch) => prepareNative(device, launch, depth),
    (launch) => prepareLowered(device, launch, { launchSize, maxDepth: depth }).prepared,
  ];
  const runs = forms.map((prepare) => {
    const results = device.createBuffer(4 * options.side ** 2);
    const prepared = prepare({ pipeline, tables: { launchSize }, bindings: [storageBinding(0, 0, results)] });
    return { results, prepared, times: [] as number[] };
  });
  for (let round = 0; round < options.rounds; round++) {
    for (const { prepared, times } of runs) times.push(prepared.run());
  }
  const [expected, actual] = runs.map(({ results }) => results.read());
  const equal = Buffer.compare(expected!, actual!) === 0 && expected!.some((byte) => byte !== 0);
  if (!equal) process.exitCode = 1;
  const [native, lowered] = runs.map(({ times }) => median(times)) as [number, number];
  const creation = runs.map(({ prepared }) => prepared.creationMs.toFixed(0)).join(", ");
  const cells = [native.toFixed(3), lowered.toFixed(3), (lowered / native).toFixed(2), creation];
  console.log(`| ${name} | ${cells.join(" | ")} | ${equal ? "equal" : "DIFFERENT"} |`);
  for (const { results, prepared } of runs) for (const made of [prepared, results]) made.destroy();
  return lowered / native;
}

console.log(`${device.name}; ${launchSize.join(" x ")} invocations; medians of ${options.rounds} interleaved runs.\n`);
console.log(
  "| Pipeline | Native, ms | Lowered, ms | Ratio | Creation of each, ms | Outputs |\n|---|--:|--:|--:|--:|---|",
);
const pipelines: BenchPipeline[] = deserialize(readFileSync(new URL("calls.bin", import.meta.url)));
const ratios = pipelines.map(measure);
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`| Geometric mean | | | ${mean.toFixed(2)} | | |`);
device.destroy();

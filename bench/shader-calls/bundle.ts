/** Builds the benchmark of shader calls into a folder that needs only Node and a Vulkan driver. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serialize } from "node:v8";
import { Command } from "commander";
import { packProgram } from "../gpu/carry.js";
import { benchPipelines } from "./pipelines.js";

const { out } = new Command("bench shader-calls")
  .option("--out <folder>", "where to put the benchmark", "build/gpu-bench")
  .parse()
  .opts<{ out: string }>();

mkdirSync(out, { recursive: true });
writeFileSync(join(out, "calls.bin"), serialize(benchPipelines()));
packProgram("bench/shader-calls/main.ts", out, "calls.mjs");
console.log(`Run it with: node ${join(out, "calls.mjs")}`);

/**
 * Measures the built command: its cold start, folders, and `serve`.
 *
 *   npm run bench command [-- start memory cores kill serve]
 */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Report } from "../../src/cli/folder/report.js";
import { compile } from "../../src/index.js";
import { execute } from "../../tools/corpus/programs.js";
import { Random } from "../../tools/corpus/random.js";
import { median } from "../median.js";
import { largeShaders, sceneShaders, writeDumps } from "./dumps.js";

const COMMAND = resolve("dist/wavelift.cjs");
const work = mkdtempSync(join(tmpdir(), "wavelift-bench-"));
const at = (name: string): string => join(work, name);

/** Loaded before the command, to tell the most memory that the process held. */
const PEAK_PROBE = `process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(at("peak"))}, String(process.resourceUsage().maxRSS)));`;

function timeNode(...args: string[]): number {
  const start = performance.now();
  assert.equal(spawnSync(process.execPath, args).status, 0);
  return performance.now() - start;
}

function compileFolder(input: string, output: string, ...flags: string[]): Report & { peakMiB: number } {
  writeFileSync(at("probe.cjs"), PEAK_PROBE);
  execute(process.execPath, [
    "-r",
    at("probe.cjs"),
    COMMAND,
    "compile",
    at(input),
    "-o",
    at(output),
    "--report",
    at("report.json"),
    ...flags,
  ]);
  return {
    ...JSON.parse(readFileSync(at("report.json"), "utf8")),
    peakMiB: Math.round(Number(readFileSync(at("peak"), "utf8")) / 1024),
  };
}

const PARTS: Record<string, () => string> = {
  start() {
    const fragments = sceneShaders().filter(({ state }) => state.stage === "fragment");
    const typical = fragments.sort((a, b) => a.code.length - b.code.length)[fragments.length >> 1]!;
    const [path] = writeDumps(at("one"), [typical], 1);
    const rounds = Array.from({ length: 31 }, () => [
      timeNode("-e", ""),
      timeNode(COMMAND, "compile", path!, "-o", at("one.spv")),
    ]);
    const [empty, cold] = [0, 1].map((column) => median(rounds.map((round) => round[column]!))) as [number, number];
    const { instructions } = compile(typical.code, typical).stats;
    return `${instructions} instructions in ${cold.toFixed(0)} ms, ${(cold / empty).toFixed(2)} times an empty Node's ${empty.toFixed(0)} ms`;
  },

  memory() {
    const dumps = sceneShaders();
    const [few, many] = [1000, 10_000].map((count) => {
      writeDumps(at(`dumps-${count}`), dumps, count);
      return compileFolder(`dumps-${count}`, `out-${count}`);
    });
    const again = compileFolder("dumps-10000", "out-10000");
    return [
      `${dumps.length} shaders, repeated. Peak ${few!.peakMiB} MiB for ${few!.counts.compiled} files and ${many!.peakMiB} MiB for ${many!.counts.compiled}.`,
      `A second run compiles ${again.counts.compiled}, in ${(again.wallMs / many!.wallMs).toFixed(2)} of the time.`,
    ].join(" ");
  },

  cores() {
    const dumps = largeShaders();
    writeDumps(at("large"), dumps, 1000);
    const [one, two] = ["1", "2"].map((jobs) => compileFolder("large", `large-${jobs}`, "--jobs", jobs));
    const mean = Math.round(one!.instructions / one!.counts.compiled);
    return `${dumps.length} shaders of ${mean} instructions on average, as 1,000 files: two threads are ${(one!.wallMs / two!.wallMs).toFixed(2)} times as fast as one`;
  },

  kill() {
    writeDumps(at("some"), sceneShaders(), 1000);
    const { wallMs } = compileFolder("some", "clean", "--jobs", "1");
    const random = new Random(1);
    const signals = Array.from({ length: 20 }, () => {
      const timeout = Math.ceil((wallMs * random.between(1, 100)) / 500);
      return spawnSync(process.execPath, [COMMAND, "compile", at("some"), "-o", at("killed")], {
        timeout,
        killSignal: "SIGKILL",
      }).signal;
    });
    compileFolder("some", "killed");
    execute("diff", ["-r", at("clean"), at("killed")]);
    return `after ${signals.filter(Boolean).length} kills at random moments, the output is byte for byte that of a clean run`;
  },

  serve() {
    execute("g++", ["-std=c++17", "-O2", "-Iinclude", "examples/cpp/client.cpp", "-o", at("client")]);
    const said = execute(at("client"), [COMMAND, ...writeDumps(at("served"), largeShaders(), 1000)])
      .toString()
      .trim();
    const [compileMs, overheadMs] = said.match(/\d+\.\d+/g)!.map(Number);
    return `${said}, which is ${(overheadMs! / compileMs!).toFixed(3)} of it`;
  },
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS))
    console.log(`${name}: ${PARTS[name]!()}`);
} finally {
  rmSync(work, { recursive: true });
}

/**
 * Measures the host's kit against the built command.
 *
 *   npm run bench kit [-- draw trips idle kill]
 *   WINDOWS_NODE=path/to/node.exe npm run bench kit -- wine
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Job } from "../../src/jobs/job.js";
import { times } from "../../src/support/lists.js";
import { clang, NAK, radv } from "../../tools/conformance/compilers.js";
import { DARKTABLE_LAUNCHES } from "../../tools/conformance/corpora/darktable.js";
import { RANDOM_SCENES, scenes } from "../../tools/conformance/corpora/draws.js";
import { GAMESCOPE } from "../../tools/conformance/corpora/gamescope.js";
import { GGML_LAUNCHES } from "../../tools/conformance/corpora/ggml.js";
import type { Corpus } from "../../tools/conformance/matrix.js";
import { CACHE } from "../../tools/corpus/cache.js";
import { useLavapipe } from "../../tools/corpus/lavapipe.js";
import { execute, inScratch, orRefusal, Refusal } from "../../tools/corpus/programs.js";
import { buildDriver, drive, guestStep, type Step } from "../../tools/kit/driver.js";
import { stagesOf } from "../../tools/kit/parity.js";
import { median } from "../median.js";
import { timeDraws } from "./draws.js";
import { SERVER, sourceStep } from "./session.js";

/** Some `count` cases of a corpus, evenly spread. */
function jobsOf<Compiler>(corpus: Corpus<Compiler>, compilers: Compiler[], count: number): Job[] {
  const names = corpus.cases();
  return names.flatMap((name, index) => {
    const build = index % Math.max(Math.ceil(names.length / count), 1) === 0 && corpus.open(name);
    if (typeof build !== "function") return [];
    const builds = compilers.map((compiler) => orRefusal(() => build(compiler)));
    return builds.flatMap((each) =>
      each instanceof Refusal ? [] : each.flatMap((one) => ("job" in one ? one.job : [])),
    );
  });
}

/** The steps that make a stage the next source, and its draw the guest's. */
const stepsOf = (job: Job): Step[][] => stagesOf(job).map((stage) => [guestStep(stage.draw), sourceStep(job, stage)]);

interface Storm {
  restarts: number;
  outputs: unknown[];
}

/** Sends a small vertex shader, which reads its descriptors from the guest, by turns for three hosts. */
function storm(driver: string[], server: string[], count: number, kills: number, env = {}): string {
  const [guest, [, options, ...files]] = stepsOf(jobsOf(scenes("gl-transitions/"), [radv()], 1)[0]!)[0] as [Step, Step];
  const sources = times(3, (set): Step => {
    const host = { bindings: { buffers: { set, binding: 0 } } };
    return ["source", JSON.stringify({ ...JSON.parse(options as string), host }), ...files];
  });
  const period = 3 * sources.length;
  const steps: Step[] = [guest, ...sources, ["connect", ...server], ["storm", period, 0], ["storm", count, kills]];
  const [clean, killed] = drive<Storm>(driver, steps, env).slice(-2) as [Storm, Storm];
  assert.ok(clean.outputs.every((output) => typeof output === "number"));
  assert.deepEqual(
    killed.outputs,
    times(count, (index) => clean.outputs[index % period]),
  );
  return `${count} requests, with the server killed ${killed.restarts} times, all gave a clean run's bytes`;
}

const PARTS: Record<string, () => string[]> = {
  draw: timeDraws,

  trips() {
    const all = [radv(), radv({ family: "bonaire" }), NAK];
    const corpora = {
      "gl-transitions and glmark2": jobsOf(scenes(), all, 40),
      "random draws": jobsOf(RANDOM_SCENES, all, 20),
      gamescope: jobsOf(GAMESCOPE, all, 5),
      ggml: jobsOf(GGML_LAUNCHES, all, 6),
      darktable: jobsOf(DARKTABLE_LAUNCHES, [clang({ waveSize: 64 })], 12),
    };
    return Object.entries(corpora).map(([name, jobs]) => {
      const steps = jobs.flatMap(stepsOf).flatMap((each, index): Step[] => [...each, ["wait", index], ["settle"]]);
      const printed = drive<{ roundTrips?: number; status?: string; message?: string } | null>(
        [buildDriver("optimized")],
        [["open", "", ...SERVER], ...steps],
      );
      assert.deepEqual(
        printed.filter((line) => line?.status && line.status !== "ready").map((line) => line!.message),
        [],
      );
      const totals = printed.flatMap((line) => line?.roundTrips ?? []);
      const trips = totals.map((total, index) => total - (totals[index - 1] ?? 0)).filter((count) => count > 0);
      const counts = times(Math.max(...trips), (at) => trips.filter((count) => count === at + 1).length);
      return `${name}: shaders that took 1, 2 and more round trips: ${counts.join(", ")}`;
    });
  },

  idle() {
    const jobs = jobsOf(scenes("gl-transitions/"), [radv()], Infinity);
    const job = jobs.reduce((most, each) =>
      each.shaders[1]!.code.length > most.shaders[1]!.code.length ? each : most,
    );
    const timed = (ticket: number): Step[] => [["clock"], ["submit", 0, 0, 1], ["result", ticket], ["clock"]];
    const steps: Step[] = [
      ...stepsOf(job)[1]!,
      ["connect", ...SERVER],
      ["idle", 5000],
      ...times(100, (at) => timed(at + 1)).flat(),
    ];
    const runs = times(3, () => {
      const printed = drive<number>([buildDriver("optimized")], steps).slice(4);
      const ms = times(100, (at) => printed[4 * at + 3]! - printed[4 * at]!);
      return { first: ms[0]!, hot: median(ms.slice(50)) };
    });
    return runs.map(
      ({ first, hot }) =>
        `${job.shaders[1]!.code.length} bytes: first ${first.toFixed(1)} ms, hot ${hot.toFixed(1)} ms, ${(first / hot).toFixed(1)} times`,
    );
  },

  kill: () => [storm([buildDriver("optimized")], SERVER, 10_000, 24)],

  wine() {
    const node = process.env.WINDOWS_NODE;
    assert.ok(node, "Set WINDOWS_NODE to Node for Windows, such as conda-forge's nodejs for win-64.");
    return inScratch((folder) => {
      const env = { WINEDEBUG: "-all", WINEPREFIX: join(CACHE, "wine") };
      execute("wine", ["winecfg", "-v", "win10"], { env });
      // Node for Windows cannot open a pipe of Linux's as its standard error.
      const driver = ["sh", "-c", 'exec wine "$0" "$1" 2>/dev/null', buildDriver("windows")];
      const server = [node, ...SERVER.slice(1)];
      const steps = stepsOf(jobsOf(scenes(), [radv()], 1)[0]!)[1]!;
      const play = (program: string[], command: string[], cache: string): unknown[] =>
        drive(
          program,
          [...steps, ["open", "", ...command, `--cache=${join(folder, cache)}`], ["wait", 0], ["settle"]],
          env,
        ).slice(-2);
      const [native, counts] = play([buildDriver("optimized")], SERVER, "native");
      const odd = "é & %PATH% \\";
      assert.deepEqual(play(driver, server, odd), [native, counts]);
      assert.deepEqual(play(driver, server, odd), [native, { ...(counts as object), compiles: 0, roundTrips: 0 }]);
      return [
        "the cache gives Linux's bytes and bindings, and then compiles nothing",
        storm(driver, server, 200, 4, env),
      ];
    });
  },
};

useLavapipe();
for (const name of process.argv.length > 2 ? process.argv.slice(2) : ["draw", "trips", "idle", "kill"]) {
  for (const line of PARTS[name]!()) console.log(`${name}: ${line}`);
}

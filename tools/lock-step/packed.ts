/** The program of a packed folder. Its workers write each listing again from its seed, and find its code in a file. */
import cluster from "node:cluster";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { deserialize } from "node:v8";
import { Command } from "commander";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { check, type Result } from "../conformance/harness/suite.js";
import { guestOf, lockStepProgram, themeOf } from "../corpus/lock-step/programs.js";
import { HOSTS, requireLockStep } from "./check.js";

const options = new Command("run")
  .option("--device <name>", "a part of the Vulkan device's name")
  .option("--interpreter", "runs on the interpreter's hosts instead")
  .option("--from <seed>", "the first seed", Number, 0)
  .option("--seconds <n>", "starts no program after this long", Number, Infinity)
  .option("--jobs <n>", "worker processes", Number, availableParallelism())
  .parse()
  .opts<{ device?: string; interpreter?: boolean; from: number; seconds: number; jobs: number }>();

const codes: Uint8Array[] = deserialize(readFileSync(new URL("codes.bin", import.meta.url)));

function work(): void {
  const device = options.interpreter ? undefined : openVulkan(options.device);
  const hosts = Object.entries(device ? { [device.name]: { device: () => device } } : HOSTS);
  process.on("message", (seed: number) => {
    const program = lockStepProgram(seed);
    process.send!(hosts.map(([name, host]) => check("", name, () => requireLockStep(program, codes[seed]!, host))));
  });
  process.send!([]);
}

function lead(): void {
  let [next, done, failures] = [options.from, 0, 0];
  const record = (seed: number, results: Pick<Result, "variant" | "cause">[]): void => {
    const faults = results.filter(({ cause }) => cause);
    done++;
    if (faults.length === 0) return;
    failures++;
    console.log(
      `${seed} ${guestOf(seed)} ${themeOf(seed)}: ${faults[0]!.cause} (${faults.map(({ variant }) => variant).join(", ")})`,
    );
  };
  const start = (): void => {
    const worker = cluster.fork();
    let seed: number | undefined;
    worker.on("message", (results: Result[]) => {
      // A shader that ran past its time limit keeps its device busy for good.
      if (results.some(({ cause }) => cause?.includes("still running"))) return void worker.process.kill("SIGKILL");
      if (seed !== undefined) record(seed, results);
      if (themeOf(next) === "ranks") next++;
      seed = next < codes.length && process.uptime() < options.seconds ? next++ : undefined;
      if (seed === undefined) worker.kill();
      else worker.send(seed);
    });
    worker.on("exit", () => {
      if (seed === undefined) return;
      record(seed, [{ variant: "its process ended", cause: "a crash, or a shader that does not end" }]);
      start();
    });
  };
  for (let count = 0; count < options.jobs; count++) start();
  process.on("exit", () => {
    console.log(`${failures} of ${done} fail, from seed ${options.from}`);
    process.exitCode = Number(failures > 0 || done === 0);
  });
}

if (cluster.isPrimary) lead();
else work();

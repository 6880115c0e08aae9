/** Runs cases in child processes, so that a driver that crashes or hangs costs one case and not the run. */
import { type ChildProcess, fork } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import type { Environment, Result } from "./suite.js";

const CASE_TIME_LIMIT_MS = 900_000;

/** The child's next message, or how it ended. */
function answer(child: ChildProcess): Promise<Result[] | string> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => child.kill("SIGKILL"), CASE_TIME_LIMIT_MS);
    const finish = (value: Result[] | string): void => {
      clearTimeout(timer);
      child.removeAllListeners("message").removeAllListeners("exit");
      resolve(value);
    };
    child.once("message", finish);
    child.once("exit", (code, signal) => finish(signal ?? `status ${code}`));
  });
}

/** Without LLVM's optimiser lavapipe takes half the time over a case, but its code for some samplers crashes. */
async function startWorker(suiteName: string, environment: Environment, optimised: boolean): Promise<ChildProcess> {
  const env = { ...process.env, ...environment, GALLIVM_PERF: optimised ? "" : "nopt" };
  const child = fork(new URL("worker.ts", import.meta.url), [suiteName], { env });
  const greeting = await answer(child);
  if (typeof greeting === "string") throw new Error(`A worker ended with ${greeting} as it started.`);
  return child;
}

async function runAgainOptimised(suiteName: string, environment: Environment, name: string): Promise<Result[]> {
  const child = await startWorker(suiteName, { ...environment, MESA_SHADER_CACHE_DISABLE: "true" }, true);
  child.send(name);
  const results = await answer(child);
  child.kill("SIGKILL");
  if (typeof results !== "string") return results;
  return [{ name, variant: "crashes", outcome: "failed", cause: `the process ended with ${results}` }];
}

export async function runCases(
  suiteName: string,
  cases: readonly string[],
  workers: number,
  environmentOf: (name: string) => Environment,
  finished: (name: string, results: Result[]) => void,
): Promise<void> {
  const waiting = [...cases];
  const work = async (): Promise<void> => {
    let child: ChildProcess | undefined;
    let environment: Environment = {};
    for (let name = waiting.shift(); name !== undefined; name = waiting.shift()) {
      if (!isDeepStrictEqual(environment, environmentOf(name))) {
        child?.disconnect();
        child = undefined;
        environment = environmentOf(name);
      }
      child ??= await startWorker(suiteName, environment, false);
      child.send(name);
      const results = await answer(child);
      if (typeof results === "string") {
        child = undefined;
        finished(name, await runAgainOptimised(suiteName, environment, name));
        continue;
      }
      finished(name, results);
      // A shader that ran past its time limit keeps its device busy for good.
      if (results.some(({ cause }) => cause?.includes("still running"))) {
        child.kill("SIGKILL");
        child = undefined;
      }
    }
    child?.disconnect();
  };
  await Promise.all(Array.from({ length: workers }, work));
}

/** The entry of the command, and of its worker threads. Each loads only what it uses, for a quick start. */
import { isMainThread, parentPort, workerData } from "node:worker_threads";
import type { WorkerSetup } from "./worker-pool.js";

async function startWorker(setup: WorkerSetup<never>): Promise<void> {
  const { serveTasks } = await import("./worker-pool.js");
  if (setup.role === "serve") {
    const { requestHandler, warmServer } = await import("./serve/request.js");
    serveTasks(parentPort!, setup, requestHandler(setup.settings), warmServer);
  } else {
    const { warmUp } = await import("../api/warm-up.js");
    serveTasks(parentPort!, setup, (await import("./folder/compile-file.js")).fileCompiler(setup.settings), warmUp);
  }
}

async function startCommand(): Promise<void> {
  const { runProgram } = await import("./program.js");
  process.exitCode = await runProgram(process.argv.slice(2));
}

void (isMainThread ? startCommand() : startWorker(workerData));

/** The pool's side of warming up, with a thread that only says what it was told. */
import { expect, onTestFinished, test, vi } from "vitest";
import { WorkerPool } from "../../src/cli/worker-pool.js";

vi.mock("../../src/cli/own-source.js", async () => {
  const { buildSync } = await import("esbuild");
  // A task is a number of milliseconds to work for. Warming up never ends by itself.
  const contents = `
    import { parentPort, threadId, workerData } from "node:worker_threads";
    import { serveTasks } from "./src/cli/worker-pool.js";
    const counts = workerData.settings;
    const wait = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    const work = (ms) => {
      const before = Atomics.load(counts, 0);
      wait(ms);
      return { threadId, warmingMeanwhile: Atomics.load(counts, 0) - before };
    };
    serveTasks(parentPort, workerData, work, ({ until }) => {
      for (; !until(); wait(1)) Atomics.add(counts, 0, 1);
      return false;
    });`;
  const options = { bundle: true, platform: "node", write: false, logLevel: "silent" };
  const { outputFiles } = buildSync({ ...options, stdin: { contents, resolveDir: "." } });
  return { ownSource: () => outputFiles[0].text };
});

function poolOf(threads) {
  const counts = new Int32Array(new SharedArrayBuffer(4));
  const pool = new WorkerPool({ role: "serve", settings: counts, threads, timeLimitMs: 60_000 });
  onTestFinished(() => pool.close());
  const warming = () => {
    const before = Atomics.load(counts, 0);
    return vi.waitUntil(() => Atomics.load(counts, 0) > before + 3, { timeout: 60_000 });
  };
  return { pool, warming };
}

test("a thread warms itself while the pool is idle, and none does while any has a task", async () => {
  const { pool, warming } = poolOf(2);
  await warming();
  await Promise.all([pool.run(0), pool.run(0)]);
  await warming();
  const results = await Promise.all([pool.run(0), pool.run(200)]);
  // A step that had begun may end.
  expect(results[1].warmingMeanwhile).toBeLessThanOrEqual(1);
  await warming();
});

test("the thread that has worked longest gets the next task, though another was freed later", async () => {
  const { pool } = poolOf(2);
  const { threadId } = await pool.run(1500);
  const [first, second] = await Promise.all([pool.run(0), pool.run(100)]);
  expect([first.threadId === threadId, second.threadId === threadId]).toEqual([true, false]);
  expect((await pool.run(0)).threadId).toBe(threadId);
});

/** Hands the host what its shader cache holds, and builds again what another wavelift, or other settings, built. */
import { setImmediate } from "node:timers/promises";
import { bytesOf } from "../../support/bytes.js";
import { FrameType } from "./frames.js";
import type { Output } from "./output.js";
import type { Queue } from "./queue.js";
import type { Reply, Task } from "./request.js";
import type { Store } from "./store.js";

export interface Loading {
  store: Store;
  commonHost: Uint8Array;
  queue: Queue;
  output: Output;
  /** Rejects where the thread had to be stopped. */
  compile(task: Task, onQuestion: () => void): Promise<Reply>;
  isOver(): boolean;
}

/** Below any that a host can give. */
const REBUILD_PRIORITY = -Infinity;

/** A host whose server has been restarted has the current entries already. */
export async function load(loading: Loading, threads: number, sendsCurrent: boolean): Promise<void> {
  const { store, queue, output, isOver } = loading;
  const outdated: Buffer[] = [];
  for (const name of store.names()) {
    if (isOver()) return;
    const entry = store.read(name);
    if (entry && entry.build !== store.build) outdated.push(name);
    else if (entry && sendsCurrent) output.outcome(0, entry.reply, entry.key, name);
    await (output.isFull ? output.drained() : setImmediate());
  }
  let left = outdated.length;
  const report = (): void => output.send(FrameType.loaded, 0, [bytesOf(Uint32Array.of(left))]);
  report();
  // The most recently used come first, and the queue holds only as many as can run.
  const names = outdated.values();
  const addNext = (): void => {
    const name: Buffer | undefined = names.next().value;
    if (!name || isOver()) return;
    const run = async (): Promise<void> => {
      await rebuild(loading, name);
      left--;
      report();
      addNext();
    };
    queue.add({ priority: REBUILD_PRIORITY, run });
  };
  for (let lane = 0; lane < threads; lane++) addNext();
}

/** What needs more than its record holds is dropped, and is compiled when the game next draws with it. */
async function rebuild({ store, commonHost, output, compile }: Loading, name: Buffer): Promise<void> {
  const entry = store.read(name);
  if (!entry) return;
  let isWhole = true;
  const task = { fields: entry.request, facts: entry.record, commonHost };
  const reply = await compile(task, () => (isWhole = false)).catch(() => undefined);
  if (!reply) return;
  // The old record stays, since it may hold more than this wavelift has read.
  const renamed = isWhole ? store.write(entry.key, entry.request, { ...reply, record: entry.record }) : undefined;
  if (renamed) output.outcome(0, reply, entry.key, renamed);
  if (!renamed?.equals(name)) store.remove(name);
}

/** Worker threads that can be stopped: a task that never ends, or exhausts its memory, costs only its own result. */
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { pastLimit } from "../support/errors.js";
import { ownSource } from "./own-source.js";
import { prepareForWorkers } from "./v8-flags.js";

/** Far above what the largest shader within the limits needs. */
const HEAP_MEGABYTES = 3072;

/** What a worker is started with. */
export interface WorkerSetup<Settings> {
  role: "folder" | "serve";
  settings: Settings;
  answers: MessagePort;
  /** Set to 1 when an answer lies in `answers`. */
  signal: Int32Array;
}

/** Puts a question to the main thread, and blocks until it has answered. */
export type Ask<Question> = (question: Question) => Uint8Array | undefined;
type Answer<Question> = (question: Question) => Promise<Uint8Array | undefined>;

type Message<Result, Question> = { result: Result } | { question: Question };

/** The worker's side: handles each task that arrives on `port`. */
export function serveTasks<Task, Result, Question>(
  port: MessagePort,
  { answers, signal }: WorkerSetup<unknown>,
  handle: (task: Task, ask: Ask<Question>) => Result,
): void {
  const ask: Ask<Question> = (question) => {
    Atomics.store(signal, 0, 0);
    port.postMessage({ question });
    Atomics.wait(signal, 0, 0);
    return receiveMessageOnPort(answers)?.message;
  };
  port.on("message", (task: Task) => port.postMessage({ result: handle(task, ask) }));
}

export interface PoolOptions<Settings> extends Pick<WorkerSetup<Settings>, "role" | "settings"> {
  threads: number;
  /** For one task. */
  timeLimitMs: number;
}

export class WorkerPool<Task, Result, Question = never> {
  private readonly source = ownSource();
  /** Free threads, the warmest last. Undefined is one that has not been started. */
  private readonly free: (Thread<Task, Result, Question> | undefined)[];
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly options: PoolOptions<unknown>) {
    this.free = new Array(options.threads).fill(undefined);
  }

  /** Rejects where the thread died or had to be stopped. The pool goes on with a new one. */
  async run(task: Task, answer?: Answer<Question>): Promise<Result> {
    while (this.free.length === 0) await new Promise<void>((resume) => this.waiting.push(resume));
    const thread = this.free.pop() ?? new Thread<Task, Result, Question>(this.source, this.options);
    try {
      const result = await thread.run(task, this.options.timeLimitMs, answer);
      this.free.push(thread);
      return result;
    } catch (error) {
      await thread.stop();
      this.free.unshift(undefined);
      throw error;
    } finally {
      this.waiting.shift()?.();
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.free.map((thread) => thread?.stop()));
  }
}

class Thread<Task, Result, Question> {
  private readonly worker: Worker;
  private readonly channel = new MessageChannel();
  private readonly signal = new Int32Array(new SharedArrayBuffer(4));
  private onMessage: (message: Message<Result, Question>) => void = () => {};
  private onError: (error: unknown) => void = () => {};

  constructor(source: string, { role, settings }: PoolOptions<unknown>) {
    const workerData: WorkerSetup<unknown> = { role, settings, answers: this.channel.port2, signal: this.signal };
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MEGABYTES };
    prepareForWorkers();
    this.worker = new Worker(source, { eval: true, workerData, transferList: [workerData.answers], resourceLimits });
    this.worker.on("message", (message) => this.onMessage(message));
    this.worker.on("error", (error: NodeJS.ErrnoException) => {
      const exhausted = error.code === "ERR_WORKER_OUT_OF_MEMORY";
      this.onError(exhausted ? pastLimit(`compiling it takes more than ${HEAP_MEGABYTES} MiB of memory`) : error);
    });
  }

  run(task: Task, timeLimitMs: number, answer?: Answer<Question>): Promise<Result> {
    let timer: NodeJS.Timeout;
    const advice = "If it is slow and not endless, raise --time-limit.";
    return new Promise<Result>((resolve, reject) => {
      timer = setTimeout(
        () => reject(pastLimit(`it was not compiled after ${timeLimitMs / 1000} s`, { advice })),
        timeLimitMs,
      );
      this.onError = reject;
      this.onMessage = (message) => {
        if ("result" in message) resolve(message.result);
        else answer?.(message.question).then((bytes) => this.reply(bytes), reject);
      };
      this.worker.postMessage(task);
    }).finally(() => clearTimeout(timer));
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private reply(bytes: Uint8Array | undefined): void {
    this.channel.port1.postMessage(bytes);
    Atomics.store(this.signal, 0, 1);
    Atomics.notify(this.signal, 0);
  }
}

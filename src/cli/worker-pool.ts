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
  /** By `Signal`. */
  signal: Int32Array;
}

/** Each is 1 while an answer lies in `answers`, and while the worker is to warm itself. */
const Signal = { answered: 0, idle: 1 } as const;
const WARM_UP = "warm up";

/** Puts a question to the main thread, and blocks until it has answered. */
export type Ask<Question> = (question: Question) => Uint8Array | undefined;
type Answer<Question> = (question: Question) => Promise<Uint8Array | undefined>;

type Message<Result, Question> = { result: Result } | { question: Question } | { isWarm: true };

/** The worker's side: handles each task that arrives on `port`. */
export function serveTasks<Task, Result, Question>(
  port: MessagePort,
  { answers, signal }: WorkerSetup<unknown>,
  handle: (task: Task, ask: Ask<Question>) => Result,
  warmUp: (options: { until(): boolean }) => boolean,
): void {
  const ask: Ask<Question> = (question) => {
    Atomics.store(signal, Signal.answered, 0);
    port.postMessage({ question });
    Atomics.wait(signal, Signal.answered, 0);
    return receiveMessageOnPort(answers)?.message;
  };
  const until = (): boolean => Atomics.load(signal, Signal.idle) === 0;
  port.on("message", (task: Task | typeof WARM_UP) => {
    if (task !== WARM_UP) port.postMessage({ result: handle(task, ask) });
    else if (warmUp({ until })) port.postMessage({ isWarm: true });
  });
}

export interface PoolOptions<Settings> extends Pick<WorkerSetup<Settings>, "role" | "settings"> {
  threads: number;
  /** For one task. */
  timeLimitMs: number;
}

export class WorkerPool<Task, Result, Question = never> {
  private readonly source = ownSource();
  /** The warmest last. */
  private readonly free: Thread<Task, Result, Question>[];
  private unstarted: number;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly options: PoolOptions<unknown>) {
    this.unstarted = options.threads;
    this.free = [this.start()];
    this.warmWhileIdle();
  }

  /** Rejects where the thread died or had to be stopped. The pool goes on with a new one. */
  async run(task: Task, answer?: Answer<Question>): Promise<Result> {
    while (this.free.length + this.unstarted === 0) await new Promise<void>((resume) => this.waiting.push(resume));
    for (const thread of this.free) thread.setIdle(false);
    const thread = this.free.pop() ?? this.start();
    try {
      const result = await thread.run(task, this.options.timeLimitMs, answer);
      this.free.push(thread);
      this.free.sort((a, b) => Number(a.warmth > b.warmth) - Number(a.warmth < b.warmth));
      return result;
    } catch (error) {
      await thread.stop();
      this.unstarted++;
      throw error;
    } finally {
      if (this.waiting.length > 0) this.waiting.shift()!();
      // A caller that has more work hands it over before this.
      else setImmediate(() => this.warmWhileIdle());
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.free.map((thread) => thread.stop()));
  }

  private start(): Thread<Task, Result, Question> {
    this.unstarted--;
    return new Thread(this.source, this.options, () => this.warmWhileIdle());
  }

  /** One thread at a time, and none while any has a task, so that a task never competes with it for a core. */
  private warmWhileIdle(): void {
    if (this.free.length + this.unstarted < this.options.threads) return;
    this.free.findLast(({ warmth }) => warmth < Infinity)?.setIdle(true);
  }
}

class Thread<Task, Result, Question> {
  /** The milliseconds that it has compiled for. Infinite once it has warmed itself. */
  warmth = 0;
  private warmingSince: number | undefined;
  /** Why it ended while it had no task. */
  private death: unknown;
  private readonly worker: Worker;
  private readonly channel = new MessageChannel();
  private readonly signal = new Int32Array(new SharedArrayBuffer(8));
  private onMessage: (message: Message<Result, Question>) => void = () => {};
  private onError: (error: unknown) => void = () => {};

  constructor(source: string, { role, settings }: PoolOptions<unknown>, onWarm: () => void) {
    const workerData: WorkerSetup<unknown> = { role, settings, answers: this.channel.port2, signal: this.signal };
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MEGABYTES };
    prepareForWorkers();
    this.worker = new Worker(source, { eval: true, workerData, transferList: [workerData.answers], resourceLimits });
    this.worker.on("message", (message: Message<Result, Question>) => {
      if (!("isWarm" in message)) return this.onMessage(message);
      this.warmth = Infinity;
      onWarm();
    });
    this.worker.on("error", (error: NodeJS.ErrnoException) => {
      const exhausted = error.code === "ERR_WORKER_OUT_OF_MEMORY";
      this.death = exhausted ? pastLimit(`compiling it takes more than ${HEAP_MEGABYTES} MiB of memory`) : error;
      this.onError(this.death);
    });
  }

  /** It stops warming itself within one pass. */
  setIdle(isIdle: boolean): void {
    if (this.warmingSince !== undefined) this.warmth += performance.now() - this.warmingSince;
    this.warmingSince = isIdle ? performance.now() : undefined;
    Atomics.store(this.signal, Signal.idle, Number(isIdle));
    if (isIdle) this.worker.postMessage(WARM_UP);
  }

  run(task: Task, timeLimitMs: number, answer?: Answer<Question>): Promise<Result> {
    if (this.death) return Promise.reject(this.death);
    const start = performance.now();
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
        else if ("question" in message) answer?.(message.question).then((bytes) => this.reply(bytes), reject);
      };
      this.worker.postMessage(task);
    }).finally(() => {
      clearTimeout(timer);
      this.warmth += performance.now() - start;
    });
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private reply(bytes: Uint8Array | undefined): void {
    this.channel.port1.postMessage(bytes);
    Atomics.store(this.signal, Signal.answered, 1);
    Atomics.notify(this.signal, Signal.answered);
  }
}

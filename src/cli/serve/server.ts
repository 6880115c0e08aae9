/** The main thread of `serve`: it only routes frames, between the host, the workers and the cache. See docs/serve.md. */
import type { Readable, Writable } from "node:stream";
import { VERSION } from "../../api/version.js";
import { KIT_REVISION } from "../../host/draw/encode.js";
import { bytesOf, viewOf } from "../../support/bytes.js";
import { badInput, badUsage, unsupported } from "../../support/errors.js";
import { failureOf } from "../failure.js";
import { type PoolOptions, WorkerPool } from "../worker-pool.js";
import { parseCommonHost } from "./compile-frame.js";
import { type BrokenFrame, type Frame, FrameReader, FrameType, PROTOCOL_VERSION } from "./frames.js";
import type { Question } from "./host-view.js";
import { load } from "./loader.js";
import { Output } from "./output.js";
import { type Job, Queue } from "./queue.js";
import type { Reply, ServeSettings, Task } from "./request.js";
import { Store, type StoreOptions } from "./store.js";

export type ServeOptions = Pick<PoolOptions<unknown>, "threads" | "timeLimitMs"> &
  ServeSettings & { cache: StoreOptions | undefined };

/** Ends when the input has ended and every request is answered. */
export async function serve(input: Readable, output: Writable, options: ServeOptions): Promise<void> {
  const server = new Server(output, options);
  const reader = new FrameReader();
  input.on("data", (chunk: Uint8Array) => {
    for (const frame of reader.push(chunk)) server.receive(frame);
  });
  await new Promise((resolve) => input.once("end", resolve).once("error", resolve));
  if (reader.incomplete) server.receive({ id: 0, error: badInput("the input ends inside a frame") });
  await server.finish();
}

const words = (...values: number[]): Uint8Array => bytesOf(Uint32Array.from(values));

function wordIn(field: Uint8Array | undefined): number {
  if (field?.length !== 4) throw badInput("the frame's first field must be one word");
  return viewOf(field).getInt32(0, true);
}

class Server {
  private readonly pool: WorkerPool<Task, Reply, Question>;
  private readonly output: Output;
  private readonly queue: Queue;
  private readonly inFlight = new Map<number, Job>();
  /** The requests that wait for the host's data, by id. */
  private readonly reads = new Map<number, (bytes: Uint8Array | undefined) => void>();
  /** Known from a `load` on. */
  private commonHost: Uint8Array | undefined;
  private store: Store | undefined;
  private greeted = false;
  private hostGone = false;

  constructor(
    stream: Writable,
    private readonly options: ServeOptions,
  ) {
    this.pool = new WorkerPool({ role: "serve", settings: { replacements: options.replacements }, ...options });
    this.output = new Output(stream);
    this.queue = new Queue(options.threads, () => this.output.isFull);
    stream.on("drain", () => this.queue.advance());
  }

  receive(frame: Frame | BrokenFrame): void {
    try {
      if ("error" in frame) throw frame.error;
      this.route(frame);
    } catch (error) {
      this.output.fail(frame.id, failureOf(error));
    }
  }

  async finish(): Promise<void> {
    this.hostGone = true;
    for (const answer of this.reads.values()) answer(undefined);
    await this.queue.idle();
    await this.pool.close();
  }

  private route({ type, id, fields }: Frame): void {
    if (type === FrameType.hello) this.greet(id);
    else if (!this.greeted) throw badUsage("the first frame must be a hello");
    else if (type === FrameType.compile) this.start(id, { fields });
    else if (type === FrameType.data) this.answer(id, fields[0]);
    else if (type === FrameType.start) this.startForKit(id, fields);
    else if (type === FrameType.derive) this.start(id, { fields, derives: true, facts: new Uint8Array() });
    else if (type === FrameType.cancel) this.cancel(id);
    else if (type === FrameType.priority) Object.assign(this.inFlight.get(id) ?? {}, { priority: wordIn(fields[0]) });
    else if (type === FrameType.load) this.load(fields);
    else if (type === FrameType.used) for (const name of fields) this.store?.touch(name);
    else throw badInput(`a host cannot send a frame of type ${type}`);
  }

  /** The host names the newest version that it speaks, and gets the newest that both do. */
  private greet(version: number): void {
    if (version < 1) throw unsupported(`there is no protocol version ${version}; this is ${PROTOCOL_VERSION}`);
    this.greeted = true;
    this.output.send(FrameType.hello, Math.min(version, PROTOCOL_VERSION), [VERSION, words(KIT_REVISION)]);
  }

  private startForKit(id: number, [priority, key, facts = new Uint8Array(), ...fields]: Uint8Array[]): void {
    if (!key?.length) this.start(id, { fields, facts }, wordIn(priority));
    else if (this.commonHost) this.start(id, { fields, facts, commonHost: this.commonHost }, wordIn(priority), key);
    else throw badUsage("a request with a key must come after a load frame");
  }

  private start(id: number, task: Task, priority = 0, key?: Uint8Array): void {
    if (this.inFlight.has(id)) throw badUsage(`request ${id} is still in flight`, { advice: "Give each its own id." });
    this.reads.delete(id);
    const isWanted = (): boolean => this.inFlight.get(id) === job;
    /** It has read as unmapped what the host was not there to give, and so must not be kept. */
    let isStarved = false;
    const ask = async (question: Question): Promise<Uint8Array | undefined> => {
      const bytes = isWanted() && !this.hostGone ? await this.ask(id, question) : undefined;
      isStarved ||= bytes === undefined;
      return bytes;
    };
    const run = async (): Promise<void> => {
      const reply = await this.pool.run(task, ask).catch((error): Reply => ({ failure: failureOf(error) }));
      const name = key && reply.record && !isStarved ? this.store?.write(key, task.fields, reply) : undefined;
      if (!isWanted()) return;
      // A read that is still open stays so: the host may be answering it, and must get no second error for that.
      this.inFlight.delete(id);
      if (task.facts) this.output.outcome(id, reply, key, name);
      else if (reply.failure) this.output.fail(id, reply.failure);
      else this.output.send(FrameType.result, id, reply.fields!);
    };
    const job: Job = { priority, run };
    this.inFlight.set(id, job);
    this.queue.add(job);
  }

  /** It gets no answer, unless that is on its way. A compile that has begun runs on, since a new worker would start cold. */
  private cancel(id: number): void {
    const job = this.inFlight.get(id);
    if (job) this.queue.remove(job);
    this.inFlight.delete(id);
    this.reads.get(id)?.(undefined);
    this.reads.delete(id);
  }

  private load([sendsCurrent, commonHost = new Uint8Array()]: Uint8Array[]): void {
    if (this.commonHost) throw badUsage("the cache has been loaded");
    const { queue, output, options } = this;
    const all = wordIn(sendsCurrent) !== 0;
    if (commonHost.length > 0) parseCommonHost(commonHost);
    this.commonHost = commonHost;
    this.store = options.cache && new Store(options.cache, commonHost, options);
    const compile = (task: Task, onQuestion: () => void): Promise<Reply> =>
      this.pool.run(task, async () => void onQuestion());
    const loading = this.store && {
      store: this.store,
      commonHost,
      queue,
      output,
      compile,
      isOver: () => this.hostGone,
    };
    if (loading) void load(loading, options.threads, all);
    else output.send(FrameType.loaded, 0, [words(0)]);
  }

  private ask(id: number, question: Question): Promise<Uint8Array | undefined> {
    if (question instanceof Uint8Array) this.output.send(FrameType.questions, id, [question]);
    else {
      const { shader, bank, where, size } = question;
      if (bank === undefined) this.output.send(FrameType.readMemory, id, [words(where, where / 2 ** 32, size)]);
      else this.output.send(FrameType.readBank, id, [words(bank, where, size), words(shader)]);
    }
    return new Promise((resolve) => this.reads.set(id, resolve));
  }

  private answer(id: number, bytes: Uint8Array = new Uint8Array()): void {
    const resolve = this.reads.get(id);
    if (!resolve) throw badUsage(`request ${id} is not waiting for data`);
    this.reads.delete(id);
    resolve(bytes);
  }
}

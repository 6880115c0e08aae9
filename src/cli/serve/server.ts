/** The main thread of `serve`: it only routes frames, between the host and the workers. See docs/serve.md. */
import type { Readable, Writable } from "node:stream";
import { VERSION } from "../../api/version.js";
import { bytesOf } from "../../support/bytes.js";
import { badInput, badUsage, unsupported } from "../../support/errors.js";
import { describeFailure, type Failure, failureOf } from "../failure.js";
import { type PoolOptions, WorkerPool } from "../worker-pool.js";
import { type BrokenFrame, encodeFrame, type Frame, FrameReader, FrameType, PROTOCOL_VERSION } from "./frames.js";
import type { HostRead, Reply } from "./request.js";

export type ServeOptions = Pick<PoolOptions<unknown>, "threads" | "timeLimitMs">;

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

class Server {
  private readonly pool: WorkerPool<Uint8Array[], Reply, HostRead>;
  private readonly inFlight = new Map<number, Promise<void>>();
  /** The requests that wait for the host's data, by id. */
  private readonly reads = new Map<number, (bytes: Uint8Array | undefined) => void>();
  private greeted = false;
  private hostGone = false;

  constructor(
    private readonly output: Writable,
    options: ServeOptions,
  ) {
    this.pool = new WorkerPool({ role: "serve", settings: undefined, ...options });
  }

  receive(frame: Frame | BrokenFrame): void {
    try {
      if ("error" in frame) throw frame.error;
      this.route(frame);
    } catch (error) {
      this.fail(frame.id, failureOf(error));
    }
  }

  async finish(): Promise<void> {
    this.hostGone = true;
    for (const answer of this.reads.values()) answer(undefined);
    await Promise.all(this.inFlight.values());
    await this.pool.close();
  }

  private route({ type, id, fields }: Frame): void {
    if (type === FrameType.hello) this.greet(id);
    else if (!this.greeted) throw badUsage("the first frame must be a hello");
    else if (type === FrameType.compile) this.compile(id, fields);
    else if (type === FrameType.data) this.answer(id, fields[0]);
    else throw badInput(`a host cannot send a frame of type ${type}`);
  }

  /** The host names the newest version that it speaks, and gets the newest that both do. */
  private greet(version: number): void {
    if (version < 1) throw unsupported(`there is no protocol version ${version}; this is ${PROTOCOL_VERSION}`);
    this.greeted = true;
    this.send(FrameType.hello, Math.min(version, PROTOCOL_VERSION), [VERSION]);
  }

  private compile(id: number, fields: Uint8Array[]): void {
    if (this.inFlight.has(id)) throw badUsage(`request ${id} is still in flight`, { advice: "Give each its own id." });
    this.reads.delete(id);
    const settle = (reply: Reply): void => {
      // A read that is still open stays so: the host may be answering it, and must get no second error for that.
      this.inFlight.delete(id);
      if ("failure" in reply) this.fail(id, reply.failure);
      else this.send(FrameType.result, id, reply.fields);
    };
    const running = this.pool.run(fields, (read) => this.ask(id, read));
    this.inFlight.set(
      id,
      running.then(settle, (error) => settle({ failure: failureOf(error) })),
    );
  }

  private ask(id: number, read: HostRead): Promise<Uint8Array | undefined> {
    if (this.hostGone) return Promise.resolve(undefined);
    const [type, words] =
      "bank" in read
        ? [FrameType.readBank, [read.bank, read.offset, read.length]]
        : [FrameType.readMemory, [read.address, Math.floor(read.address / 2 ** 32), read.length]];
    this.send(type, id, [bytesOf(Uint32Array.from(words)), bytesOf(Uint32Array.of(read.shader ?? 0))]);
    return new Promise((resolve) => this.reads.set(id, resolve));
  }

  private answer(id: number, bytes: Uint8Array | undefined): void {
    const resolve = this.reads.get(id);
    if (!resolve) throw badUsage(`request ${id} is not waiting for data`);
    this.reads.delete(id);
    resolve(bytes);
  }

  private fail(id: number, failure: Failure): void {
    const code = bytesOf(Uint32Array.of(failure.exitCode));
    this.send(FrameType.error, id, [code, describeFailure(failure), JSON.stringify(failure)]);
  }

  private send(type: number, id: number, fields: readonly (Uint8Array | string)[]): void {
    this.output.write(encodeFrame(type, id, fields));
  }
}

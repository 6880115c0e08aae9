/** The frames that `serve` sends. Writing never blocks: what the host has not read yet waits in memory. */
import { once } from "node:events";
import type { Writable } from "node:stream";
import { bytesOf } from "../../support/bytes.js";
import { describeFailure, type Failure } from "../failure.js";
import { encodeFrame, FrameType } from "./frames.js";
import type { Reply } from "./request.js";

type Field = Uint8Array | string;

/** With this much unread, no more work starts. */
const BACKLOG_BYTES = 16 << 20;

function errorFields(failure: Failure): Field[] {
  return [bytesOf(Uint32Array.of(failure.exitCode)), describeFailure(failure), JSON.stringify(failure)];
}

export class Output {
  constructor(private readonly stream: Writable) {}

  get isFull(): boolean {
    return this.stream.writableLength > BACKLOG_BYTES;
  }

  async drained(): Promise<void> {
    await once(this.stream, "drain");
  }

  send(type: number, id: number, fields: readonly Field[]): void {
    this.stream.write(encodeFrame(type, id, fields));
  }

  fail(id: number, failure: Failure): void {
    this.send(FrameType.error, id, errorFields(failure));
  }

  /** `key` and `name` are the shader cache's. */
  outcome(id: number, { fields, failure, fingerprint, programs = [] }: Reply, key: Field = "", name: Field = ""): void {
    const result = fields ? encodeFrame(FrameType.result, id, fields) : "";
    const error = failure
      ? encodeFrame(FrameType.error, id, [...errorFields(failure), ...(fingerprint ? [fingerprint] : [])])
      : "";
    this.send(FrameType.outcome, id, [key, name, result, error, ...programs]);
  }
}

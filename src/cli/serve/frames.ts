/**
 * The framing of `serve`. Numbers are little-endian u32.
 *
 *   frame = length of the rest, type, id, field...
 *   field = length, bytes
 */

import { concatBytes, viewOf } from "../../support/bytes.js";
import { badInput, pastLimit, type WaveliftError } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";

export const PROTOCOL_VERSION = 1;

export const FrameType = {
  hello: 1,
  compile: 2,
  result: 3,
  error: 4,
  readMemory: 5,
  readBank: 6,
  data: 7,
  // The kit's. A host gets none of these unless it sends one.
  start: 8,
  outcome: 9,
  questions: 10,
  cancel: 11,
  priority: 12,
  load: 13,
  loaded: 14,
  used: 15,
  derive: 16,
} as const;

const LENGTH_BYTES = 4;
const HEAD_BYTES = 12;
const LARGEST_FRAME = 2 * LIMITS.fileBytes;
const MOST_FIELDS = 32;

export interface Frame {
  type: number;
  id: number;
  fields: Uint8Array[];
}

/** A frame that cannot be used. Its length still tells where the next one starts. */
export interface BrokenFrame {
  id: number;
  error: WaveliftError;
}

export function encodeFrame(type: number, id: number, fields: readonly (Uint8Array | string)[]): Uint8Array {
  const parts = fields.map((field) => (typeof field === "string" ? Buffer.from(field) : field));
  const frame = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + LENGTH_BYTES + part.length, HEAD_BYTES));
  frame.writeUInt32LE(frame.length - LENGTH_BYTES, 0);
  frame.writeUInt32LE(type, 4);
  let at = frame.writeUInt32LE(id, 8);
  for (const part of parts) {
    at = frame.writeUInt32LE(part.length, at);
    frame.set(part, at);
    at += part.length;
  }
  return frame;
}

/** Cuts a stream into frames, wherever its chunks happen to end. */
export class FrameReader {
  private chunks: Uint8Array[] = [];
  private buffered = 0;
  /** The bytes that must be there before anything can be done. */
  private needed = LENGTH_BYTES;
  /** What is left of a frame that is too large to keep. */
  private skipping = 0;

  /** Whether the stream so far ends inside a frame. */
  get incomplete(): boolean {
    return this.buffered > 0 || this.skipping > 0;
  }

  push(chunk: Uint8Array): (Frame | BrokenFrame)[] {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    if (this.skipping === 0 && this.buffered < this.needed) return [];
    const frames: (Frame | BrokenFrame)[] = [];
    let rest = this.skip(this.chunks.length === 1 ? chunk : concatBytes(this.chunks));
    for (;;) {
      const size = rest.length < LENGTH_BYTES ? LENGTH_BYTES : LENGTH_BYTES + viewOf(rest).getUint32(0, true);
      this.needed = size > LARGEST_FRAME ? HEAD_BYTES : size;
      if (rest.length < this.needed) break;
      frames.push(size > LARGEST_FRAME ? tooLarge(rest) : parseFrame(rest.subarray(0, size)));
      this.skipping = size;
      rest = this.skip(rest);
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.buffered = rest.length;
    return frames;
  }

  private skip(bytes: Uint8Array): Uint8Array {
    const skipped = Math.min(this.skipping, bytes.length);
    this.skipping -= skipped;
    return bytes.subarray(skipped);
  }
}

function tooLarge(head: Uint8Array): BrokenFrame {
  return { id: viewOf(head).getUint32(8, true), error: pastLimit(`the frame exceeds ${LARGEST_FRAME >> 20} MiB`) };
}

function parseFrame(bytes: Uint8Array): Frame | BrokenFrame {
  if (bytes.length < HEAD_BYTES) return { id: 0, error: badInput("the frame is too short to hold a type and an id") };
  const view = viewOf(bytes);
  const frame: Frame = { type: view.getUint32(4, true), id: view.getUint32(8, true), fields: [] };
  for (let at = HEAD_BYTES; at < bytes.length; ) {
    const start = at + LENGTH_BYTES;
    const end = start > bytes.length ? start : start + view.getUint32(at, true);
    if (end > bytes.length)
      return { id: frame.id, error: badInput("a field runs past the end of its frame", { offset: at }) };
    if (frame.fields.length === MOST_FIELDS) return { id: frame.id, error: badInput("the frame has too many fields") };
    // A copy, since posting a view to a worker would copy all of the chunk behind it.
    frame.fields.push(new Uint8Array(bytes.subarray(start, end)));
    at = end;
  }
  return frame;
}

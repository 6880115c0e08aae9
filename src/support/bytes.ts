import { badInput } from "./errors.js";

const UTF8 = new TextDecoder();

/** Little-endian reads from a file, each checked against its end. */
export class ByteReader {
  readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly what: string;

  /** `what` names the bytes in messages: "the ELF file". */
  constructor(bytes: Uint8Array, what: string) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.what = what;
  }

  u8(offset: number): number {
    return this.view.getUint8(this.check(offset, 1));
  }

  u16(offset: number): number {
    return this.view.getUint16(this.check(offset, 2), true);
  }

  u32(offset: number): number {
    return this.view.getUint32(this.check(offset, 4), true);
  }

  /** Exact up to 2^53, which no offset or size that passes a later check exceeds. */
  i64(offset: number): number {
    return Number(this.view.getBigInt64(this.check(offset, 8), true));
  }

  slice(offset: number, length: number): Uint8Array {
    return this.bytes.subarray(this.check(offset, length), offset + length);
  }

  /** A string that ends in a zero byte. */
  text(offset: number): string {
    const end = this.bytes.indexOf(0, this.check(offset, 1));
    return UTF8.decode(this.bytes.subarray(offset, end < 0 ? undefined : end));
  }

  private check(offset: number, length: number): number {
    if (offset >= 0 && length >= 0 && offset + length <= this.bytes.length) return offset;
    throw badInput(`${this.what} is truncated or damaged: it has ${this.bytes.length} bytes and refers beyond them`, {
      offset: Math.max(0, Math.min(offset, this.bytes.length)),
      advice: "Copy or dump the file again.",
    });
  }
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The whole 32-bit words of `bytes`, copied only where they are misaligned. */
export function wordsOf(bytes: Uint8Array): Uint32Array {
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Uint32Array(aligned.buffer, aligned.byteOffset, aligned.length >>> 2);
}

export function hasSignature(bytes: Uint8Array, signature: string, offset = 0): boolean {
  for (let i = 0; i < signature.length; i++) if (bytes[offset + i] !== signature.charCodeAt(i)) return false;
  return true;
}

export const isElf = (bytes: Uint8Array): boolean => hasSignature(bytes, "\x7fELF");

/** Bytes from pairs of hex digits. */
export function bytesFromHex(digits: string): Uint8Array {
  return Uint8Array.from({ length: digits.length / 2 }, (_, i) => Number.parseInt(digits.slice(2 * i, 2 * i + 2), 16));
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

export function hex(value: number | bigint): string {
  return value < 0 ? `-${hex(-value)}` : `0x${value.toString(16)}`;
}

export function concatBytes(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

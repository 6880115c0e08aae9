/** What BNSH, BFSHA and BFRES files share: a header, pointers from the file's start, strings and dictionaries. */
import { ByteReader } from "../../../support/bytes.js";
import { unsupported, WaveliftError } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";

const UTF8 = new TextDecoder();
const NODE_BYTES = 16;
/** Longer names are cut, since many entries may repeat one. */
const NAME_BYTES = 256;

export class ResourceFile extends ByteReader {
  readonly major: number;

  /** `isKnown` is asked about the major version. */
  constructor(bytes: Uint8Array, format: string, isKnown: (major: number) => boolean) {
    super(bytes, `the ${format} file`);
    // A Wii U file has four bytes of magic, so its mark comes earlier.
    if (this.u16(0x0c) !== 0xfeff && (this.u16(0x0c) === 0xfffe || this.u16(0x08) === 0xfffe))
      throw unsupported(`the ${format} file is big-endian, so it is for the Wii U's GPU`);
    this.major = this.u16(0x0a);
    if (!isKnown(this.major))
      throw unsupported(`the ${format} file has the unknown version ${this.major}.${this.u8(9)}.${this.u8(8)}`);
  }

  /** The string that the pointer at `at` leads to. */
  string(at: number): string {
    const start = this.i64(at);
    return start === 0 ? "" : UTF8.decode(this.slice(start + 2, Math.min(this.u16(start), NAME_BYTES)));
  }

  /** The length of the dictionary that the pointer at `at` leads to. */
  count(at: number): number {
    const start = this.i64(at);
    return start === 0 ? 0 : this.slice(start + 8 + NODE_BYTES, this.u32(start + 4) * NODE_BYTES).length / NODE_BYTES;
  }

  key(at: number, index: number): string {
    return this.string(this.i64(at) + 8 + NODE_BYTES * (index + 1) + 8);
  }

  keys(at: number): string[] {
    return times(this.count(at), (index) => this.key(at, index));
  }

  /** The offsets of an array's elements. */
  array(at: number, count: number, stride: number): number[] {
    const start = this.i64(at);
    this.slice(start, count * stride);
    return times(count, (index) => start + index * stride);
  }

  /** A file within this one, by the size in its own header. */
  embedded(at: number): Uint8Array {
    const start = this.i64(at);
    return this.bytes.subarray(start, start + this.u32(start + 0x1c));
  }
}

/** Names only label a shader, so damage to them does not cost it. */
export function unlessDamaged<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof WaveliftError) return undefined;
    throw error;
  }
}

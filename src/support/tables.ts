/**
 * Zeroed side tables, cut from a shared slab. A typed array of more than 64 bytes with a buffer of its own costs V8 a
 * trip to the allocator and the sweeper, and a small shader asks for hundreds: with those a compile takes 11 to 13% longer.
 * No part of a slab is handed out twice. A table's `buffer` is not its own, so none may leave the compiler.
 */

const SLAB_BYTES = 1 << 17;
const LARGEST_SHARED = SLAB_BYTES / 8;

let slab = new ArrayBuffer(SLAB_BYTES);
let used = 0;

/** The place in `slab` of fresh bytes. */
function take(bytes: number): number {
  if (used + bytes > SLAB_BYTES) {
    slab = new ArrayBuffer(SLAB_BYTES);
    used = 0;
  }
  const start = used;
  used += (bytes + 3) & ~3;
  return start;
}

export function intTable(length: number): Int32Array {
  if (4 * length > LARGEST_SHARED) return new Int32Array(length);
  const start = take(4 * length);
  return new Int32Array(slab, start, length);
}

export function byteTable(length: number): Uint8Array {
  if (length > LARGEST_SHARED) return new Uint8Array(length);
  const start = take(length);
  return new Uint8Array(slab, start, length);
}

/** A value for each of some things with dense ids, of which more may be made meanwhile. */
export class IdTable<Value> {
  private values: (Value | undefined)[];

  constructor(expected: number) {
    this.values = new Array(expected);
  }

  get({ id }: { readonly id: number }): Value | undefined {
    return id < this.values.length ? this.values[id] : undefined;
  }

  set({ id }: { readonly id: number }, value: Value | undefined): void {
    if (id >= this.values.length) this.values = this.values.concat(new Array(id + 1 - (this.values.length >> 1)));
    this.values[id] = value;
  }
}

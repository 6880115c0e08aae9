/** What the models of both guests share: memory that notices races, and waves that take turns between barriers. */
import { ALLOCATIONS, BUFFER_BYTES, GUESTS, type Listing, SHARED_BYTES, startOf } from "./listing.js";

/** Hardware does not promise what this program leaves. */
export class Undefined extends Error {}

/** A register or a byte that was never written holds NaN. It may be moved, but must not decide or leave anything. */
export function defined(value: number): number {
  if (Number.isNaN(value)) throw new Undefined("it uses what was never written");
  return value;
}

export const OPERATIONS = {
  add: (a: number, b: number) => a + b,
  and: (a: number, b: number) => a & b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
  umin: Math.min,
  umax: Math.max,
  smin: (a: number, b: number) => Math.min(a | 0, b | 0),
  smax: (a: number, b: number) => Math.max(a | 0, b | 0),
};
export type Operation = keyof typeof OPERATIONS;
export const OPERATION_NAMES = Object.keys(OPERATIONS) as Operation[];

export function applied(meaning: (...words: number[]) => number, words: number[]): number {
  return words.some(Number.isNaN) ? Number.NaN : meaning(...words) >>> 0;
}

export const COMPARISONS: Record<string, (a: number, b: number) => boolean> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

export const highProduct = (a: number, b: number): number => Number((BigInt(a) * BigInt(b)) >> 32n);
export const onesIn = (bits: bigint | number): number => bits.toString(2).replaceAll("0", "").length;

/** Shared memory lies below the allocations, in one address space with them. */
const SPACING = 0x10000;
const MOST_STEPS = 1500;

export class Memory {
  wave = 0;
  private readonly bytes = new Float32Array((1 + ALLOCATIONS.length) * BUFFER_BYTES).fill(Number.NaN);
  /** For each byte since the last barrier: the waves that touched it, and how, if all did so in one way. */
  private readonly waves = new Uint8Array(this.bytes.length);
  private readonly ways: (string | undefined)[] = [];

  constructor(buffers: readonly Uint8Array[]) {
    for (const [index, address] of ALLOCATIONS.entries()) this.bytes.set(buffers[index]!, this.place(address, 1));
  }

  barrier(): void {
    this.waves.fill(0);
  }

  /** Of at most four bytes. */
  load(address: number, size: number, way = "load"): number {
    const at = this.touch(address, size, way);
    return this.bytes.subarray(at, at + size).reduceRight((word, byte) => 256 * word + byte, 0);
  }

  /** The stores of one instruction. */
  store(stores: readonly (readonly [address: number, value: number])[], size: number, way?: string): void {
    const written = new Map<number, number>();
    for (const [address, value] of stores) {
      if (defined(value) !== (written.get(address) ?? value)) throw new Undefined("two lanes store to one address");
      written.set(address, value);
      const at = this.touch(address, size, way);
      for (let byte = 0; byte < size; byte++) this.bytes[at + byte] = (value >>> (8 * byte)) & 255;
    }
  }

  /** The atomics of one instruction, which take their turns in no promised order. */
  update(updates: readonly (readonly [address: number, value: number])[], name: Operation, returns: boolean): number[] {
    const way = returns ? "exchange" : name;
    return updates.map(([address, value], index) => {
      const old = defined(this.load(address, 4, way));
      const fresh = applied(OPERATIONS[name], [old, value]);
      if (returns && fresh !== old && updates.some(([other], at) => other === address && at !== index))
        throw new Undefined("two lanes get the result of an atomic on one address");
      this.store([[address, fresh]], 4, returns ? undefined : way);
      return old;
    });
  }

  buffers(): Uint8Array[] {
    return ALLOCATIONS.map((address) => {
      const at = this.place(address, 1);
      return new Uint8Array(this.bytes.subarray(at, at + BUFFER_BYTES));
    });
  }

  private place(address: number, size: number): number {
    const [region, offset] = [Math.floor(defined(address) / SPACING), address % SPACING];
    if (region > ALLOCATIONS.length || offset % size !== 0 || offset + size > (region ? BUFFER_BYTES : SHARED_BYTES))
      throw new Undefined("an access is misaligned or out of range");
    return region * BUFFER_BYTES + offset;
  }

  private touch(address: number, size: number, way: string | undefined): number {
    const at = this.place(address, size);
    for (let byte = at; byte < at + size; byte++) {
      this.ways[byte] = this.waves[byte] === 0 || this.ways[byte] === way ? way : undefined;
      this.waves[byte]! |= 1 << this.wave;
      if (this.ways[byte] === undefined && this.waves[byte] !== 1 << this.wave) throw new Undefined("two waves race");
    }
    return at;
  }
}

/** An address in shared memory or in a buffer must not run into the next. */
export function addressIn(base: number, offset: number, size: number, limit = BUFFER_BYTES): number {
  if (defined(offset) >= limit || offset % size !== 0) throw new Undefined("an access is misaligned or out of range");
  return base + offset;
}

export interface WaveModel {
  /** Runs one instruction. */
  step(): "barrier" | "end" | undefined;
}

/** The buffers that the workgroup leaves. A barrier waits for every wave that has not ended. */
export function runWaves(listing: Listing, start: (firstThread: number, memory: Memory) => WaveModel): Uint8Array[] {
  const memory = new Memory(startOf(listing).buffers);
  const lanes = GUESTS[listing.guest];
  let waves = Array.from({ length: Math.ceil(listing.threads / lanes) }, (_, index) => ({
    index,
    steps: 0,
    model: start(index * lanes, memory),
  }));
  while (waves.length > 0) {
    waves = waves.filter((wave) => {
      memory.wave = wave.index;
      while (wave.steps++ < MOST_STEPS) {
        const stop = wave.model.step();
        if (stop) return stop === "barrier";
      }
      throw new Undefined("it may not end");
    });
    memory.barrier();
  }
  return memory.buffers();
}

/** The place of a label among the lines. */
export function lineOf({ lines }: Listing, label: string): number {
  const line = lines.indexOf(`${label}:`);
  if (line < 0) throw new Undefined(`it has no label ${label}`);
  return line;
}

/** A program of one workgroup, in a small part of a guest's assembly language, and the memory that it starts with. */
import { Random } from "../random.js";

export const GUESTS = { wave64: 64, wave32: 32, maxwell: 32 } as const;

export interface Listing {
  guest: keyof typeof GUESTS;
  threads: number;
  /** Of a workgroup that has several rows. */
  width?: number;
  /** How far into the exchange buffer the other buffer starts. Without it, they lie apart. */
  alias?: number;
  /** The seed of its memory and its two uniform values. */
  data: number;
  lines: string[];
}

/**
 * Register 0 is the thread's id and 1 the offset of its results. Then come four of data, four temporaries, a counter for
 * each depth of loop, an address, and four for what is loaded.
 */
export const [DATA, TEMPORARY, COUNTER, ADDRESS, LOADED] = [2, 6, 10, 14, 16];

export const MOST_THREADS = 128;
/** Each thread has this much of the results. */
export const OWN_BYTES = 32;

/** In shared memory and in the buffers alike, two arrays start at 0, and a word for each thread at `COUNTERS`. */
export const COUNTERS = 4096;
export const SHARED_BYTES = COUNTERS + 4 * MOST_THREADS;
/** A part of the exchange buffer that nothing writes. */
export const TABLE = 7168;

/** Three allocations. */
export const BUFFER_BYTES = 8192;
export const [RESULTS, EXCHANGE, APART] = [0x10000, 0x20000, 0x30000];
export const ALLOCATIONS = [RESULTS, EXCHANGE, APART];

export const otherAddress = ({ alias }: Listing): number => (alias === undefined ? APART : EXCHANGE + alias);

const NOISE = new Random(0).words(BUFFER_BYTES);

/** The first uniform value is small, and often 0 or 1. */
export function startOf({ data }: Listing): { uniforms: number[]; buffers: Uint8Array[] } {
  const random = new Random(data);
  return {
    uniforms: [random.pick([0, 1, 1, 2, 3, 5, 7]), random.word()],
    buffers: ALLOCATIONS.map(() =>
      new Uint8Array(NOISE.buffer, random.between(0, 3 * BUFFER_BYTES), BUFFER_BYTES).slice(),
    ),
  };
}

export function printListing({ lines, ...settings }: Listing): string {
  return [`// ${JSON.stringify(settings)}`, ...lines.map((line) => (line.endsWith(":") ? line : `  ${line}`))].join(
    "\n",
  );
}

export function parseListing(text: string): Listing {
  const [head, ...lines] = text.trim().split(/\s*\n\s*/);
  return { ...JSON.parse(head!.slice(2)), lines };
}

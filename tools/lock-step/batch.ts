/** Seeds are assembled in batches, since starting the assembler takes longer than a program does. */
import { assembleAll } from "../corpus/lock-step/assemble.js";
import { type LockStepProgram, lockStepProgram } from "../corpus/lock-step/programs.js";

/** Just over 20,000 without those of `ranks`. */
export const PROGRAMS = 21_700;
export const BATCH = 50;

export interface Assembled extends LockStepProgram {
  seed: number;
  code: Uint8Array;
}

export function* assembled(seeds: readonly number[]): Generator<Assembled> {
  for (let first = 0; first < seeds.length; first += BATCH) {
    const programs = seeds.slice(first, first + BATCH).map((seed) => ({ seed, ...lockStepProgram(seed) }));
    const codes = assembleAll(programs.map(({ listing }) => listing));
    yield* programs.map((program, index) => ({ ...program, code: codes[index]! }));
  }
}

export const seedsFrom = (first: number, count: number): number[] =>
  Array.from({ length: count }, (_, at) => first + at);

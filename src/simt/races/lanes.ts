/** The threads that make an access, each with the part of the address that its place decides. */

/** A thread's number takes the low bits of a key, so that sorting the keys sorts the threads by address. */
const THREADS = 1024;

export class Lanes {
  readonly lowest: number = Infinity;
  readonly highest: number = -Infinity;
  private readonly sorted = new Map<number, Float64Array>();

  /** `together` is how many consecutive threads count as one wave. */
  constructor(
    readonly threads: readonly number[],
    readonly known: Int32Array,
    private readonly together: number,
  ) {
    for (const thread of threads) {
      this.lowest = Math.min(this.lowest, known[thread]!);
      this.highest = Math.max(this.highest, known[thread]!);
    }
  }

  /** Whether one of these threads lies from `least` to `most` past another of its wave among `others`, modulo a period. */
  reaches(others: Lanes, least: number, most: number, period: number): boolean {
    const keys = this.keysModulo(period);
    const width = Math.min(most - least + 1, period);
    const holdsAnother = (from: number, to: number, thread: number): boolean => {
      let at = 0;
      for (let step = THREADS; step >= 1; step >>= 1) {
        if (at + step <= keys.length && keys[at + step - 1]! < from * THREADS) at += step;
      }
      if (at < keys.length && keys[at]! % THREADS === thread) at++;
      return at < keys.length && keys[at]! < to * THREADS;
    };
    return others.threads.some((thread) => {
      const wave = Math.floor(thread / this.together) * period;
      const start = residue(others.known[thread]! + least, period);
      if (holdsAnother(wave + start, wave + Math.min(start + width, period), thread)) return true;
      return start + width > period && holdsAnother(wave, wave + start + width - period, thread);
    });
  }

  private keysModulo(period: number): Float64Array {
    let keys = this.sorted.get(period);
    if (keys === undefined) {
      keys = new Float64Array(this.threads.length);
      for (const [at, thread] of this.threads.entries()) {
        keys[at] =
          (Math.floor(thread / this.together) * period + residue(this.known[thread]!, period)) * THREADS + thread;
      }
      this.sorted.set(period, keys.sort());
    }
    return keys;
  }
}

const residue = (value: number, period: number): number => value - Math.floor(value / period) * period;

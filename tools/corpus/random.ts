/** A small seeded generator, so that a seed names the same case on every machine. */
export class Random {
  private counter: number;

  constructor(seed: number, start = Math.imul(seed + 1, 0x2c1b3c6d)) {
    this.counter = start;
  }

  /** A Weyl sequence through an integer mixer. */
  word(): number {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    let x = Math.imul(this.counter ^ (this.counter >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return (x ^ (x >>> 15)) >>> 0;
  }

  /** In [0, 1), and exact as a 32-bit float. */
  fraction(): number {
    return (this.word() >>> 8) / 2 ** 24;
  }

  /** From `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  /** Calls one of `choices`, each as often as its weight says. */
  choose<T>(choices: readonly (readonly [weight: number, make: () => T])[]): T {
    let rest = this.fraction() * choices.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of choices) {
      rest -= weight;
      if (rest < 0) return make();
    }
    throw new Error("No choice has any weight.");
  }

  words(count: number): Uint32Array {
    return Uint32Array.from({ length: count }, () => this.word());
  }

  fractions(count: number): Float32Array {
    return Float32Array.from({ length: count }, () => this.fraction());
  }
}

/** The numbers that a comparison feeds both shaders. */
import { f32ToBits } from "../../ir/bits.js";

/** For each round: the range of floats, and the bounds of a lone integer and of one in an array. Those may count turns. */
export const ROUNDS = [
  { low: 0, high: 1, single: 4, many: 1 << 8 },
  { low: -1, high: 1, single: 2, many: 1 << 4 },
  { low: 0, high: 1, single: 8, many: 1 << 16 },
  { low: -0.5, high: 2.5, single: 16, many: 1 << 12 },
] as const;

/** Some 32 last places. */
const NUDGE = 2 ** -19;

function mixed(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  const second = Math.imul(first ^ (first >>> 15), 0x846ca68b);
  return (second ^ (second >>> 16)) >>> 0;
}

/** Seeds that differ only in `nudge` give floats that differ only in their last places. */
export class Seeds {
  private count = 0;

  constructor(
    private readonly seed: number,
    readonly round: number,
    private readonly nudge = 0,
  ) {}

  /** From 0 up to 1, whatever the round and the nudge. */
  fraction(): number {
    return mixed(mixed(mixed(this.seed) + this.round) + ++this.count) / 2 ** 32;
  }

  float(): number {
    const { low, high } = ROUNDS[this.round]!;
    return this.nudged(low + (high - low) * this.fraction());
  }

  /** Each two nudges in a row go opposite ways. */
  nudged(value: number): number {
    const way = (mixed(this.count ^ mixed((this.nudge + 1) >> 1)) / 2 ** 31 - 1) * (this.nudge & 1 ? 1 : -1);
    return this.nudge === 0 ? value : value + way * NUDGE * Math.max(Math.abs(value), 0.25);
  }

  word(kind: "float" | "single" | "many"): number {
    return kind === "float" ? f32ToBits(this.float()) : Math.floor(this.fraction() * ROUNDS[this.round]![kind]);
  }
}

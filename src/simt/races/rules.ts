/** The reasons why two accesses to one object, of which one writes, need no order. docs/waves.md has them as a table. */
import type { AtomicKind } from "../../ir/ops/guest-memory.js";
import { lowestBit, type Term } from "./addresses.js";
import type { Footprint } from "./meetings.js";

/** Two accesses, with the terms of their addresses that do not cancel. Those of `y` are negated. */
export interface Pair {
  readonly x: Footprint;
  readonly y: Footprint;
  /** By rising size of factor. */
  readonly terms: readonly Term[];
  /** Whether all lanes have one value for a term, at both accesses. */
  isSame(term: Term): boolean;
}

const WORDS = 2 ** 32;

export const COMMUTING: ReadonlySet<AtomicKind | undefined> = new Set([
  ...(["add", "sub", "smin", "smax", "umin", "umax", "and", "or", "xor", "fmin", "fmax", "clampedSub"] as const),
]);

export const RULES = {
  /** Memory applies each atomic whole, so two of one such kind leave the same in either order. */
  commutingAtomics: ({ x, y }) => x.commutes !== undefined && x.commutes === y.commutes,

  /** Shared memory is addressed from 0, so compilers give each variable a range of its own. */
  separateRanges: ({ x, y }: Pick<Pair, "x" | "y">) =>
    x.range[1] + x.bytes <= y.range[0] || y.range[1] + y.bytes <= x.range[0],

  /**
   * A lane's own accesses stay in order on any host, and the hardware does not order those of different waves. So only
   * two lanes of one wave matter. Small terms widen what a lane may touch, and large ones repeat it with a period.
   */
  separateLanes({ x, y, terms }) {
    let [least, most] = [y.constant - x.constant - x.bytes + 1, y.constant - x.constant + y.bytes - 1];
    for (let small = 0; small <= terms.length && most - least < WORDS && Math.abs(least) < 2 ** 50; small++) {
      const period = terms.slice(small).reduce((all, { factor }) => Math.min(all, lowestBit(factor)), WORDS);
      const isBeyond = small === terms.length && liesBeyond(x, y, least, most);
      const isWorthTrying = most - least < period || small === 0;
      if (isBeyond || (isWorthTrying && !x.lanes.reaches(y.lanes, least, most, period))) return true;
      if (small === terms.length) break;
      const { factor, range } = terms[small]!;
      least -= factor * range[factor > 0 ? 1 : 0];
      most -= factor * range[factor > 0 ? 0 : 1];
    }
    return false;
  },

  /** In `if (id < s) a[id] += a[id + s]`, the lanes that are still on write below `s`, and read from there on. */
  treeStep({ x, y, terms, isSame }) {
    const [term] = terms;
    if (terms.length !== 1 || !isSame(term!)) return false;
    const [low, high] = term!.factor < 0 ? [x, y] : [y, x];
    const factor = Math.abs(term!.factor);
    const below = low.below.get(term!.name!);
    const start = high.lanes.lowest + high.constant - low.constant;
    const span = high.lanes.highest + high.constant + factor * term!.range[1] + high.bytes - low.constant;
    if (below === undefined || span - low.lanes.lowest > WORDS) return false;
    return low.lanes.threads.every((at) => low.lanes.known[at]! + low.bytes <= start + factor * (below[at]! + 1));
  },
} satisfies Record<string, (pair: Pair) => boolean>;

/** A shortcut: no lane of `x` lies from `least` to `most` past any of `y`, even by wrapping round. */
function liesBeyond({ lanes: x }: Footprint, { lanes: y }: Footprint, least: number, most: number): boolean {
  return Math.floor((x.highest - y.lowest - least) / WORDS) < Math.ceil((x.lowest - y.highest - most) / WORDS);
}

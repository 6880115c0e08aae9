/** The reasons why two accesses to one object, of which one writes, need no order. docs/waves.md has them as a table. */
import type { AtomicKind } from "../../ir/ops/guest-memory.js";
import { factorOf, WORDS } from "../../resources/trace/ranges.js";
import type { Term } from "./addresses.js";
import type { Footprint, Meetings } from "./meetings.js";

interface Pair {
  readonly x: Footprint;
  readonly y: Footprint;
  /** Those of their addresses that do not cancel, by rising size of factor. Those of `y` are negated. */
  readonly terms: readonly Term[];
  /** How many threads go together. */
  readonly group: number;
  /** Whether they all have one value for a term, at both accesses. */
  isSame(term: Term): boolean;
}

export const COMMUTING: ReadonlySet<AtomicKind | undefined> = new Set([
  ...(["add", "sub", "smin", "smax", "umin", "umax", "and", "or", "xor", "fmin", "fmax", "clampedSub"] as const),
]);

/** The cheapest come first. */
export const RULES: Readonly<Record<string, (pair: Pair, facts: Meetings) => boolean>> = {
  /** Memory applies each atomic whole, so two of one such kind leave the same in either order. */
  commutingAtomics: ({ x, y }) => x.commutes !== undefined && x.commutes === y.commutes,

  /** Counters before an array: an index is a word, so it cannot carry a 64-bit address round to before its start. */
  beforeArray: ({ x, y }, facts) =>
    [
      [x, y],
      [y, x],
    ].some(
      ([first, second]) =>
        first!.floor?.isFixed &&
        first!.floor.base === second!.floor?.base &&
        first!.floor.least + first!.bytes <= second!.floor.least &&
        facts.isConstant(first!.floor.base),
    ),

  /**
   * A lane's own accesses stay in order on any host, and the hardware does not order those of different waves. So only
   * two lanes of one wave matter. Small terms widen what a lane may touch, and large ones repeat it with a period.
   */
  separateLanes({ x, y, terms, group }, facts) {
    const first = facts.lanesOf(x);
    const second = facts.lanesOf(y);
    let least = y.constant - x.constant - x.bytes + 1;
    let most = y.constant - x.constant + y.bytes - 1;
    for (let small = 0; most - least < WORDS && Math.abs(least) < 2 ** 50; small++) {
      let period = WORDS;
      for (let at = small; at < terms.length; at++) period = Math.min(period, factorOf(terms[at]!.factor));
      if ((most - least < period || small === 0) && !first.reaches(second, least, most, period, group)) return true;
      if (small === terms.length) break;
      const { factor } = terms[small]!;
      const range = facts.spanOfTerm(terms[small]!);
      least -= factor * range[factor > 0 ? 1 : 0];
      most -= factor * range[factor > 0 ? 0 : 1];
    }
    return false;
  },

  /** In `if (id < s) a[id] += a[id + s]`, the lanes that are still on write below `s`, and read from there on. */
  treeStep({ x, y, terms: [term, other], isSame }, facts) {
    if (!term || other || !isSame(term)) return false;
    const [low, high] = term.factor < 0 ? [x, y] : [y, x];
    if (low.limit !== term.name) return false;
    const below = low.guard.limit![0];
    const [lower, higher, factor] = [facts.lanesOf(low), facts.lanesOf(high), Math.abs(term.factor)];
    const distance = high.constant - low.constant;
    const wraps = higher.highest + distance + factor * facts.spanOfTerm(term)[1] + high.bytes - lower.lowest > WORDS;
    return (
      !wraps &&
      lower.threads.every((at) => lower.known[at]! + low.bytes <= higher.lowest + distance + factor * (below[at]! + 1))
    );
  },

  /** Shared memory is addressed from 0, so compilers give each variable a range of its own. */
  separateRanges: ({ x, y }, facts) => lieInSeparateRanges(x, y, facts),
};

export function lieInSeparateRanges(x: Footprint, y: Footprint, facts: Meetings): boolean {
  const [first, second] = [facts.spanOf(x), facts.spanOf(y)];
  return first[1] + x.bytes <= second[0] || second[1] + y.bytes <= first[0];
}

/** Seeded control-flow graphs. */

import type { FlowBlock, FlowGraph } from "../../../src/structure/graph.js";
import { Random } from "../random.js";

/** Returns a function that gives whole numbers below its argument. */
export function seededPicker(seed: number): (bound: number) => number {
  const random = new Random(seed, seed);
  return (bound) => random.word() % bound;
}

/** Any graph: irreducible, endless, partly unreachable, with equal targets, and now and then with senseless hints. */
export function randomGraph(seed: number): FlowGraph {
  const pick = seededPicker(seed);
  const size = 2 + pick(pick(4) === 0 ? 60 : 16);
  const backward = [0, 8, 20, 45][pick(4)]!;
  const reach = [3, 6, size][pick(3)]!;
  const hints = pick(4) === 0;
  const target = (from: number): number =>
    pick(100) < backward ? Math.max(0, from - pick(reach)) : Math.min(size - 1, from + 1 + pick(reach));
  return Array.from({ length: size }, (_, block): FlowBlock => {
    const count = block === size - 1 ? [0, 0, 0, 1][pick(4)]! : [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 5][pick(14)]!;
    return {
      successors: Array.from({ length: block === 0 ? count || 2 : count }, () => target(block)),
      multiway: pick(12) === 0,
      convergent: pick(10) === 0,
      weight: [0, 1, 5, 50][pick(4)]!,
      merge: hints && pick(3) === 0 ? target(block) : undefined,
      continueTarget: hints && pick(8) === 0 ? target(block) : undefined,
    };
  });
}

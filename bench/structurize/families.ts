/** Seeded families of large control-flow graphs. Each has close to `size` blocks, and ends in one that returns. */
import { seededPicker } from "../../tools/corpus/graphs/random.js";

type Successors = number[][];

/** One if and else after another. */
function diamonds(size: number): Successors {
  const graph: Successors = [];
  for (let top = 0; top + 3 < size; top += 3) graph.push([top + 1, top + 2], [top + 3], [top + 3]);
  return [...graph, []];
}

/** Ifs, if-elses and while loops with breaks, nested at random. Depth grows with the logarithm of the size. */
function nested(size: number): Successors {
  const pick = seededPicker(size);
  const graph: Successors = Array.from({ length: size }, () => []);
  // Each task fills the blocks from `first` up to `end`, which go on to `next`.
  const tasks = [{ first: 0, end: size - 1, next: size - 1, loopExit: -1 }];
  for (const { first, end, next, loopExit } of tasks) {
    if (end - first < 3) {
      for (let block = first; block < end; block++) graph[block] = [block + 1 < end ? block + 1 : next];
      if (loopExit >= 0 && end - first === 2) graph[first]!.push(loopExit);
      continue;
    }
    const middle = first + 2 + pick(end - first - 2);
    const shape = pick(3);
    graph[first] = [first + 1, middle];
    const inner = shape === 0 ? { next: first, loopExit: middle } : { next: shape === 1 ? middle : next, loopExit };
    tasks.push({ first: first + 1, end: middle, ...inner }, { first: middle, end, next, loopExit });
  }
  return graph;
}

/** Each block runs on or jumps up to 12 blocks away, backward `backwardPercent` times in a hundred. */
function gotos(size: number, backwardPercent: number): Successors {
  const pick = seededPicker(size + backwardPercent);
  return Array.from({ length: size }, (_, block) => {
    if (block === size - 1) return [];
    const target =
      pick(100) < backwardPercent ? Math.max(block - pick(12), 1) : Math.min(block + 2 + pick(11), size - 1);
    return [...new Set([block + 1, target])];
  });
}

export const GRAPH_FAMILIES: Record<string, (size: number) => Successors> = {
  diamonds,
  nested,
  "goto-heavy": (size) => gotos(size, 0),
  irreducible: (size) => gotos(size, 30),
};

import { expect, test } from "vitest";
import { Dominators, dominanceFrontiers, postDominators } from "../../src/analysis/dominators.js";
import { randomGraph } from "../../tools/corpus/graphs/random.js";

function nodesOf(successors) {
  const nodes = successors.map((_, id) => ({ id, successors: [], predecessors: [] }));
  for (const [from, targets] of successors.entries()) {
    for (const to of new Set(targets)) {
      nodes[from].successors.push(nodes[to]);
      nodes[to].predecessors.push(nodes[from]);
    }
  }
  return nodes;
}

function reached(start, avoided) {
  const found = new Set(start === avoided ? [] : [start]);
  for (const node of found) for (const next of node.successors) if (next !== avoided) found.add(next);
  return found;
}

const graphs = Array.from({ length: 300 }, (_, seed) => nodesOf(randomGraph(seed).map((block) => block.successors)));

test("a node dominates exactly those that cannot be reached without it", () => {
  for (const nodes of graphs) {
    const tree = new Dominators(nodes);
    const all = [...reached(nodes[0])];
    for (const a of all) {
      const without = reached(nodes[0], a);
      expect(all.filter((b) => tree.dominates(a.id, b.id) === without.has(b))).toEqual([]);
    }
  }
});

test("a node post-dominates exactly those that cannot end without it", () => {
  const ends = (start, avoided) => [...reached(start, avoided)].some((node) => node.successors.length === 0);
  for (const nodes of graphs.slice(0, 100)) {
    const tree = postDominators(nodes);
    const ending = nodes.filter((node) => ends(node));
    for (const a of ending) expect(ending.filter((b) => tree.dominates(a.id, b.id) === ends(b, a))).toEqual([]);
  }
});

test("a frontier holds the joins that a node reaches but does not strictly dominate", () => {
  for (const nodes of graphs) {
    const tree = new Dominators(nodes);
    const frontiers = dominanceFrontiers(nodes, tree);
    for (const a of reached(nodes[0])) {
      const isFrontier = (join) =>
        join.predecessors.length > 1 &&
        join.predecessors.some((from) => tree.dominates(a.id, from.id)) &&
        (join === a || !tree.dominates(a.id, join.id));
      expect(frontiers[a.id] ?? []).toEqual(nodes.filter(isFrontier).map((join) => join.id));
    }
  }
});

test("a chain of 100,000 blocks does not overflow the stack", () => {
  const count = 100_000;
  const tree = new Dominators(nodesOf(Array.from({ length: count }, (_, id) => (id + 1 < count ? [id + 1] : [1]))));
  expect(tree.parent[count - 1]).toBe(count - 2);
});

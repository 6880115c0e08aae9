import { describe, expect, test } from "vitest";
import { GRAPH_FAMILIES } from "../../bench/structurize/families.js";
import { structurize } from "../../src/index.js";
import { reachableBlocks } from "../../src/structure/graph.js";
import { blocksIn, listsIn } from "../../src/structure/tree.js";
import { STRUCTURIZERS } from "../../tools/conformance/run/structurizers.js";
import { randomGraph } from "../../tools/corpus/graphs/random.js";
import { traceDifference } from "../../tools/corpus/graphs/traces.js";
import { NAMED_GRAPHS } from "./named-graphs.js";

const NARROW = { maxDepth: 2, fallThrough: false, breakThroughSwitch: false };

const range = (length) => Array.from({ length }, (_, index) => index);
const blocksOf = (successors) => successors.map((each) => ({ successors: each }));
const depthOf = (body) => body.flatMap(listsIn).reduce((most, list) => Math.max(most, 1 + depthOf(list)), 0);

function writtenBlocks(body) {
  return body.flatMap((statement) => {
    if (statement.kind === "block") return [statement.block];
    return [
      ...(statement.kind === "if" ? blocksIn(statement.condition) : []),
      ...listsIn(statement).flatMap(writtenBlocks),
    ];
  });
}

describe.each([...STRUCTURIZERS.map((structurizer) => ({ structurizer })), NARROW])("with %j", (options) => {
  test("3,000 random graphs and the named ones run as the graph does", () => {
    [...range(3000).map(randomGraph), ...NAMED_GRAPHS.map(({ graph }) => graph)].forEach((graph, seed) => {
      expect(traceDifference(graph, structurize(graph, options).body), `graph ${seed}`).toBeUndefined();
    });
  });
});

test("auto writes each block once, but for bare returns", () => {
  for (const graph of range(1000).map(randomGraph)) {
    const isCopyable = (block) => graph[block].weight === 0 && graph[block].successors.length === 0;
    const sorted = (blocks) => blocks.filter((block) => !isCopyable(block)).sort();
    expect(sorted(writtenBlocks(structurize(graph).body))).toEqual(sorted(reachableBlocks(graph)));
  }
});

test.each(["diamonds", "nested"])("auto adds no guard to %s", (family) => {
  expect(structurize(GRAPH_FAMILIES[family](3000)).guards).toBe(0);
});

test("on 1,000 goto-heavy blocks auto adds at most half the branches that goto does", () => {
  const graph = GRAPH_FAMILIES["goto-heavy"](1000);
  expect(structurize(graph).guards).toBeLessThanOrEqual(structurize(graph, { structurizer: "goto" }).guards / 2);
});

describe("large graphs", () => {
  /** `if (c) { if (c) { ... } code } code` */
  const nestedIfs = (depth) => [
    ...range(depth).map((block) => [block + 1, 2 * depth - block]),
    ...range(depth).map((block) => [depth + block + 1]),
    [],
  ];
  /** `if (c) A else if (c) B else ...` */
  const elseIfChain = (links) => [...range(links).flatMap((link) => [[2 * link + 1, 2 * link + 2], [2 * links]]), []];
  const nestedLoops = (depth) => [
    ...range(depth).map((block) => [block + 1]),
    ...range(depth).map((block) => [depth - 1 - block, depth + block + 1]),
    [],
  ];

  test.each([
    ["100,000 irreducible blocks", () => GRAPH_FAMILIES.irreducible(100_000), "auto", 130],
    ["10,000 nested ifs", () => nestedIfs(10_000), "auto", 130],
    ["10,000 nested ifs", () => nestedIfs(10_000), "goto", 210],
    ["1,000 irreducible blocks", () => GRAPH_FAMILIES.irreducible(1000), "goto", 1023],
    ["20,000 irreducible blocks", () => GRAPH_FAMILIES.irreducible(20_000), "dispatch", 4],
    ["1,000 nested loops", () => nestedLoops(1000), "auto", 1001],
  ])("%s stay right and shallow (%#)", (_, make, structurizer, maxDepth) => {
    const graph = blocksOf(make());
    const { body } = structurize(graph, { structurizer });
    expect(depthOf(body)).toBeLessThanOrEqual(maxDepth);
    expect(traceDifference(graph, body, 2000)).toBeUndefined();
  });

  test("a long else-if chain costs one guard for each depth budget", () => {
    const { body, guards } = structurize(elseIfChain(6000));
    expect(guards).toBeLessThanOrEqual(100);
    expect(depthOf(body)).toBeLessThanOrEqual(75);
  });

  test.each(["auto", "goto"])("loops nested past SPIR-V's limit are exit 4 under %s", (structurizer) => {
    expect(() => structurize(nestedLoops(20_000), { structurizer })).toThrow(expect.objectContaining({ exitCode: 4 }));
  });
});

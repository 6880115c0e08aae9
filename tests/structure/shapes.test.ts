import { describe, expect, test } from "vitest";
import { dumpTree, graphToDot, structurize, treeToDot } from "../../src/index.js";
import { NAMED_GRAPHS, parseGraph } from "./named-graphs.js";

function shapeOf(text, details = {}, options = {}) {
  const { names, graph } = parseGraph(text);
  const described = graph.map((block, index) => {
    const { merge, continueTarget, ...rest } = details[names[index]] ?? {};
    const hint = (name) => name && names.indexOf(name);
    return { ...block, ...rest, merge: hint(merge), continueTarget: hint(continueTarget) };
  });
  return dumpTree(structurize(described, options).body, names).replace(/\s+/g, " ").trim();
}

test.each(NAMED_GRAPHS)("$name comes out as its file says", async ({ name, names, graph }) => {
  const { body, guards } = structurize(graph);
  await expect(`${dumpTree(body, names)}# guards: ${guards}\n`).toMatchFileSnapshot(`graphs/${name}.tree`);
});

describe("a loop's extent", () => {
  const search = "test: look done; look: found test; found: done; done:";
  const inside = "loop { test if (!test?) break look if (look?) { found break } } done return";

  test("takes in a small path to a break", () => {
    expect(shapeOf(search)).toBe(inside);
  });

  test.each([{ convergent: true }, { weight: 1000 }])("leaves out a path that is %o", (found) => {
    expect(shapeOf(search, { found })).toMatch(/} if \(next == found\) { found } done return$/);
  });

  test("follows a hint whatever the path holds", () => {
    expect(shapeOf(search, { test: { merge: "done" }, found: { convergent: true, weight: 1000 } })).toBe(inside);
  });

  test("leaves two large exits to one test", () => {
    const heavy = { weight: 1000 };
    expect(shapeOf("a: b x; b: a y; x: done; y: done; done:", { x: heavy, y: heavy })).toMatch(
      /} if \(next == y\) { y } else { x } done return$/,
    );
  });
});

test("a bare return is copied where that saves a guard, and a return with code is not", () => {
  const graph = "a: b tail; b: end c; c: tail; tail: end; end:";
  expect(shapeOf(graph, { end: { weight: 0 } })).toBe("a if (a?) { b if (b?) { end return } c } tail end return");
  expect(shapeOf(graph)).toContain("if (next == tail)");
});

test("a hinted loop that never repeats stays only where its breaks save a guard", () => {
  const hints = { top: { merge: "done", continueTarget: "top" } };
  expect(shapeOf("top: a; a: b done; b: done; done:", hints)).not.toContain("loop");
  expect(shapeOf("top: a; a: b tail; b: done c; c: tail; tail: done; done:", hints)).toBe(
    "loop { top a if (a?) { b if (b?) break c } tail break } done return",
  );
});

test("a target without fall-through or loop breaks in a switch gets neither", () => {
  const options = { fallThrough: false, breakThroughSwitch: false };
  expect(shapeOf("pick: x a b; a: b; b: done; x: done; done:", {}, options)).not.toContain("fallthrough");
  expect(shapeOf("pick: a b done; a: after; b: after; after: pick; done:", {}, options)).toContain(
    "case 2: next = done } if (next != after) break",
  );
});

test("pictures keep names as text", () => {
  const names = ['a"]; n9 [label="\\N&lt;', "b\nc"];
  const graph = [{ successors: [0, 1], merge: 1 }, []];
  const escaped = String.raw`label="a\"]; n9 [label=\"\\N&amp;lt;"`;
  expect(graphToDot(graph, names).split("\n").slice(2, -2)).toEqual([
    `  n0 [${escaped}];`,
    '  n0 -> n0 [label="true", style=solid];',
    '  n0 -> n1 [label="false", style=solid];',
    '  n0 -> n1 [label="merge", style=dashed];',
    String.raw`  n1 [label="b\nc"];`,
  ]);
  const after = treeToDot(structurize(graph).body, names);
  expect(after).toContain(escaped);
  expect(after).toContain("subgraph cluster_0 {");
  expect(after.match(/n\d -> n\d/g)).toEqual(["n0 -> n1", "n1 -> n2", "n2 -> n0", "n2 -> n3", "n3 -> n4"]);
});

test.each([
  [[], {}, "input", "at least one block"],
  [[[1]], {}, "input", "block 0 names block 1"],
  [[[0.5]], {}, "input", "block 0 names block 0.5"],
  [[{ successors: [], merge: -1 }], {}, "input", "block 0 names block -1"],
  [[[1], {}], {}, "input", "block 1 has no list of successors"],
  [[[]], { structurizer: "relooper" }, "usage", 'no structurizer "relooper"'],
  [[[]], { maxDepth: 0 }, "usage", "at least 1"],
])("%j with %j is refused", (graph, options, kind, message) => {
  expect(() => structurize(graph, options)).toThrow(
    expect.objectContaining({ kind, message: expect.stringContaining(message) }),
  );
});

/** A sample of each WGSL conformance suite. */
import { expect, test } from "vitest";
import { suite as flow } from "../../tools/conformance/suites/wgsl-flow.js";
import { suite as pictures } from "../../tools/conformance/suites/wgsl-pictures.js";

test.each([
  [flow, "graphs 0"],
  [flow, "program 0"],
  [pictures, "gl-transitions/GridFlip"],
])("corpus case %# gives the same through WGSL", async (suite, name) => {
  const results = await suite.run(name);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(3);
});

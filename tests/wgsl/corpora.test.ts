/** A sample of each WGSL conformance suite. */
import { expect, test } from "vitest";
import { ROWS } from "../../tools/conformance/rows.js";

test.each([
  ["flow", "graphs: 0", 3],
  ["flow", "programs: 0", 3],
  ["pictures", "gl-transitions/GridFlip", 3],
  ["accepted", "gl-transitions: gl-transitions/GridFlip", 3],
  ["kernels", "tests/cl/program/execute/for-loop.cl", 1],
  ["shader-tests", "tests/spec/glsl-1.10/execution/fs-discard-deep-branch.shader_test", 2],
])("wgsl-%s passes %s", async (suite, name, count) => {
  const results = await ROWS[`wgsl-${suite}`].suite.run(name);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(count);
});

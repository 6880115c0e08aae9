/** A sample of each WGSL conformance suite. */
import { expect, test } from "vitest";
import { suite as accepted } from "../../tools/conformance/suites/wgsl-accepted.js";
import { suite as flow } from "../../tools/conformance/suites/wgsl-flow.js";
import { suite as kernels } from "../../tools/conformance/suites/wgsl-kernels.js";
import { suite as pictures } from "../../tools/conformance/suites/wgsl-pictures.js";
import { suite as shaderTests } from "../../tools/conformance/suites/wgsl-shader-tests.js";

const SUITES = { accepted, flow, kernels, pictures, "shader-tests": shaderTests };

test.each([
  ["flow", "graphs 0", 3],
  ["flow", "program 0", 3],
  ["pictures", "gl-transitions/GridFlip", 3],
  ["accepted", "gl-transitions: GridFlip", 3],
  ["kernels", "tests/cl/program/execute/for-loop.cl", 1],
  ["shader-tests", "tests/spec/glsl-1.10/execution/fs-discard-deep-branch.shader_test", 2],
])("wgsl-%s passes %s", async (suite, name, count) => {
  const results = await SUITES[suite].run(name);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(count);
});

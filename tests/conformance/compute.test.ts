import { expect, test } from "vitest";
import { ROWS } from "../../tools/conformance/rows.js";
import { expectCasePasses } from "../support/conformance.js";

// Between them, these seeds have every mix of features, both wave sizes and both families.
test.each(["0", "9", "18", "27", "4", "13", "6", "31"])("random program %s equals its source", (seed) =>
  expectCasePasses("random", seed),
);

test.each(["shared-atomics", "basic-ssbo"])("piglit's compute shader %s compiles to valid SPIR-V", (name) =>
  expectCasePasses("glsl-compute", `tests/spec/arb_compute_shader/execution/${name}.shader_test`),
);

test.each(["compiled: soften.cl", "compiled: bilateral.cl", "against PoCL: soften.cl"])("darktable, %s", (name) =>
  expectCasePasses("darktable", name),
);

test("a barrier in a loop with several back edges is right under every structurizer", async () => {
  const results = await ROWS.random.suite.run("99");
  expect(results.filter(({ outcome }) => outcome === "failed")).toEqual([]);
  expect(results).toContainEqual(expect.objectContaining({ variant: "ACO, goto, lavapipe", outcome: "passed" }));
});

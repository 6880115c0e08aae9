import { expect, test } from "vitest";
import { NAK, outlinedNak } from "../../tools/conformance/compilers.js";
import { ROWS } from "../../tools/conformance/rows.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { denseProgram } from "../../tools/corpus/random-glsl/program.js";
import { countCalls } from "../support/count-calls.js";

// Seed 0 is built by clang too. NAK's builds of 0 and 30 also run with calls. That of 501 takes a sign byte with PRMT.
test.each([
  ["0", 12],
  ["1", 6],
  ["2", 6],
  ["30", 9],
  ["501", 6],
])("program %s equals its source, for each guest and on each device", async (seed, count) => {
  const results = await ROWS.differential.suite.run(seed);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(count);
});

test.each([0, 30])("program %i on Maxwell has every kind of call once it is outlined, and none before", (seed) => {
  const program = denseProgram(seed);
  const countsOf = (compiler) =>
    countCalls(compiler.dispatch(program, compileGlsl(program.source)).job.shaders[0].code);
  expect(countsOf(NAK).calls).toBe(0);
  for (const [kind, count] of Object.entries(countsOf(outlinedNak(seed)))) {
    expect(count, kind).toBeGreaterThan(0);
  }
});

import { expect, test } from "vitest";
import { guestsOf, suite } from "../../tools/conformance/suites/differential.js";
import { countCalls } from "../../tools/corpus/nak/count-calls.js";

// Seed 0 is built by clang too. NAK's builds of 0 and 30 also run with calls. That of 501 takes a sign byte with PRMT.
test.each([
  ["0", 12],
  ["1", 6],
  ["2", 6],
  ["30", 9],
  ["501", 6],
])("program %s equals its source, for each guest and on each device", async (seed, count) => {
  const results = await suite.run(seed);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(count);
});

test.each([0, 30])("program %i on Maxwell has every kind of call once it is outlined, and none before", (seed) => {
  const countsOf = (variant) => countCalls(guestsOf(seed)[variant]().job.shaders[0].code);
  expect(countsOf("Maxwell by NAK").calls).toBe(0);
  for (const [kind, count] of Object.entries(countsOf("Maxwell by NAK, with calls"))) {
    expect(count, kind).toBeGreaterThan(0);
  }
});

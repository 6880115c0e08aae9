import { expect, test } from "vitest";
import { suite } from "../../tools/conformance/suites/differential.js";

// Seed 0 is built by clang too. NAK's build of seed 501 takes a sign byte with PRMT.
test.each([
  ["0", 9],
  ["1", 6],
  ["2", 6],
  ["501", 6],
])("program %s equals its source, for each guest and on each device", async (seed, count) => {
  const results = await suite.run(seed);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(count);
});

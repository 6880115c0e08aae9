import { expect, test } from "vitest";
import { buildCase, checkOn, lavapipeHost } from "../../tools/conformance/corpora/waves.js";

// The driver reads this once, so it has a file, and with that a process, of its own.
process.env.LP_NATIVE_VECTOR_WIDTH = "128";

test.each(["divergent-loop wave64 7x5x2", "votes-between-barriers wave32 96x1x1"])("%s on 4 lanes", (name) => {
  const host = lavapipeHost();
  expect(host.device.profile.subgroupSize).toBe(4);
  checkOn(buildCase(name), host);
});

import { expect, test } from "vitest";
import { warmUp } from "../../src/index.js";

test("warming up stops as soon as it is told to", () => {
  let asked = 0;
  expect(warmUp({ until: () => ++asked > 5 })).toBe(false);
  expect(asked).toBe(6);
});

test("every built-in shader compiles", () => {
  let asked = 0;
  // A compile has fewer than 30 passes, and there are 24 shaders.
  expect(warmUp({ until: () => ++asked > 30 * 24 })).toBe(false);
});

test("short calls go on from one another, and come to an end for one guest at a time", () => {
  const briefly = (isa) => {
    let asked = 0;
    return warmUp({ isa, until: () => ++asked > 2 });
  };
  let calls = 1;
  while (!briefly("maxwell") && calls < 10_000) calls++;
  expect(calls).toBeGreaterThan(100);
  expect([briefly("maxwell"), briefly("rdna2")]).toEqual([true, false]);
});

import { expect } from "vitest";
import type { Suite } from "../../tools/conformance/harness/suite.js";

/** Runs one case of a conformance suite. Something must pass, and nothing may fail. */
export function expectCasePasses(suite: Suite, name: string): void {
  const results = suite.run(name);
  expect(results.filter(({ outcome }) => outcome === "failed")).toEqual([]);
  expect(results.some(({ outcome }) => outcome === "passed")).toBe(true);
}

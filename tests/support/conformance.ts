import { expect } from "vitest";
import { ROWS } from "../../tools/conformance/rows.js";

/** Runs one case of a conformance row. Something must pass, and nothing may fail. */
export async function expectCasePasses(row: string, name: string): Promise<void> {
  const results = await ROWS[row].suite.run(name);
  expect(results.filter(({ outcome }) => outcome === "failed")).toEqual([]);
  expect(results.some(({ outcome }) => outcome === "passed")).toBe(true);
}

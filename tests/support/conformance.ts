import { expect } from "vitest";
import { ROWS } from "../../tools/conformance/rows.js";

/** Runs one case of a conformance row. Something must pass, and nothing may fail but with the `refusal`, which must. */
export async function expectCasePasses(row: string, name: string, refusal?: string): Promise<void> {
  const results = await ROWS[row].suite.run(name);
  const causes = new Set(results.filter(({ outcome }) => outcome === "failed").map(({ cause }) => cause));
  expect([...causes]).toEqual(refusal ? [expect.stringContaining(refusal)] : []);
  expect(results.some(({ outcome }) => outcome === "passed")).toBe(true);
}

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pageOf, readFigures } from "../../tools/conformance/harness/page.js";
import { ROWS } from "../../tools/conformance/rows.js";

test("every row has figures and a method", () => {
  expect(Object.keys(readFigures()).sort()).toEqual(Object.keys(ROWS).sort());
  const methods = readFileSync("docs/testing.md", "utf8");
  expect(Object.keys(ROWS).filter((row) => !methods.includes(`\`${row}\``))).toEqual([]);
});

test("the page of results is what the figures give", () => {
  expect(readFileSync("docs/conformance/README.md", "utf8")).toBe(pageOf(readFigures()));
});

import { expect, test } from "vitest";
import { fields, listOf, mapOf, number, optional, text } from "../../src/formats/shapes.js";

const shape = fields({ name: text, rows: optional(listOf(mapOf(number))) });

test("a value of the right shape comes back, whatever other fields it has", () => {
  expect(shape({ name: "k", rows: [{ a: 1 }], other: 2 }, "it")).toEqual({ name: "k", rows: [{ a: 1 }], other: 2 });
  expect(shape({ name: "k" }, "it")).toEqual({ name: "k" });
});

test.each([
  [null, "it must be a map"],
  [new Uint8Array(1), "it must be a map"],
  [{}, "it name is missing"],
  [{ name: 1 }, "it name must be a string"],
  [{ name: "k", rows: null }, "it rows must be a list"],
  [{ name: "k", rows: [{}, { a: "1" }] }, "it rows[1] a must be a number"],
])("a wrong one is named with its place: %j", (value, message) => {
  expect(() => shape(value, "it")).toThrow(message);
});

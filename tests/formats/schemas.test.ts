import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { stateSchema } from "../../src/driver/state-schema.js";
import { conform } from "../../src/formats/json.js";
import { jobSchema } from "../../src/runtime/job/job-schema.js";
import { generateSchemas, withAssumptionTable, withStateTable } from "../../tools/generate/schemas.js";

const shipped = (name) => JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8"));

test("schemas/ and the generated tables are what `npm run generate schemas` writes", () => {
  for (const [name, schema] of Object.entries(generateSchemas()))
    expect(shipped(name)).toEqual(JSON.parse(JSON.stringify(schema)));
  const page = readFileSync("docs/files.md", "utf8");
  expect(withStateTable(page)).toBe(page);
  const assumptions = readFileSync("docs/assumptions.md", "utf8");
  expect(withAssumptionTable(assumptions)).toBe(assumptions);
});

test.each([
  ["state", "docs/files.md", stateSchema(), 2],
  ["job", "docs/jobs.md", jobSchema, 4],
])("the %s examples of %s pass both the parser and the JSON Schema", (name, page, schema, count) => {
  const examples = [...readFileSync(page, "utf8").matchAll(/```json\n(.*?)```/gs)].map(([, json]) => JSON.parse(json));
  const validate = new Ajv({ strict: false }).compile(shipped(name));
  expect(examples).toHaveLength(count);
  for (const example of examples) {
    conform(schema, example, name);
    expect([validate(example), validate({ ...example, unknown: 1 })]).toEqual([true, false]);
  }
});

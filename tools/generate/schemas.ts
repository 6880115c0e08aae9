/**
 * Writes schemas/: the files that wavelift reads from the schemas that check them, and those that it writes from
 * their types. Also writes the tables of state fields and of assumptions.
 *
 *   npm run generate schemas
 */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { createGenerator } from "ts-json-schema-generator";
import * as z from "zod/mini";
import { pipelineSchema } from "../../src/driver/pipeline-schema.js";
import { stateSchema } from "../../src/driver/state-schema.js";
import { fileFields } from "../../src/formats/fields.js";
import { GUESTS } from "../../src/guests/index.js";
import { ASSUMPTIONS } from "../../src/host/assumptions.js";
import { hostSchema } from "../../src/host/schema.js";
import { jobSchema } from "../../src/runtime/job/job-schema.js";

const READ = { state: stateSchema(), pipeline: pipelineSchema, job: jobSchema, host: hostSchema };
const WRITTEN = {
  reflection: { path: "src/host/reflection.ts", type: "Reflection" },
  "pipeline-reflection": { path: "src/host/reflection.ts", type: "PipelineReflection" },
  report: { path: "src/cli/folder/report.ts", type: "Report" },
};

export function generateSchemas(): Record<string, object> {
  const read = Object.entries(READ).map(([name, schema]): [string, object] => [
    name,
    z.toJSONSchema(schema, { io: "input", target: "draft-7", reused: "ref" }),
  ]);
  // A later release may add fields to what it writes without changing the version.
  const written = Object.entries(WRITTEN).map(([name, source]): [string, object] => [
    name,
    createGenerator({ ...source, skipTypeCheck: true, additionalProperties: true }).createSchema(source.type),
  ]);
  return Object.fromEntries(
    [...read, ...written].map(([name, schema]) => [name, { title: `A wavelift ${name}`, ...schema }]),
  );
}

/** `page` with its table of the state's fields brought up to date. */
export function withStateTable(page: string): string {
  const rows = Object.entries(stateSchema().shape)
    .filter(([name]) => !(name in fileFields))
    .map(([name, field]) => {
      const owners = GUESTS.filter(({ stateFields }) => name in stateFields);
      const guest = owners.map(({ title }) => title).join(", ") || "all";
      return [`\`${name}\``, guest, z.globalRegistry.get(field)!.description!];
    });
  return withTable(page, ["Field", "Guest", "Holds"], rows);
}

/** The same for the table of assumptions. */
export function withAssumptionTable(page: string): string {
  const rows = ASSUMPTIONS.map(({ id, kind, field, meaning }) => [`\`${id}\``, kind, `\`${field}\``, meaning]);
  return withTable(page, ["`id`", "`kind`", "`field`", "What is taken"], rows);
}

function withTable(page: string, titles: string[], rows: string[][]): string {
  const table = [titles, titles.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
  return page.replace(/(?<=generate schemas -->\n).*(?=<!-- end)/s, () => table);
}

if (import.meta.url === pathToFileURL(process.argv[1]!).href) {
  writeFileSync("docs/files.md", withStateTable(readFileSync("docs/files.md", "utf8")));
  writeFileSync("docs/assumptions.md", withAssumptionTable(readFileSync("docs/assumptions.md", "utf8")));
  mkdirSync("schemas", { recursive: true });
  for (const [name, schema] of Object.entries(generateSchemas())) {
    writeFileSync(`schemas/${name}.schema.json`, `${JSON.stringify(schema, null, 2)}\n`);
  }
}

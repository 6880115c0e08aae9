/** Writes docs/maxwell-coverage.md from the instruction table, the tests, and the last conformance runs. */
import { readFileSync, writeFileSync } from "node:fs";
import { allLayouts } from "../../src/guests/maxwell/isa/layout.js";
import { isTranslated, REFUSALS } from "../../src/guests/maxwell/lift/table.js";
import { readStore } from "../conformance/harness/store.js";

const SUITES = ["maxwell-piglit", "maxwell-random", "maxwell-transitions"];
/** The tests that run assembled code and check its results. */
const TESTS = ["models.ts", "flow.test.ts", "memory.test.ts", "images.test.ts", "drawing.test.ts"];

const results = SUITES.flatMap((suite) => {
  const stored = [...readStore(suite).values()].flat();
  if (stored.length === 0) throw new Error(`There are no results to read. Run npm run conformance ${suite} first.`);
  return stored;
});
const inCorpora = new Set(
  results.flatMap(({ outcome, instructions = [] }) => (outcome === "passed" ? instructions : [])),
);
const testSources = TESTS.map((name) => readFileSync(new URL(`../../tests/maxwell/${name}`, import.meta.url), "utf8"));
const inTests = new Set(
  testSources
    .join()
    .replace(/\/\/.*|\/\*.*/g, "")
    .match(/(?<![.\w])[A-Z]\w+/g),
);

const families = [...new Set(allLayouts().map(({ mnemonic }) => mnemonic))].sort();
const translated = families.filter(isTranslated);
const count = (test: (name: string) => boolean): number => translated.filter(test).length;
const tick = (holds: boolean): string => (holds ? "yes" : "");

const page = `# Maxwell instruction coverage

\`npm run generate maxwell-coverage\` writes this page, after the conformance runs of ${SUITES.join(", ")}.

All ${families.length} families are decoded, and ${translated.length} are translated. Of those, ${count((name) => inCorpora.has(name) || inTests.has(name))} have been checked by execution:

- **Corpus** (${count((name) => inCorpora.has(name))}): Mesa compiled it into a shader that ran and gave the results of its source.
- **Test** (${count((name) => inTests.has(name))}): assembled code ran on lavapipe and matched a model in \`tests/maxwell\`. Where no
  compiler emits a family, that model and the translation rest on the same reading of the sources, and no Maxwell GPU
  has confirmed either.

| Family | Corpus | Test |
|---|---|---|
${translated.map((name) => `| ${name} | ${tick(inCorpora.has(name))} | ${tick(inTests.has(name))} |`).join("\n")}

## Not translated

A shader that holds one of these gets exit code 3.

| Family | Why |
|---|---|
${families.flatMap((name) => (isTranslated(name) ? [] : `| ${name} | ${REFUSALS[name]} |`)).join("\n")}
`;
writeFileSync(new URL("../../docs/maxwell-coverage.md", import.meta.url), page);

/** The committed figures of every row, and the page that shows them. */
import { readFileSync, writeFileSync } from "node:fs";
import { ROWS } from "../rows.js";
import type { Figures } from "./report.js";

const DATA = new URL("../../../docs/conformance/results.json", import.meta.url);
const PAGE = new URL("README.md", DATA);

const HEAD = `# Conformance

\`npm run conformance NAME -- --write\` writes this page from [results.json](results.json), which also has the cause of
each failure and of all that is not counted. [Testing](../testing.md#conformance-runs) has the methods, and
[other compilers' bugs](compiler-bugs.md) explains the failures. A goal holds for each variant on its own.

| Row | Variant | Passed | Goal |
|---|---|--:|--:|
`;

export const readFigures = (): Record<string, Figures> => JSON.parse(readFileSync(DATA, "utf8"));

export function pageOf(all: Record<string, Figures>): string {
  const lines = Object.entries(ROWS).flatMap(([name, { goal, ungraded }]) => {
    const { passed = {}, notCounted = {} } = all[name] ?? {};
    const goalOf = (variant: string): string => (ungraded?.test(variant) ? "none" : `${(1000 * goal) / 10}%`);
    const cells = Object.entries(passed).map(([variant, score]) => `${variant} | ${score} | ${goalOf(variant)}`);
    const left = Object.values(notCounted).reduce((sum, count) => sum + count, 0);
    if (left > 0) cells.push(`*${left} not counted* | |`);
    return cells.map((text, index) => `| ${index === 0 ? `\`${name}\` ` : ""}| ${text} |\n`);
  });
  return HEAD + lines.join("");
}

/** The other rows stay as they are. */
export function writeFigures(name: string, figures: Figures): void {
  const all = { ...readFigures(), [name]: figures };
  writeFileSync(DATA, `${JSON.stringify(all, null, 2)}\n`);
  writeFileSync(PAGE, pageOf(all));
}

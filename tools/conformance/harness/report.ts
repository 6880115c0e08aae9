/** The figures and the failure lists of a run, as Markdown. */
import { readFileSync, writeFileSync } from "node:fs";
import type { Result } from "./suite.js";

const MARKER = "<!-- The rest of this page is written by the command above, with --write. -->";

function groupBy(results: readonly Result[], key: (result: Result) => string): [string, Result[]][] {
  const groups = new Map<string, Result[]>();
  for (const result of results) {
    const group = groups.get(key(result)) ?? [];
    groups.set(key(result), group);
    group.push(result);
  }
  return [...groups];
}

function byCause(results: readonly Result[], outcome: Result["outcome"]): [string, Result[]][] {
  const chosen = results.filter((result) => result.outcome === outcome);
  return groupBy(chosen, ({ cause = "" }) => cause).sort(([, a], [, b]) => b.length - a.length);
}

/** Names and messages come from other people's files, so they are shown as code. */
function code(text: string): string {
  return `\`${text.replace(/[`|]/g, "'").replace(/\s+/g, " ").trim()}\``;
}

export interface Score {
  variant: string;
  passed: number;
  total: number;
}

export function scores(results: readonly Result[]): Score[] {
  const counted = results.filter(({ outcome }) => outcome !== "excluded");
  return groupBy(counted, ({ variant }) => variant)
    .map(([variant, group]) => ({
      variant,
      passed: group.filter(({ outcome }) => outcome === "passed").length,
      total: group.length,
    }))
    .sort((a, b) => a.variant.localeCompare(b.variant));
}

/** Lists at most `examples` names under each cause. */
export function report(results: readonly Result[], examples = Number.POSITIVE_INFINITY): string {
  const lines = ["## Results", "", "| Variant | Passed | Of | Share |", "|---|--:|--:|--:|"];
  for (const { variant, passed, total } of scores(results)) {
    lines.push(`| ${variant} | ${passed} | ${total} | ${(Math.floor((1000 * passed) / total) / 10).toFixed(1)}% |`);
  }
  const exclusions = byCause(results, "excluded");
  if (exclusions.length > 0) lines.push("", "## Not counted", "", "| Why | How many |", "|---|--:|");
  for (const [cause, group] of exclusions) lines.push(`| ${cause} | ${group.length} |`);
  const failures = byCause(results, "failed");
  if (failures.length > 0) lines.push("", "## Failures");
  for (const [cause, group] of failures) {
    const names = groupBy(group, ({ name }) => name);
    lines.push("", `### ${code(cause)} (${names.length})`, "");
    for (const [name, each] of names.slice(0, examples)) {
      const { detail } = each[0]!;
      lines.push(
        `- ${code(name)} (${each.map(({ variant }) => variant).join("; ")})${detail ? `: ${code(detail)}` : ""}`,
      );
    }
  }
  return `${lines.join("\n")}\n`;
}

/** Replaces the results on the suite's page, and keeps the text before them. */
export function writePage(suiteName: string, results: string): void {
  const page = new URL(`../../../docs/conformance/${suiteName}.md`, import.meta.url);
  const [introduction = ""] = readFileSync(page, "utf8").split(MARKER);
  writeFileSync(page, `${introduction.trimEnd()}\n\n${MARKER}\n\n${results}`);
}

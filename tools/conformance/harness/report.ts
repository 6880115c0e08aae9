/** The figures of a run, and its failures as text. */

import { groupBy } from "../../../src/support/maps.js";
import type { Result } from "./suite.js";

/** What is kept of a row's run. */
export interface Figures {
  /** By variant, such as `99 of 100`. */
  passed: Record<string, string>;
  /** How many names there are under each cause. */
  failed: Record<string, number>;
  notCounted: Record<string, number>;
}

function sortedBy(results: readonly Result[], key: "variant" | "cause" | "name"): [string, Result[]][] {
  return [...groupBy(results, (result) => result[key] ?? "")].sort(([a], [b]) => a.localeCompare(b, "en"));
}

const having = (results: readonly Result[], outcome: Result["outcome"]): Result[] =>
  results.filter((result) => result.outcome === outcome);

export function scores(results: readonly Result[]): { variant: string; passed: number; total: number }[] {
  const counted = results.filter(({ outcome }) => outcome !== "excluded");
  return sortedBy(counted, "variant").map(([variant, all]) => ({
    variant,
    passed: having(all, "passed").length,
    total: all.length,
  }));
}

export function figuresOf(results: readonly Result[]): Figures {
  const byCause = (outcome: Result["outcome"], count: (group: Result[]) => number): Record<string, number> =>
    Object.fromEntries(sortedBy(having(results, outcome), "cause").map(([cause, group]) => [cause, count(group)]));
  return {
    passed: Object.fromEntries(scores(results).map(({ variant, passed, total }) => [variant, `${passed} of ${total}`])),
    failed: byCause("failed", (group) => sortedBy(group, "name").length),
    notCounted: byCause("excluded", (group) => group.length),
  };
}

/** Lists at most `examples` names under each cause. */
export function report(results: readonly Result[], examples = Number.POSITIVE_INFINITY): string {
  const { passed, notCounted } = figuresOf(results);
  const lines = [
    ...Object.entries(passed).map(([variant, score]) => `${score.padStart(18)}  ${variant}`),
    ...Object.entries(notCounted).map(([cause, count]) => `${`${count} not counted`.padStart(18)}  ${cause}`),
  ];
  for (const [cause, group] of sortedBy(having(results, "failed"), "cause")) {
    const names = sortedBy(group, "name");
    lines.push("", `Failed (${names.length}): ${cause}`);
    for (const [name, each] of names.slice(0, examples)) {
      lines.push(`  ${name} (${each.map(({ variant }) => variant).join("; ")}) ${each[0]!.detail ?? ""}`);
    }
  }
  return `${lines.join("\n")}\n`;
}

/** The measurements as Markdown: each form's figure as a ratio to the original's. */
import { NATIVE } from "./forms.js";
import type { Measurements } from "./measure.js";

export interface Row {
  shader: string;
  measurements: Measurements;
  /** Shown below the mean, and not part of it. */
  aside?: boolean;
  /** Its noise cannot agree with the original's, so the row of its tamed twin is the one that counts. */
  checkedByTwin?: boolean;
}

type Figure = "runMs" | "creationMs" | "words";

function ratio({ measurements }: Row, form: string, figure: Figure): number {
  return (measurements[form]?.[figure] ?? Number.NaN) / (measurements[NATIVE]?.[figure] ?? Number.NaN);
}

/** A form that is missing or wrong for any shader has no mean. What a baseline refuses is left out of its own. */
function ratios(rows: readonly Row[], form: string, figure: Figure): number[] {
  return rows
    .filter(({ measurements }) => !measurements[form]?.refused)
    .map((row) => (row.measurements[form]?.fault ? Number.NaN : ratio(row, form, figure)));
}

const SUMMARIES: Record<string, (values: number[]) => number> = {
  "geometric mean": (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length),
  worst: (values) => Math.max(...values),
};

function shown(value: number | undefined, digits: number): string {
  return value === undefined || Number.isNaN(value) ? "-" : value.toFixed(digits);
}

export function table(title: string, rows: readonly Row[], figure: Figure): string {
  if (!rows.some(({ measurements }) => measurements[NATIVE]?.[figure] !== undefined)) return "";
  const forms = [...new Set(rows.flatMap(({ measurements }) => Object.keys(measurements)))].filter((f) => f !== NATIVE);
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const cell = (row: Row, form: string): string =>
    row.measurements[form]?.refused
      ? "refused"
      : shown(ratio(row, form, figure), 2) + (row.measurements[form]?.fault ? " (differs)" : "");
  const rowLine = (row: Row): string => {
    const native = shown(row.measurements[NATIVE]?.[figure], { runMs: 3, creationMs: 1, words: 0 }[figure]);
    return line([row.shader, native, ...forms.map((form) => cell(row, form))]);
  };
  const counted = rows.filter(({ aside }) => !aside);
  return [
    `### ${title}`,
    "",
    line(["Shader", figure === "words" ? "Native words" : "Native ms", ...forms]),
    line(["---", "--:", ...forms.map(() => "--:")]),
    ...counted.map(rowLine),
    ...Object.entries(SUMMARIES).map(([name, summary]) =>
      line([`**${name}**`, "", ...forms.map((form) => shown(summary(ratios(counted, form, figure)), 2))]),
    ),
    ...rows.filter(({ aside }) => aside).map(rowLine),
    "",
  ].join("\n");
}

export function faults(rows: readonly Row[]): string[] {
  return rows
    .filter(({ checkedByTwin }) => !checkedByTwin)
    .flatMap(({ shader, measurements }) =>
      Object.entries(measurements).flatMap(([form, { fault }]) => (fault ? [`- ${shader}, ${form}: ${fault}`] : [])),
    );
}

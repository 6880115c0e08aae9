/** Results go to standard output, and everything else to standard error. */
import type { Assumption } from "../state.js";
import { printable } from "./failure.js";

export function print(output: string | Uint8Array): void {
  // A reader such as `head` may leave early.
  process.stdout.once("error", () => process.exit()).write(output);
}

export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function describeAssumption({ field, value, reason }: Assumption): string {
  return `assumed ${field} = ${JSON.stringify(value)}: ${reason}`;
}

/** Lines whose columns are aligned: the first to the left, the others to the right. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, i) => (i === 0 ? cell.padEnd(width(i)) : cell.padStart(width(i)))).join("  "),
  );
}

/** Results go to standard output, and everything else to standard error. */

import type { Assumption } from "../host/assumptions.js";
import { systemFailure } from "../runtime/files.js";
import { describeFailure, failureOf, printable } from "./failure.js";

export function print(output: string | Uint8Array): void {
  process.stdout.write(output);
}

let quiet = false;

export function beQuiet(): void {
  quiet = true;
}

export function isQuiet(): boolean {
  return quiet;
}

/** With nobody to read standard error, the work goes on. */
export function watchStreams(): void {
  process.stdout.on("error", exitUnwritten);
  process.stderr.on("error", () => {});
}

/** A reader such as `head` may leave early, which is no failure. A full disk is one. */
function exitUnwritten(error: NodeJS.ErrnoException): never {
  if (error.code === "EPIPE") process.exit();
  const failure = failureOf(systemFailure(error, "write", "standard output"));
  note(`wavelift: ${describeFailure({ ...failure, advice: undefined })}`);
  process.exit(failure.exitCode);
}

export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** A note that `--quiet` leaves out. */
export function inform(line: string): void {
  if (!quiet) note(line);
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function describeAssumption({ field, value, reason }: Assumption): string {
  return `assumed ${field} = ${JSON.stringify(value)}: ${reason}`;
}

/** Lines whose columns are aligned: the first to the left, the others to the right. */
export function columns(rows: readonly (readonly string[])[], leftAligned = 1): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  return rows.map((row) =>
    row.map((cell, i) => (i < leftAligned ? cell.padEnd(widths[i]!) : cell.padStart(widths[i]!))).join("  "),
  );
}

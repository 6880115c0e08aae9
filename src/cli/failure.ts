/** Failures as plain data, which crosses threads and goes into reports, and as the text that users read. */

import { hex } from "../support/bytes.js";
import { type ErrorDetails, type ErrorKind, pastLimit, WaveliftError } from "../support/errors.js";

export interface Failure extends ErrorDetails {
  kind: ErrorKind;
  exitCode: number;
  message: string;
  /** For our own bugs alone. */
  stack?: string;
}

/** Whatever we did not throw on purpose is a bug of ours. */
export function failureOf(error: unknown): Failure {
  const known = error instanceof WaveliftError ? error : unplanned(error);
  const { kind, exitCode, message, details } = known;
  const stack = kind === "bug" && error instanceof Error ? error.stack : undefined;
  return { kind, exitCode, message, ...details, stack };
}

function unplanned(error: unknown): WaveliftError {
  if (error instanceof RangeError && error.message === "Array buffer allocation failed") {
    return pastLimit("it takes more memory than this process can get", {
      advice: "Allow more, or make the input smaller.",
    });
  }
  return new WaveliftError("bug", String(error));
}

export function describeFailure(failure: Failure): string {
  const { kind, file, offset, instruction, otherInstructions = [], message, advice, stack } = failure;
  const place = [
    file === "-" ? "standard input" : file,
    offset === undefined ? undefined : `offset ${hex(offset)}`,
    instruction !== undefined && message.includes(instruction) ? undefined : instruction,
  ];
  const lines = [
    [...place.filter((part) => part !== undefined), message].join(": "),
    otherInstructions.length > 0 ? `  Also unsupported here: ${otherInstructions.join(", ")}` : "",
    advice ? `  ${advice}` : "",
    kind === "bug" ? "  This is a bug in wavelift. Please report it, with the input and the lines below." : "",
    ...(stack?.split("\n") ?? []),
  ];
  return lines.filter(Boolean).map(printable).join("\n");
}

/** Names come from other people's files, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** What a conformance suite is, and the results that it gives. */
import { WaveliftError } from "../../../src/support/errors.js";

export interface Result {
  /** What was checked: the case's name, or a part of the case. */
  name: string;
  /** The line of the table that it counts in, such as `wave64, lavapipe`. */
  variant: string;
  /** `excluded` is for what the reference cannot judge. It is listed, and not counted. */
  outcome: "passed" | "failed" | "excluded";
  /** Why it did not pass. Results with one cause are listed together, so the particulars go in `detail`. */
  cause?: string;
  detail?: string;
  /** The guest instructions in the shaders that ran, for coverage tables. */
  instructions?: string[];
}

export type Environment = Readonly<Record<string, string>>;

export interface Suite {
  /** A case is the unit of work, and of loss if the driver crashes. */
  cases(): string[];
  /** Variables that the process which runs a case must start with. Cases that share them are best listed together. */
  environmentOf?(name: string): Environment;
  /** `compilers` narrows a matrix to those whose label matches. */
  run(name: string, compilers?: RegExp): Result[] | Promise<Result[]>;
}

export interface Row {
  suite: Suite;
  /** The share of every variant that must pass. */
  goal: number;
  /** The variants that are only reported, and not held to the goal. */
  ungraded?: RegExp;
}

/** Cases that are named by their seeds. */
export function seeds(count: number, digits = 1): () => string[] {
  return () => Array.from({ length: count }, (_, seed) => String(seed).padStart(digits, "0"));
}

/** A check that ran and found a difference. */
export class Mismatch extends Error {
  constructor(
    cause: string,
    readonly detail: string,
  ) {
    super(cause);
  }
}

/** Passes unless `body` throws a `Mismatch` or one of wavelift's errors. A refusal to translate is a failure. */
export function check(name: string, variant: string, body: () => void): Result {
  try {
    body();
    return { name, variant, outcome: "passed" };
  } catch (error) {
    return failed(name, variant, error);
  }
}

export async function checkAsync(name: string, variant: string, body: () => Promise<void>): Promise<Result> {
  return body().then(
    (): Result => ({ name, variant, outcome: "passed" }),
    (error) => failed(name, variant, error),
  );
}

export function failed(name: string, variant: string, error: unknown): Result {
  return { name, variant, outcome: "failed", ...explain(error) };
}

export function excluded(name: string, cause: string, detail?: string): Result {
  return { name, variant: "", outcome: "excluded", cause, detail };
}

function explain(error: unknown): { cause: string; detail?: string } {
  if (error instanceof Mismatch) return { cause: error.message, detail: error.detail };
  if (error instanceof WaveliftError && error.kind !== "bug") {
    const { instruction, offset } = error.details;
    const detail = offset === undefined ? instruction : `${instruction ?? "offset"} at 0x${offset.toString(16)}`;
    return { cause: `exit ${error.exitCode}: ${error.message}`, detail };
  }
  const [message = "", ...stack] = (error instanceof Error ? (error.stack ?? error.message) : String(error)).split(
    "\n",
  );
  return { cause: `exit 70: ${message}`, detail: stack.slice(0, 4).join(";").replace(/\s+/g, " ").trim() };
}

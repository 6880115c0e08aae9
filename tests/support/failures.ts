import { expect } from "vitest";
import { WaveliftError } from "../../src/errors.js";

/** Asserts that `work` fails on purpose, with this exit code and a message that matches. Returns the error. */
export function expectFailure(work, exitCode, message) {
  try {
    work();
  } catch (error) {
    if (!(error instanceof WaveliftError)) throw error;
    expect(error.message).toMatch(message);
    expect(error.exitCode).toBe(exitCode);
    return error;
  }
  return expect.unreachable(`nothing failed with ${message}`);
}

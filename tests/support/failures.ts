import { expect } from "vitest";
import { WaveliftError } from "../../src/support/errors.js";

/** The error with which `work` fails on purpose. */
export function thrownBy(work) {
  try {
    work();
  } catch (error) {
    if (!(error instanceof WaveliftError)) throw error;
    return error;
  }
  return expect.unreachable("nothing failed");
}

/** Asserts that `work` fails on purpose, with this exit code and a message that matches. Returns the error. */
export function expectFailure(work, exitCode, message) {
  const error = thrownBy(work);
  expect(error.message).toMatch(message);
  expect(error.exitCode).toBe(exitCode);
  return error;
}

/** Whether the device has only the features that wavelift cannot do without. */
export const HAS_NO_OPTIONS = process.env.WAVELIFT_FEATURES === "none";

/** Runs a check that needs a feature for which there is no other code. Without options, it must be refused for that. */
export function needing(feature, check) {
  if (feature && HAS_NO_OPTIONS) expectFailure(check, 3, feature);
  else check();
}

import { AssertionError } from "node:assert";
import { compareResolvers, stagesOf } from "../../kit/parity.js";
import { check, Mismatch } from "../harness/suite.js";
import type { Target } from "../matrix.js";

const CHANGES = 16;

/** The C++ resolver, under the sanitizers, gives what `resolveBindings` does: for the job's state, and for changes of it. */
export const resolvesNatively: Target = ({ name, job }, { label }) => [
  check(name, label, () => {
    for (const [seed, { reflection, draw }] of stagesOf(job).entries()) {
      try {
        compareResolvers(reflection, draw, CHANGES, job.shaders[0]!.code.length + seed);
      } catch (error) {
        throw error instanceof AssertionError ? new Mismatch("the resolvers differ", error.message) : error;
      }
    }
  }),
];

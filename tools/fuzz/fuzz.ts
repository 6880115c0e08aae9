/** Runs mutants of a target's samples, and tells a refusal from a fault. */
import { WaveliftError } from "../../src/support/errors.js";
import { Random } from "../corpus/random.js";
import { mutate } from "./mutate.js";
import type { Target } from "./targets.js";

export type Outcome = "accepted" | "refused" | { fault: string };

export function attempt(target: Target, bytes: Uint8Array, scratch: string): Outcome {
  try {
    target.run(bytes, scratch);
    return "accepted";
  } catch (error) {
    if (error instanceof WaveliftError && error.kind !== "bug") return "refused";
    return { fault: error instanceof Error ? (error.stack ?? error.message) : String(error) };
  }
}

export function mutant(target: Target, samples: readonly Uint8Array[], seed: number): Uint8Array {
  const random = new Random(seed);
  const sample = random.pick(samples);
  return target.mutate?.(sample, random) ?? mutate(sample, target.unit, random);
}

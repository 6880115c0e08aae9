import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { attempt, mutant } from "../../tools/fuzz/fuzz.js";
import { TARGETS } from "../../tools/fuzz/targets.js";
import { scratchFolder } from "../support/scratch.js";

const FOUND = join(import.meta.dirname, "found");

test.each(Object.entries(TARGETS))("%s takes its samples, and survives their mutants", (_, target) => {
  const scratch = scratchFolder();
  const samples = target.samples();
  expect(samples.map((bytes) => attempt(target, bytes, scratch))).toEqual(samples.map(() => "accepted"));
  const seeds = Array.from({ length: 8 + target.share }, (_, seed) => seed);
  const outcomes = seeds.map((seed) => attempt(target, mutant(target, samples, seed), scratch));
  expect(outcomes.filter((outcome) => outcome.fault)).toEqual([]);
});

const found = readdirSync(FOUND, { recursive: true }).filter((file) => file.endsWith(".bin"));

test.each(found)("%s, which fuzzing found, is no fault", (file) => {
  const outcome = attempt(TARGETS[basename(dirname(file))], readFileSync(join(FOUND, file)), scratchFolder());
  expect(outcome.fault).toBeUndefined();
});

/** The RDNA2 disassembler against llvm-mc-19: every opcode, then a million random valid encodings. */

import { groupBy } from "../../../src/support/maps.js";
import { Random } from "../../corpus/random.js";
import { check, Mismatch, type Result, type Suite, seeds } from "../harness/suite.js";
import { difference, everyOpcode, randomSamples, TARGETS } from "../rdna2/agreement.js";
import type { Sample, Target } from "../rdna2/encodings.js";

const SEEDS = 40;
const THOUSANDS_PER_SEED = 25;

function agreement(name: string, variant: string, target: Target, samples: readonly Sample[]): Result {
  return check(name, variant, () => {
    const found = samples.map((sample) => difference(target, sample)).find((text) => text !== undefined);
    if (found !== undefined) throw new Mismatch("the text differs from LLVM's", found);
  });
}

function opcodes(target: Target): Result[] {
  const byMnemonic = groupBy(everyOpcode(target, new Random(0), 24), ({ text }) => text.split(" ")[0]!);
  return [...byMnemonic].map(([name, samples]) => agreement(name, `mnemonics of ${target.cpu}`, target, samples));
}

function encodings(seed: number): Result[] {
  const target = TARGETS[seed % TARGETS.length]!;
  const random = new Random(seed + 1);
  let samples: Sample[] = [];
  while (samples.length < THOUSANDS_PER_SEED * 1000) samples = samples.concat(randomSamples(target, random, 8));
  return Array.from({ length: THOUSANDS_PER_SEED }, (_, part) =>
    agreement(`seed ${seed}, part ${part}`, "thousands of random encodings", target, samples.splice(0, 1000)),
  );
}

export const RDNA2_SYNTAX: Suite = {
  cases: () => ["gfx1013", "gfx1030", ...seeds(SEEDS, 2)().map((seed) => `seed ${seed}`)],
  run(name) {
    const target = TARGETS.find(({ cpu }) => cpu === name);
    return target ? opcodes(target) : encodings(Number(name.slice("seed ".length)));
  },
};

/** Compares our disassembler with LLVM's. */

import { instructionText } from "../../../src/guests/amd/disassembler/index.js";
import { Decoder } from "../../../src/guests/amd/isa/decode.js";
import type { Opcode } from "../../../src/guests/amd/isa/opcode.js";
import { WaveliftError } from "../../../src/support/errors.js";
import type { Random } from "../../corpus/random.js";
import { OPCODE_SLOTS, type OpcodeSlot, type Sample, type Target, validSamples } from "./encodings.js";

export const TARGETS: readonly Target[] = [
  { cpu: "gfx1030", waveSize: 64 },
  { cpu: "gfx1013", waveSize: 32 },
  { cpu: "gfx1030", waveSize: 32 },
  { cpu: "gfx1013", waveSize: 64 },
];

/** How we differ from LLVM on a sample, if we do. */
export function difference({ cpu, waveSize }: Target, { bytes, text }: Sample): string | undefined {
  try {
    const inst = new Decoder(bytes, cpu).decode(0);
    const ours = instructionText(inst, waveSize, cpu);
    return ours === text && inst.size === bytes.length ? undefined : `${text} is ${ours} in ${inst.size} bytes`;
  } catch (error) {
    if (error instanceof WaveliftError) return `${text}: ${error.message}`;
    throw error;
  }
}

function opcodeOf(words: readonly number[], { cpu }: Target): Opcode | undefined {
  return new Decoder(new Uint8Array(Uint32Array.from([...words, 0, 0, 0]).buffer), cpu).tryDecode(0)?.opcode;
}

function sample(target: Target, random: Random, slots: readonly OpcodeSlot[], tries: number): Sample[] {
  return validSamples(
    target,
    slots.flatMap((slot) => Array.from({ length: tries }, () => slot(random))),
  );
}

/** Samples of the opcode numbers that we know. */
export function randomSamples(target: Target, random: Random, tries: number): Sample[] {
  const known = OPCODE_SLOTS.filter((slot) => opcodeOf(slot(random), target) !== undefined);
  return sample(target, random, known, tries);
}

/**
 * Samples of every opcode that LLVM knows for a target. Every number is tried a few times, and those of our opcodes
 * that gave nothing are tried harder, since some are valid only with particular fields.
 */
export function everyOpcode(target: Target, random: Random, tries: number): Sample[] {
  const samples = [...sample(target, random, OPCODE_SLOTS, tries), ...validSamples(target, [[0]])];
  for (const more of [30, 200]) {
    const seen = new Set(samples.map(({ bytes }) => new Decoder(bytes, target.cpu).tryDecode(0)?.opcode));
    const missing = OPCODE_SLOTS.filter((slot) => {
      const opcode = opcodeOf(slot(random), target);
      return opcode !== undefined && !seen.has(opcode);
    });
    samples.push(...sample(target, random, missing, more));
  }
  return samples;
}

/** A guest's rules on words that are known, as those of the state are to the compiler. */
import type { DecodedImage, DecodedSampler, DecodingRules, DescriptorRules } from "../descriptors.js";
import { isFor, plainImageRoutine, type Role, routineOf, samplerRoutine } from "./elements.js";
import { evaluate } from "./evaluate.js";
import { readImage, readSampler } from "./records.js";

export function isBuffer({ bufferMark: { word, mask, value } }: DescriptorRules, words: readonly number[]): boolean {
  return ((words[word] ?? 0) & mask) >>> 0 === value;
}

/** There are no words where a slot is not mapped. */
export function holds(rules: DescriptorRules, role: Role, words: readonly number[]): boolean {
  if (words.length === 0) return false;
  const routine = routineOf(rules, words.length, [role], (asm, words) => {
    asm.put(asm.reserve(1), [isFor(rules, role, words)]);
  });
  return evaluate(routine, {}, words).output[0] === 1;
}

/** Undefined for the null descriptor. `chain` names the descriptor in errors. */
export function decodeImage(rules: DecodingRules, words: readonly number[], chain: string): DecodedImage | undefined {
  const subject = { name: chain, chain: () => chain };
  return readImage(evaluate(plainImageRoutine(rules, words.length), {}, words, subject).output, 0, rules);
}

export function decodeSampler(rules: DecodingRules, words: readonly number[], comparison: boolean): DecodedSampler {
  return readSampler(evaluate(samplerRoutine(rules, words.length, { comparison }), {}, words).output, 0)!;
}

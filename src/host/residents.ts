/**
 * Descriptors whose origin no chain reaches. The host lists those that may turn up, and the shader finds its own in a
 * hash table with linear probing:
 *
 *   | slots - 1 | element, words… | element, words… | …
 *
 * An element is a position in the array binding. Element 0 is the null descriptor, and marks an empty slot.
 */

import type { Assembler } from "./draw/assembler.js";
import { Op } from "./draw/program.js";
import { row, type Value } from "./draw/value.js";

export const HASH_FACTOR = 0x9e37_79b1;
export const HASH_SHIFT = 12;

/** Builds the table of `count` descriptors, which is below `limit`. Gives where it lies in the output, and its words. */
export function buildResidentIndex(
  asm: Assembler,
  count: Value,
  limit: number,
  wordCount: number,
  wordsOf: (index: Value) => Value[],
): { at: number; words: Value } {
  const mostSlots = 2 ** Math.ceil(Math.log2(2 * limit));
  const at = asm.reserve(1 + mostSlots * (wordCount + 1));
  const slots = asm.variable(1);
  asm.while(
    () => slots.above(count.mul(2)).not(),
    32,
    () => asm.assign(slots, slots.shl(1)),
  );
  const last = asm.hold(slots.sub(1));
  const startOf = (slot: Value): Value => slot.mul(wordCount + 1).add(at + 1);
  asm.put(at, [last]);
  asm.each(slots, mostSlots, (slot) => asm.put(startOf(slot), new Array<number>(wordCount + 1).fill(0)));
  asm.each(count, limit, (index) => {
    const words = wordsOf(index).map((word) => asm.hold(word.orElse(0)));
    const hash = words.reduce((sum: Value | number, word) => row(Op.xor, sum, word).mul(HASH_FACTOR), 0);
    const slot = asm.variable(row(Op.shr, hash, HASH_SHIFT).and(last));
    asm.while(
      () => asm.get(startOf(slot)),
      limit,
      () => asm.assign(slot, slot.add(1).and(last)),
    );
    asm.put(startOf(slot), [index.add(1), ...words]);
  });
  return { at, words: startOf(slots).sub(at) };
}

/**
 * Descriptors whose origin no chain reaches. The host lists those that may turn up, and the shader finds its own in a
 * hash table with linear probing:
 *
 *   | slots - 1 | element, words… | element, words… | …
 *
 * An element is a position in the array binding. Element 0 is the null descriptor, and marks an empty slot.
 */

export const HASH_FACTOR = 0x9e37_79b1;
export const HASH_SHIFT = 12;

export function residentIndex(descriptors: readonly (readonly number[])[], wordCount: number): Uint8Array {
  const slots = 2 ** Math.ceil(Math.log2(2 * descriptors.length + 1));
  const table = new Uint32Array(1 + slots * (wordCount + 1));
  const startOf = (slot: number) => 1 + (slot % slots) * (wordCount + 1);
  table[0] = slots - 1;
  for (const [position, descriptor] of descriptors.entries()) {
    const words = descriptor.slice(0, wordCount);
    let slot = words.reduce((sum, word) => Math.imul(sum ^ word, HASH_FACTOR), 0) >>> HASH_SHIFT;
    while (table[startOf(slot)] !== 0) slot++;
    table.set([position + 1, ...words], startOf(slot));
  }
  return new Uint8Array(table.buffer);
}

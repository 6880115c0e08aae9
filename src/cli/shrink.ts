/** Shrinks guest code while it keeps some property, by delta debugging: large parts first, then smaller ones. */

import type { BareCode } from "../guests/guest.js";
import { concatBytes } from "../support/bytes.js";

/** Instructions are up to this many words long, so parts this short are tried at every word. */
const SHORT_WORDS = 4;

/** A part is cut out if it can be. Cutting moves branch targets, so otherwise it is overwritten with no-ops. */
export function shrink(
  code: Uint8Array,
  { nop, granule }: BareCode<unknown>,
  holds: (candidate: Uint8Array) => boolean,
): Uint8Array {
  let best = code;
  const accept = (candidate: Uint8Array | undefined): boolean => {
    const isBetter = candidate !== undefined && holds(candidate);
    if (isBetter) best = candidate;
    return isBetter;
  };
  for (let before: Uint8Array | undefined; before !== best; ) {
    before = best;
    for (const words of partSizes(best.length / nop.length)) {
      const size = words * nop.length;
      for (let at = 0; at + size <= best.length; ) {
        if (size % granule === 0 && accept(concatBytes([best.subarray(0, at), best.subarray(at + size)]))) continue;
        accept(overwritten(best, at, size, nop));
        at += words <= SHORT_WORDS ? nop.length : size;
      }
    }
  }
  return best;
}

function partSizes(words: number): number[] {
  const sizes = [3, 2, 1];
  for (let size = SHORT_WORDS; size < words; size *= 2) sizes.unshift(size);
  return sizes;
}

/** Undefined where the part is all no-ops already. */
function overwritten(code: Uint8Array, at: number, size: number, nop: Uint8Array): Uint8Array | undefined {
  const copy = Uint8Array.from(code);
  for (let word = at; word < at + size; word += nop.length) copy.set(nop, word);
  return copy.some((byte, index) => byte !== code[index]) ? copy : undefined;
}

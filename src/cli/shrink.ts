/** Shrinks guest code while it keeps some property, by delta debugging: large parts first, then smaller ones. */

import type { Isa } from "../guests/state.js";
import { concatBytes } from "../support/bytes.js";

interface Shape {
  /** One word that does nothing. */
  nop: Uint8Array;
  /** What can be cut out must be a multiple of this. Maxwell has a control word in every 32 bytes. */
  cut: number;
}

const SHAPES: Record<Isa, Shape> = {
  rdna2: { nop: Uint8Array.of(0x00, 0x00, 0x80, 0xbf), cut: 4 },
  maxwell: { nop: Uint8Array.of(0x00, 0x0f, 0x07, 0x00, 0x00, 0x00, 0xb0, 0x50), cut: 32 },
};

/** Instructions are up to this many words long, so parts this short are tried at every word. */
const SHORT_WORDS = 4;

/** A part is cut out if it can be. Cutting moves branch targets, so otherwise it is overwritten with no-ops. */
export function shrink(code: Uint8Array, isa: Isa, holds: (candidate: Uint8Array) => boolean): Uint8Array {
  const { nop, cut } = SHAPES[isa];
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
        if (size % cut === 0 && accept(concatBytes([best.subarray(0, at), best.subarray(at + size)]))) continue;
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

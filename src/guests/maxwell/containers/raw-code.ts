/** Knows bare Maxwell code. */

import { shortDigest } from "../../../formats/digest.js";
import { wordsOf } from "../../../support/bytes.js";
import type { BareCode } from "../../guest.js";
import { HEADER_BYTES, hasHeader } from "../header.js";
import type { MaxwellState } from "../state.js";

const HEADLESS: MaxwellState = { header: false };

export const BARE_CODE: BareCode<MaxwellState> = {
  end: "EXIT",
  findEnd(words) {
    for (let i = 1; i < words.length; i += 2) if (isEnd(words[i - 1]!, words[i]!)) return i;
    return -1;
  },
  dumpNames: [
    { source: "yuzu", pattern: /\/\w+?_(va|vb|tc|te|gs|fs|cs)_\w+\.ash$/, state: HEADLESS },
    { source: "yuzu", pattern: /\/(?:\w+_([a-z]+)|[^/]*)\.ash$/, state: HEADLESS },
    { source: "Ryujinx", pattern: /\/code\/shader\d+\.bin$/, state: HEADLESS },
    { source: "Ryujinx", pattern: /\/shader\d{4,}\.bin$/, state: {} },
  ],
  nop: Uint8Array.of(0x00, 0x0f, 0x07, 0x00, 0x00, 0x00, 0xb0, 0x50),
  // Each holds a control word.
  granule: 32,
};

/** EXIT with only a predicate and a condition beside it, or the branch to itself that NVIDIA's compiler ends with. */
function isEnd(low: number, high: number): boolean {
  if (high === 0xe3000000) return low !== 0 && (low & ~0x000f003f) === 0;
  return isBranchToItself(low, high);
}

function isBranchToItself(low: number, high: number): boolean {
  return high === 0xe2400fff && (low === 0xff87000f || low === 0xff07000f);
}

/** Files and emulators cut a program at different places after its last instruction, so what follows does not count. */
export function hashOfProgram(code: Uint8Array, literals: Uint8Array = new Uint8Array()): string {
  const start = hasHeader(code) ? HEADER_BYTES : 0;
  const words = wordsOf(code.subarray(start));
  let length = words.length & ~1;
  for (; length > 0; length -= 2) {
    const [low, high] = [words[length - 2]!, words[length - 1]!];
    const isIdle = length % 8 === 2 || high === 0x50b00000 || (low | high) === 0 || isBranchToItself(low, high);
    if (!isIdle) break;
  }
  return shortDigest([code.subarray(0, start + 4 * length), literals]);
}

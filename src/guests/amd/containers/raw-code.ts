/** Tells the guest of bare machine code from the words that every program of it must hold. */

import { hasSignature, wordsOf } from "../../../support/bytes.js";
import type { Isa } from "../../state.js";

const S_ENDPGM = 0xbf810000;
const S_CODE_END = 0xbf9f0000;

export interface IsaEvidence {
  isa: Isa;
  reason: string;
}

/** The first program end decides, since any data may follow it. */
export function guessIsa(code: Uint8Array): IsaEvidence | undefined {
  const words = wordsOf(code);
  for (let i = 0; i < words.length; i++) {
    const word = words[i]!;
    if (word === S_ENDPGM || word === S_CODE_END) return { isa: "rdna2", reason: "the code holds s_endpgm" };
    if (i % 2 === 1 && isMaxwellEnd(words[i - 1]!, word)) return { isa: "maxwell", reason: "the code holds EXIT" };
  }
  return undefined;
}

/** EXIT with only a predicate and a condition beside it, or the branch to itself that NVIDIA's compiler ends with. */
function isMaxwellEnd(low: number, high: number): boolean {
  if (high === 0xe3000000) return low !== 0 && (low & ~0x000f003f) === 0;
  return high === 0xe2400fff && (low === 0xff87000f || low === 0xff07000f);
}

/** PS4 code carries a trailer that starts with `OrbShdr`, at a word boundary. */
export function hasPs4Trailer(code: Uint8Array): boolean {
  const words = wordsOf(code);
  const orbS = 0x5362724f;
  for (let i = words.indexOf(orbS); i >= 0; i = words.indexOf(orbS, i + 1)) {
    if (hasSignature(code, "OrbShdr", 4 * i)) return true;
  }
  return false;
}

/**
 * GCN ends with the same `s_endpgm`, but its scalar loads and VOP3 have encodings that RDNA2 dropped.
 * Walks the instructions up to the first jump, where data may begin, and looks for one of those.
 */
export function hasGcnEncoding(code: Uint8Array): boolean {
  const words = wordsOf(code);
  for (let i = 0; i < words.length && !leavesStraightCode(words[i]!); i += rdnaLength(words[i]!, words[i + 1] ?? 0)) {
    const encoding = words[i]! >>> 26;
    if (encoding === 0b110000 || encoding === 0b110001 || encoding === 0b110100) return true;
  }
  return false;
}

/** s_endpgm, s_branch or s_setpc_b64. */
function leavesStraightCode(word: number): boolean {
  return word === S_ENDPGM || word >>> 16 === 0xbf82 || word >>> 8 === 0xbe8020;
}

const LITERAL = 0xff;
/** Sources that add a word to a 32-bit vector instruction: DPP8 (two forms), SDWA, DPP and a literal. */
const EXTENDED_SOURCES = [0xe9, 0xea, 0xf9, 0xfa, LITERAL];
/** The VOP2 opcodes that always carry a constant: madmk, madak, fmamk and fmaak. */
const VOP2_WITH_CONSTANT = [0x20, 0x21, 0x2c, 0x2d, 0x37, 0x38];

/** An RDNA2 instruction's length in words. */
function rdnaLength(word: number, next: number): number {
  if (word >>> 31 === 0)
    return EXTENDED_SOURCES.includes(word & 0x1ff) || VOP2_WITH_CONSTANT.includes(word >>> 25) ? 2 : 1;
  if (word >>> 30 === 0b10) return scalarHasLiteral(word) ? 2 : 1;
  switch (word >>> 26) {
    case 0b110010: // VINTRP
      return 1;
    case 0b110011: // VOP3P
    case 0b110101: // VOP3
      return [0, 9, 18].some((shift) => ((next >>> shift) & 0x1ff) === LITERAL) ? 3 : 2;
    case 0b111100: // MIMG, with its extra address words
      return 2 + ((word >>> 1) & 3);
    default:
      return 2;
  }
}

function scalarHasLiteral(word: number): boolean {
  const [sop1, sopc, sopp, setregImm32] = [0x17d, 0x17e, 0x17f, 0x175];
  const encoding = word >>> 23;
  if (encoding === sop1) return (word & 0xff) === LITERAL;
  const isSopk = word >>> 28 === 0b1011 && encoding !== sopc;
  if (encoding === sopp || isSopk) return encoding === setregImm32;
  return (word & 0xff) === LITERAL || ((word >>> 8) & 0xff) === LITERAL;
}

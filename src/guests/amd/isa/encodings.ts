/** How each generation's words tell their encoding and opcode. */
import { bits } from "./instruction.js";
import { type Chip, type Encoding, OPCODE_FIELDS } from "./opcode.js";

export const S_ENDPGM = 0xbf810000;
export const S_CODE_END = 0xbf9f0000;

export interface Encodings {
  /** Of a word that starts with two ones. */
  byTopBits(word: number): Encoding | undefined;
  opcodeNumber(encoding: Encoding, word: number, second: number): number;
}

const COMMON: Record<number, Encoding> = {
  50: "VINTRP",
  51: "VOP3P",
  54: "DS",
  56: "MUBUF",
  58: "MTBUF",
  60: "MIMG",
  62: "EXP",
};
const RDNA2_TOPS: Record<number, Encoding> = { ...COMMON, 53: "VOP3", 61: "SMEM" };
const GFX7_TOPS: Record<number, Encoding> = { ...COMMON, 48: "SMEM", 49: "SMEM", 52: "VOP3", 55: "FLAT" };
const FLAT = 55;
const FLAT_SEGMENTS = ["FLAT", "SCRATCH", "GLOBAL", undefined] as const;

function usualNumber(encoding: Encoding, word: number): number {
  const { first, count } = OPCODE_FIELDS[encoding];
  return bits(word, first, count);
}

const RDNA2: Encodings = {
  byTopBits: (word) => (word >>> 26 === FLAT ? FLAT_SEGMENTS[bits(word, 14, 2)] : RDNA2_TOPS[word >>> 26]),
  opcodeNumber(encoding, word, second) {
    const number = usualNumber(encoding, word);
    if (encoding === "MTBUF") return number | (bits(second, 21, 1) << 3);
    return encoding === "MIMG" ? number | (bits(word, 0, 1) << 7) : number;
  },
};

const GFX7: Encodings = {
  byTopBits: (word) => GFX7_TOPS[word >>> 26],
  opcodeNumber(encoding, word) {
    // The Pro puts a tenth bit below the others.
    if (encoding === "VOP3") return bits(word, 17, 9) | (bits(word, 16, 1) << 9);
    return encoding === "SMEM" ? bits(word, 22, 5) : usualNumber(encoding, word);
  },
};

export const ENCODINGS_OF: Record<Chip, Encodings> = { gfx1030: RDNA2, gfx1013: RDNA2, gfx700: GFX7 };

export function encodingOf(word: number, encodings: Encodings): Encoding | undefined {
  if (word >>> 31 === 0) return word >>> 25 === 0x3f ? "VOP1" : word >>> 25 === 0x3e ? "VOPC" : "VOP2";
  if (word >>> 30 === 3) return encodings.byTopBits(word);
  const top = word >>> 23;
  if (top >= 0x17d) return top === 0x17d ? "SOP1" : top === 0x17e ? "SOPC" : "SOPP";
  return word >>> 28 === 0xb ? "SOPK" : "SOP2";
}

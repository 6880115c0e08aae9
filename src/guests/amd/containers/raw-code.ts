/** Knows bare RDNA2 code, and tells it from GCN's. */

import { hasSignature, wordsOf } from "../../../support/bytes.js";
import { unsupported } from "../../../support/errors.js";
import type { BareCode, BareFile } from "../../guest.js";
import type { AmdState } from "../state.js";

const S_ENDPGM = 0xbf810000;
const S_CODE_END = 0xbf9f0000;

const PS5: AmdState = { target: "gfx1013" };
/** A PS5's "gs" is the hardware's stage, which also runs its vertex shaders, so there the code decides. */
const STAGE = "(?:gs|geom|geometry|([a-z]+))";

export const BARE_CODE: BareCode<AmdState> = {
  end: "s_endpgm",
  findEnd: (words) => Math.min(words.indexOf(S_ENDPGM) >>> 0, words.indexOf(S_CODE_END) >>> 0) | 0,
  refuse: refuseGcn,
  dumpNames: [
    { source: "KytyPS5", pattern: RegExp(`/\\w+_new_shader_${STAGE}_\\w+\\.bin$`), state: PS5 },
    { source: "prosper", pattern: RegExp(`/(?:exec|success)_${STAGE}_\\w+\\.bin$`), state: PS5 },
    { source: "SharpEmu", pattern: RegExp(`/\\w+-\\w+\\.${STAGE}\\.ir\\.txt$`), state: PS5 },
    { source: "shadPS4", pattern: /\/(?:[a-z]s|cs)_0x[0-9a-f]+(?:_\d+)?\.bin$/, state: {} },
  ],
  pair: { code: ".code", header: ".header" },
  nop: Uint8Array.of(0x00, 0x00, 0x80, 0xbf),
  granule: 4,
};

function refuseGcn(code: Uint8Array, { dumpedBy, isStated, isa }: BareFile): void {
  const advice = "wavelift reads RDNA2 (PS5) and Maxwell code, and would misread this.";
  if (hasPs4Trailer(code)) throw unsupported("this is GCN (PS4) code: it has the OrbShdr trailer", { advice });
  if (isStated || (isa ?? "rdna2") !== "rdna2") return;
  const named = dumpedBy === "shadPS4";
  if (named || (isa !== undefined && hasGcnEncoding(code))) {
    throw unsupported(`this is GCN (PS4) code: ${named ? "it has a shadPS4 dump's name" : "it uses GCN's encodings"}`, {
      advice: `${advice} If it is RDNA2 after all, say --isa rdna2.`,
    });
  }
}

/** PS4 code carries a trailer that starts with `OrbShdr`, at a word boundary. */
function hasPs4Trailer(code: Uint8Array): boolean {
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
function hasGcnEncoding(code: Uint8Array): boolean {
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

/** GCN instructions with seeded operands. */
import { type Encoding, type Opcode, Trait } from "../../../src/guests/amd/isa/opcode.js";
import { allOpcodes } from "../../../src/guests/amd/isa/opcodes.js";
import type { Random } from "../../corpus/random.js";

/** From the manual: an encoding's fixed bits, where its opcode lies, and the widths of the other fields from bit 0 on. */
type Layout = [fixed: number, opcodeAt: number, first: string, second?: string];

/** `s` is a scalar operand, `v` any operand, `r` a scalar register, `b` a flag that is seldom set, and `-` no field. */
const LAYOUTS: Partial<Record<Encoding, Layout>> = {
  SOP1: [0xbe800000, 8, "s8 -8 r7"],
  SOP2: [0x80000000, 23, "s8 s8 r7"],
  SOPK: [0xb0000000, 23, "6 10 r7"],
  SOPC: [0xbf000000, 16, "s8 s8"],
  SOPP: [0xbf800000, 16, "4 6 6"],
  SMEM: [0xc0000000, 22, "s8 1 -1 5 r7"],
  VOP1: [0x7e000000, 9, "v9 -8 r8"],
  VOP2: [0x00000000, 25, "v9 8 r8"],
  VOPC: [0x7c000000, 17, "v9 8"],
  VOP3: [0xd0000000, 17, "r8 b1 b1 b1 b1 b3", "v9 v9 v9 b2 b1 b1 b1"],
  VINTRP: [0xc8000000, 16, "2 6 2 6 -2 8"],
  DS: [0xd8000000, 18, "8 8 -1 1", "8 8 8 8"],
  FLAT: [0xdc000000, 18, "-16 1 1", "8 8 -8 8"],
  MUBUF: [0xe0000000, 18, "12 1 1 1 b1 b1", "8 8 5 -1 1 b1 s8"],
  MTBUF: [0xe8000000, 16, "12 1 1 1 b1 -3 4 3", "8 8 5 -1 1 -1 s8"],
  MIMG: [0xf0000000, 18, "-8 1 1 b2 1 1 1 b1 b1 b1 -7 1", "8 8 5 5"],
  EXP: [0xf8000000, 26, "4 6 b1 1 1", "8 8 8 8"],
};
const IN_VOP3: Partial<Record<Encoding, number>> = { VOPC: 0, VOP2: 256, VOP1: 384 };

function fieldOf(kind: string, width: number, random: Random): number {
  const register = (): number =>
    random.chance(0.2) ? random.between(104, 127) : random.between(0, 105) & random.pick([-1, -4]);
  if (kind === "-" || random.chance(kind === "b" ? 0.8 : kind === "" ? 0.25 : 0.1)) return 0;
  if (kind === "v" && random.chance(0.6)) return 256 + random.between(0, 255);
  if (kind !== "s" && kind !== "v") return kind === "r" ? register() : random.between(0, 2 ** width - 1);
  return random.pick([register(), register(), random.between(128, 208), random.between(240, 255), 255]);
}

function wordOf(fields: string, random: Random): number {
  let [word, offset] = [0, 0];
  for (const [, kind, width] of fields.matchAll(/(\D?)(\d+) ?/g)) {
    word |= fieldOf(kind!, Number(width), random) << offset;
    offset += Number(width);
  }
  return word;
}

export interface Form {
  opcode: Opcode;
  /** It is VOP3, though there is a shorter one. */
  isLong: boolean;
}

export const FORMS: readonly Form[] = allOpcodes("gfx700").flatMap((opcode) => {
  const hasLong = opcode.encoding in IN_VOP3 && !(opcode.traits & (Trait.short | Trait.lane));
  return (hasLong ? [false, true] : [false]).map((isLong) => ({ opcode, isLong }));
});

const layoutOf = ({ opcode, isLong }: Form): Layout => LAYOUTS[isLong ? "VOP3" : opcode.encoding]!;

/** The first word, with no operands. */
export function baseOf(form: Form): number {
  const [fixed, opcodeAt] = layoutOf(form);
  return fixed | ((form.opcode.number + (form.isLong ? IN_VOP3[form.opcode.encoding]! : 0)) << opcodeAt);
}

/** Two words. If the second is a literal, no inline constant equals it. */
export function randomWords(form: Form, random: Random): number[] {
  const [, , first, second] = layoutOf(form);
  return [baseOf(form) | wordOf(first, random), second ? wordOf(second, random) : random.word() | 0x100];
}

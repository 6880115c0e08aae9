import { type Encoding, type Opcode, Trait } from "./opcode.js";

/** What the word after a VOP1, VOP2 or VOPC instruction adds to it. */
export type Extension = "none" | "sdwa" | "dpp16" | "dpp8";

const NO_WORDS: readonly number[] = [];

/**
 * One decoded instruction. ALU operands are in one form whatever the encoding, with implied ones (VCC, the
 * accumulator of a `mac`) filled in. The fields of the other encodings are read through `fields.ts`.
 */
export class Instruction {
  /** The second word of a 64-bit encoding, or the SDWA or DPP word. */
  word1 = 0;
  /** Length in bytes. */
  size = 4;
  literal = 0;
  /** The words of an image instruction that name further address registers. */
  addressWords = NO_WORDS;
  extension: Extension = "none";

  /** Operand numbers, as in `operands.ts`, in the order of the opcode's results and sources. */
  dst = 0;
  carryOut = 0;
  src0 = 0;
  src1 = 0;
  src2 = 0;

  /** Modifiers, with bit n for source n. For packed sources `neg` is for the low half. */
  neg = 0;
  negHi = 0;
  abs = 0;
  /** Bit 3 is for the destination. */
  opSel = 0;
  opSelHi = 0;
  clamp = false;
  /** 0 none, 1 times 2, 2 times 4, 3 divided by 2. */
  omod = 0;

  constructor(
    /** Byte offset in the code. */
    readonly offset: number,
    /** The encoding used here, which is VOP3 for a promoted opcode. */
    readonly encoding: Encoding,
    public opcode: Opcode,
    readonly word0: number,
  ) {}

  get name(): string {
    return this.opcode.name;
  }

  get isGfx7(): boolean {
    return (this.opcode.traits & Trait.gfx7) !== 0;
  }

  /** The offset of the next instruction. */
  get end(): number {
    return this.offset + this.size;
  }

  /** The 16-bit immediate of SOPK and SOPP, signed. */
  get simm16(): number {
    return (this.word0 << 16) >> 16;
  }

  /** The offset that a `label` operand names. */
  get target(): number {
    return this.offset + 4 + this.simm16 * 4;
  }

  source(index: number): number {
    return index === 0 ? this.src0 : index === 1 ? this.src1 : this.src2;
  }
}

/** `width` bits of `word`, from bit `low`. */
export function bits(word: number, low: number, width: number): number {
  return (word >>> low) & ((1 << width) - 1);
}

export function bit(word: number, index: number): boolean {
  return ((word >>> index) & 1) !== 0;
}

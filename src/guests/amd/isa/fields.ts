/**
 * The fields of the memory, export and interpolation encodings, and of the SDWA and DPP words.
 * Every register is an operand number, as in `operands.ts`: a VGPR is 256 or more.
 */

import { bit, bits, type Instruction } from "./instruction.js";
import { Operand, vgpr } from "./operands.js";

export function scalarMemoryFields({ word0, word1, isGfx7 }: Instruction) {
  if (isGfx7) return gfx7ScalarFields(word0, word1);
  return {
    data: bits(word0, 6, 7),
    base: bits(word0, 0, 6) * 2,
    /** In bytes, signed. */
    offset: (word1 << 11) >> 11,
    /** Added to `offset`; `Operand.null` for none. */
    scalarOffset: bits(word1, 25, 7),
    glc: bit(word0, 16),
    dlc: bit(word0, 14),
  };
}

/** SMRD's immediate and literal count words, and its register counts bytes. */
function gfx7ScalarFields(word0: number, literal: number) {
  const field = bits(word0, 0, 8);
  const isImmediate = bit(word0, 8);
  return {
    data: bits(word0, 15, 7),
    base: bits(word0, 9, 6) * 2,
    offset: 4 * (isImmediate ? field : literal),
    scalarOffset: isImmediate || field === Operand.literal ? Operand.null : field,
    glc: false,
    dlc: false,
  };
}

/** MUBUF and MTBUF. */
export function bufferFields({ word0, word1, encoding, isGfx7 }: Instruction) {
  const format = isGfx7 ? (bits(word0, 19, 4) << 3) | bits(word0, 23, 3) : bits(word0, 19, 7);
  return {
    data: vgpr(bits(word1, 8, 8)),
    /** The index if `idxen`, then the offset if `offen`. */
    address: vgpr(bits(word1, 0, 8)),
    descriptor: bits(word1, 16, 5) * 4,
    /** Any scalar source but a literal. */
    scalarOffset: bits(word1, 24, 8),
    offset: bits(word0, 0, 12),
    /** MTBUF only. It is numbered as in a descriptor. */
    format: encoding === "MTBUF" ? format : 0,
    offen: bit(word0, 12),
    idxen: bit(word0, 13),
    glc: bit(word0, 14),
    slc: bit(word1, 22),
    dlc: !isGfx7 && bit(word0, 15),
    /** `address` is a pair that is added to the descriptor's base, with no range check. */
    addr64: isGfx7 && bit(word0, 15),
    /** The load goes to LDS, not to registers. */
    lds: encoding === "MUBUF" && bit(word0, 16),
    tfe: bit(word1, 23),
  };
}

/** FLAT, GLOBAL and SCRATCH. */
export function flatFields({ word0, word1, encoding }: Instruction) {
  return {
    result: vgpr(bits(word1, 24, 8)),
    data: vgpr(bits(word1, 8, 8)),
    address: vgpr(bits(word1, 0, 8)),
    /** `Operand.null` for none. For scratch, `Operand.execHi` means that there is no address register at all. */
    scalarAddress: bits(word1, 16, 7),
    /** In bytes; signed for the global and scratch segments. */
    offset: encoding === "FLAT" ? bits(word0, 0, 11) : (word0 << 20) >> 20,
    glc: bit(word0, 16),
    slc: bit(word0, 17),
    dlc: bit(word0, 12),
    lds: bit(word0, 13),
  };
}

export function ldsFields({ word0, word1 }: Instruction) {
  return {
    result: vgpr(bits(word1, 24, 8)),
    address: vgpr(bits(word1, 0, 8)),
    data0: vgpr(bits(word1, 8, 8)),
    data1: vgpr(bits(word1, 16, 8)),
    /** The byte offset of a single access. */
    offset: bits(word0, 0, 16),
    /** Its two bytes, which are the element offsets of a `pair` opcode. */
    offset0: bits(word0, 0, 8),
    offset1: bits(word0, 8, 8),
    gds: bit(word0, 17),
  };
}

export function imageFields({ word0, word1, isGfx7 }: Instruction) {
  return {
    data: vgpr(bits(word1, 8, 8)),
    descriptor: bits(word1, 16, 5) * 4,
    sampler: bits(word1, 21, 5) * 4,
    dmask: bits(word0, 8, 4),
    /** 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA, 2D MSAA array. GCN says only whether there is a layer. */
    dim: isGfx7 ? (bit(word0, 14) ? 5 : 1) : bits(word0, 3, 3),
    da: isGfx7 && bit(word0, 14),
    unorm: bit(word0, 12),
    glc: bit(word0, 13),
    slc: bit(word0, 25),
    dlc: bit(word0, 7),
    r128: bit(word0, 15),
    tfe: bit(word0, 16),
    lwe: bit(word0, 17),
    a16: bit(word1, 30),
    d16: bit(word1, 31),
  };
}

/** The register of an image instruction's address word `index`, be the registers in sequence or listed (NSA). */
export function imageAddress({ word1, addressWords }: Instruction, index: number): number {
  if (index === 0 || addressWords.length === 0) return vgpr(bits(word1, 0, 8) + index);
  return vgpr(bits(addressWords[(index - 1) >> 2] ?? 0, ((index - 1) & 3) * 8, 8));
}

export const ExportTarget = { depth: 8, none: 9, position: 12, primitive: 20, parameter: 32 } as const;

export function exportFields({ word0, word1 }: Instruction) {
  const source = (index: number): number => vgpr(bits(word1, index * 8, 8));
  return {
    /** 0 to 7 colour, 8 depth, 9 null, 12 to 16 position, 20 primitive, 32 to 63 parameter. */
    target: bits(word0, 4, 6),
    enabled: bits(word0, 0, 4),
    sources: [source(0), source(1), source(2), source(3)] as const,
    /** The first two sources each hold two halves. */
    compressed: bit(word0, 10),
    done: bit(word0, 11),
    validMask: bit(word0, 12),
  };
}

/** VINTRP, and the interpolations of VOP3, whose third source is `src2`. */
export function interpolationFields(inst: Instruction) {
  const { word0, src0, src1 } = inst;
  const long = inst.encoding === "VOP3";
  return {
    result: long ? inst.dst : vgpr(bits(word0, 18, 8)),
    /** The barycentric coordinate. */
    source: long ? src1 : vgpr(bits(word0, 0, 8)),
    /** In place of `source` for `v_interp_mov_f32`: 0 is P10, 1 is P20, 2 is P0. */
    parameter: long ? src1 : bits(word0, 0, 8),
    attribute: long ? bits(src0, 0, 6) : bits(word0, 10, 6),
    channel: long ? bits(src0, 6, 2) : bits(word0, 8, 2),
    /** The upper half of a 16-bit attribute. */
    high: long && bit(src0, 8),
  };
}

export const HardwareRegister = {
  mode: 1,
  status: 2,
  ldsAllocation: 6,
  memoryBases: 15,
  pixelOrder: 25,
  shaderCycles: 29,
} as const;

/** The bits that `s_getreg` and `s_setreg` name. */
export function hardwareField({ simm16 }: Instruction): { register: number; offset: number; count: number } {
  const offset = bits(simm16, 6, 5);
  return { register: bits(simm16, 0, 6), offset, count: Math.min(bits(simm16, 11, 5) + 1, 32 - offset) };
}

/** The part of a register that SDWA selects: bytes 0 to 3 come first. */
export const SdwaPart = { word0: 4, word1: 5, dword: 6 } as const;

/** What SDWA does with the rest of the destination. */
export const SdwaRest = { pad: 0, signExtend: 1, preserve: 2 } as const;

export function sdwaSourcePart({ word1 }: Instruction, index: number): number {
  return bits(word1, 16 + index * 8, 3);
}

export function sdwaSignExtends({ word1 }: Instruction, index: number): boolean {
  return bit(word1, 19 + index * 8);
}

export function sdwaResultPart({ word1 }: Instruction): number {
  return bits(word1, 8, 3);
}

export function sdwaResultRest({ word1 }: Instruction): number {
  return bits(word1, 11, 2);
}

export function dppFields({ word0, word1, extension }: Instruction) {
  if (extension === "dpp8") {
    const fetchInactive = bits(word0, 0, 9) === Operand.dpp8FetchInactive;
    return { control: word1 >>> 8, fetchInactive, boundControl: true, bankMask: 15, rowMask: 15 };
  }
  return {
    /** The pattern of DPP16, or the eight 3-bit lane selectors of DPP8. */
    control: bits(word1, 8, 9),
    /** Lanes that are switched off can be read. */
    fetchInactive: bit(word1, 18),
    /** A lane with nothing to read gets zero, rather than keeping its destination. */
    boundControl: bit(word1, 19),
    bankMask: bits(word1, 24, 4),
    rowMask: bits(word1, 28, 4),
  };
}

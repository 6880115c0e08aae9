import { viewOf } from "../../../support/bytes.js";
import { badInput, type WaveliftError } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import { ENCODINGS_OF, type Encodings, encodingOf } from "./encodings.js";
import { hasLiteralOffset, settleGfx7 } from "./gfx7.js";
import { bit, bits, Instruction } from "./instruction.js";
import { type Chip, Trait } from "./opcode.js";
import { opcodeIndex } from "./opcodes.js";
import { Operand, vgpr } from "./operands.js";

/** Reads four bytes that lie outside the code, for calls to other parts of the guest's memory. */
export type ReadOutside = (offset: number) => Uint8Array | undefined;

/** Decodes single instructions at any offset of one piece of code. */
export class Decoder {
  readonly byteLength: number;
  private readonly view: DataView;
  private readonly encodings: Encodings;

  constructor(
    code: Uint8Array,
    private readonly chip: Chip = "gfx1030",
    private readonly readOutside?: ReadOutside,
  ) {
    this.byteLength = code.byteLength;
    this.view = viewOf(code);
    this.encodings = ENCODINGS_OF[chip];
  }

  /** The instruction at `offset`. An unknown opcode, or one that the end of the code cuts short, is bad input. */
  decode(offset: number): Instruction {
    const instruction = this.tryDecode(offset);
    if (instruction === undefined) throw this.unknownOpcode(offset);
    return instruction;
  }

  /** Like `decode`, but gives nothing for an unknown opcode. */
  tryDecode(offset: number): Instruction | undefined {
    const word = this.word(offset);
    if (word === undefined) throw truncated(offset, "before the program does");
    const encoding = encodingOf(word, this.encodings);
    if (encoding === undefined) return undefined;
    const second = encoding === "MTBUF" ? (this.word(offset + 4) ?? 0) : 0;
    const opcode = opcodeIndex(encoding, this.chip)[this.encodings.opcodeNumber(encoding, word, second)];
    if (opcode === undefined || (opcode.name === "v_illegal" && word !== 0)) return undefined;
    const instruction = new Instruction(offset, encoding, opcode, word);
    this.readOperands(instruction);
    return !instruction.isGfx7 || settleGfx7(instruction) ? instruction : undefined;
  }

  unknownOpcode(offset: number): WaveliftError {
    const generation = this.chip === "gfx700" ? "GCN" : "RDNA2";
    return badInput(`unknown opcode in word 0x${this.word(offset)!.toString(16).padStart(8, "0")}`, {
      offset,
      advice: `Check that this is ${generation} code, and that the file starts at the shader's first instruction.`,
    });
  }

  /** The word at `offset`, if there is one. */
  word(offset: number): number | undefined {
    if (offset >= 0 && offset + 4 <= this.byteLength) return this.view.getUint32(offset, true);
    const bytes = this.readOutside?.(offset);
    return bytes && viewOf(bytes).getUint32(0, true);
  }

  private nextWord(inst: Instruction): number {
    const word = this.word(inst.end);
    if (word === undefined) throw truncated(inst.offset, "in the middle of an instruction", inst.name);
    inst.size += 4;
    return word;
  }

  private readOperands(inst: Instruction): void {
    switch (inst.encoding) {
      case "SOPP":
      case "VINTRP":
        return;
      case "SOPK":
        inst.dst = inst.src0 = bits(inst.word0, 16, 7);
        if (inst.opcode.traits & Trait.literal) inst.literal = this.nextWord(inst);
        return;
      case "SOP1":
      case "SOP2":
      case "SOPC":
        readScalarOperands(inst);
        break;
      case "VOP1":
      case "VOP2":
      case "VOPC":
        this.readShortVector(inst);
        break;
      case "VOP3":
      case "VOP3P":
        inst.word1 = this.nextWord(inst);
        readLongVector(inst);
        break;
      case "SMEM":
        if (!inst.isGfx7 || hasLiteralOffset(inst)) inst.word1 = this.nextWord(inst);
        return;
      default:
        inst.word1 = this.nextWord(inst);
        if (inst.encoding === "MIMG" && bits(inst.word0, 1, 2) > 0) {
          inst.addressWords = times(bits(inst.word0, 1, 2), () => this.nextWord(inst));
        }
        return;
    }
    if (hasLiteral(inst)) inst.literal = this.nextWord(inst);
  }

  private readShortVector(inst: Instruction): void {
    const { word0, opcode } = inst;
    inst.src0 = bits(word0, 0, 9);
    if (inst.encoding !== "VOP1") inst.src1 = vgpr(bits(word0, 9, 8));
    if (inst.encoding === "VOPC") inst.dst = opcode.traits & Trait.exec ? Operand.execLo : Operand.vccLo;
    else inst.dst = opcode.traits & Trait.sdst ? bits(word0, 17, 8) : vgpr(bits(word0, 17, 8));
    inst.carryOut = Operand.vccLo;
    inst.src2 = opcode.traits & Trait.mac ? inst.dst : opcode.traits & Trait.ak ? Operand.literal : Operand.vccLo;
    if (opcode.traits & Trait.mk) {
      inst.src2 = inst.src1;
      inst.src1 = Operand.literal;
    }
    if (opcode.traits & Trait.plain) return;
    const { src0 } = inst;
    if (src0 === Operand.sdwa) {
      readSdwa(inst, this.nextWord(inst));
    } else if (src0 === Operand.dpp16 || src0 === Operand.dpp8 || src0 === Operand.dpp8FetchInactive) {
      readDpp(inst, this.nextWord(inst));
    }
  }
}

function readScalarOperands(inst: Instruction): void {
  inst.dst = bits(inst.word0, 16, 7);
  inst.src0 = bits(inst.word0, 0, 8);
  if (inst.encoding !== "SOP1") inst.src1 = bits(inst.word0, 8, 8);
}

function readLongVector(inst: Instruction): void {
  const { word0, word1, opcode } = inst;
  const destination = bits(word0, 0, 8);
  if (opcode.traits & Trait.exec) inst.dst = Operand.execLo;
  else inst.dst = opcode.encoding === "VOPC" || opcode.traits & Trait.sdst ? destination : vgpr(destination);
  inst.src0 = bits(word1, 0, 9);
  inst.src1 = bits(word1, 9, 9);
  inst.src2 = opcode.traits & Trait.mac ? inst.dst : bits(word1, 18, 9);
  inst.neg = bits(word1, 29, 3);
  inst.clamp = bit(word0, 15);
  if (inst.encoding === "VOP3P") {
    inst.negHi = bits(word0, 8, 3);
    inst.opSel = bits(word0, 11, 3);
    inst.opSelHi = bits(word1, 27, 2) | (bits(word0, 14, 1) << 2);
    return;
  }
  inst.omod = bits(word1, 27, 2);
  if (opcode.results.length === 2) {
    inst.carryOut = bits(word0, 8, 7);
  } else {
    inst.abs = bits(word0, 8, 3);
    inst.opSel = bits(word0, 11, 4);
  }
}

function readSdwa(inst: Instruction, word: number): void {
  inst.extension = "sdwa";
  inst.word1 = word;
  inst.src0 = bit(word, 23) ? bits(word, 0, 8) : vgpr(bits(word, 0, 8));
  if (inst.encoding !== "VOP1" && bit(word, 31)) inst.src1 -= Operand.firstVgpr;
  inst.neg = bits(word, 20, 1) | (bits(word, 28, 1) << 1);
  inst.abs = bits(word, 21, 1) | (bits(word, 29, 1) << 1);
  if (inst.encoding !== "VOPC") {
    inst.clamp = bit(word, 13);
    inst.omod = bits(word, 14, 2);
  } else if (bit(word, 15) && (inst.opcode.traits & Trait.exec) === 0) {
    inst.dst = bits(word, 8, 7);
  }
}

function readDpp(inst: Instruction, word: number): void {
  inst.extension = inst.src0 === Operand.dpp16 ? "dpp16" : "dpp8";
  inst.word1 = word;
  inst.src0 = vgpr(bits(word, 0, 8));
  if (inst.extension === "dpp8") return;
  inst.neg = bits(word, 20, 1) | (bits(word, 22, 1) << 1);
  inst.abs = bits(word, 21, 1) | (bits(word, 23, 1) << 1);
}

function hasLiteral(inst: Instruction): boolean {
  const { sources } = inst.opcode;
  // The first source field of a VOP3 interpolation holds the attribute.
  if (inst.extension !== "none" || sources[1] === "attr") return false;
  for (let index = 0; index < sources.length; index++) {
    if (inst.source(index) === Operand.literal) return true;
  }
  return false;
}

function truncated(offset: number, where: string, instruction?: string): WaveliftError {
  return badInput(`the code ends ${where}`, {
    offset,
    instruction,
    advice: "The file is truncated: dump the shader again, up to its last s_endpgm.",
  });
}

import type { Instruction } from "../isa/instruction.js";
import type { Chip } from "../isa/opcode.js";
import { exportText, imageText } from "./graphics.js";
import { bufferText, flatText, ldsText, scalarMemoryText } from "./memory.js";
import { withGfx7Registers } from "./operands.js";
import { scalarText } from "./scalar.js";
import { vectorText } from "./vector.js";

/** An instruction as `llvm-mc` prints it. The wave's size decides how wide its masks are. */
export function instructionText(inst: Instruction, waveSize: number, chip: Chip): string {
  const text = textByEncoding(inst, waveSize, chip);
  return inst.isGfx7 ? withGfx7Registers(text) : text;
}

function textByEncoding(inst: Instruction, waveSize: number, chip: Chip): string {
  switch (inst.encoding) {
    case "SOP1":
    case "SOP2":
    case "SOPK":
    case "SOPC":
    case "SOPP":
      return scalarText(inst, chip);
    case "VOP1":
    case "VOP2":
    case "VOPC":
    case "VOP3":
    case "VOP3P":
    case "VINTRP":
      return vectorText(inst, waveSize);
    case "SMEM":
      return scalarMemoryText(inst);
    case "MUBUF":
    case "MTBUF":
      return bufferText(inst);
    case "FLAT":
    case "GLOBAL":
    case "SCRATCH":
      return flatText(inst);
    case "DS":
      return ldsText(inst);
    case "MIMG":
      return imageText(inst);
    case "EXP":
      return exportText(inst);
  }
}

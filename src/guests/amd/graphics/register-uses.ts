/** Who reads what a register holds, going by the order of the code. That is enough for the guesses made from it. */

import { interpolationFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { writesRegister } from "../isa/writes.js";
import type { Lifter } from "../lift/lifter.js";

/** The index of the ALU source that is this register, or -1. */
export function sourceIndex(inst: Instruction, register: number): number {
  if (inst.encoding === "VINTRP") return interpolationFields(inst).source === register ? 0 : -1;
  if (!/^(SOP[12C]|VOP)/.test(inst.encoding)) return -1;
  return inst.opcode.sources.findIndex(
    (kind, index) => kind !== "imm" && kind !== "attr" && inst.source(index) === register,
  );
}

/** The ALU instructions that read a register, from position `start` in the program until it is written. */
export function readersOf({ program, waveSize }: Lifter, register: number, start = 0): Instruction[] {
  const readers: Instruction[] = [];
  for (const inst of program.instructions.slice(start)) {
    if (sourceIndex(inst, register) >= 0) readers.push(inst);
    if (writesRegister(inst, register, waveSize)) break;
  }
  return readers;
}

/** The last instruction before `reader` that writes a register. */
export function writerOf(
  { program, waveSize }: Lifter,
  register: number,
  reader: Instruction,
): Instruction | undefined {
  return program.instructions.findLast(
    (inst) => inst.offset < reader.offset && writesRegister(inst, register, waveSize),
  );
}

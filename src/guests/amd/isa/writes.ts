import { popCount } from "../../../ir/bits.js";
import {
  bufferFields,
  flatFields,
  HardwareRegister,
  hardwareField,
  imageFields,
  interpolationFields,
  ldsFields,
  scalarMemoryFields,
} from "./fields.js";
import type { Instruction } from "./instruction.js";
import { byOpcode, OPERAND_DWORDS, type OperandKind, Trait } from "./opcode.js";
import { Operand } from "./operands.js";

/** Consecutive registers, by operand number. */
export interface RegisterRange {
  first: number;
  count: number;
}

const indexesDestination = byOpcode(({ name }) => /_(movrels?d|swaprel)_/.test(name));
const EVERY_SGPR: RegisterRange = { first: 0, count: Operand.lastSgpr + 1 };
const EVERY_VGPR: RegisterRange = { first: Operand.firstVgpr, count: 256 };

/** The registers that an instruction may write, SCC and the EXEC of a `saveexec` aside. */
export function writtenRegisters(inst: Instruction, waveSize: number): RegisterRange[] {
  const { results, traits, name } = inst.opcode;
  if (results.length === 0) return [];
  const dwords = (kind: OperandKind): number => (kind === "mask" ? waveSize / 32 : OPERAND_DWORDS[kind]);
  const count = dwords(results[0]!);
  const isAtomic = (traits & Trait.atomic) !== 0;
  switch (inst.encoding) {
    case "SMEM":
      return [{ first: scalarMemoryFields(inst).data, count }];
    case "DS":
      return [{ first: ldsFields(inst).result, count }];
    case "VINTRP":
      return [{ first: interpolationFields(inst).result, count }];
    case "FLAT":
    case "GLOBAL":
    case "SCRATCH": {
      const { result, glc } = flatFields(inst);
      return isAtomic && !glc ? [] : [{ first: result, count }];
    }
    case "MUBUF":
    case "MTBUF": {
      const { data, glc, tfe } = bufferFields(inst);
      return isAtomic && !glc ? [] : [{ first: data, count: count + Number(tfe) }];
    }
    case "MIMG":
      return [{ first: imageFields(inst).data, count: imageDataDwords(inst) }];
    default:
      if (indexesDestination(inst.opcode)) {
        return [inst.encoding === "SOP1" ? EVERY_SGPR : EVERY_VGPR];
      }
      if (name === "v_swap_b32") return [inst.dst, inst.src0].map((first) => ({ first, count }));
      if (results.length === 1) return [{ first: inst.dst, count }];
      return results.map((kind, index) => ({ first: index === 0 ? inst.dst : inst.carryOut, count: dwords(kind) }));
  }
}

export function writesRegister(inst: Instruction, register: number, waveSize: number): boolean {
  return writtenRegisters(inst, waveSize).some(({ first, count }) => register >= first && register < first + count);
}

/** How many data registers an image instruction has. */
export function imageDataDwords(inst: Instruction): number {
  const { dmask, d16, tfe } = imageFields(inst);
  if (inst.opcode.results[0] === "b128") return 4;
  const channels = inst.name.includes("gather4") ? 4 : Math.max(1, popCount(dmask));
  return (d16 ? (channels + 1) >> 1 : channels) + Number(tfe);
}

/** Whether an ALU instruction changes EXEC. */
export function writesExec(inst: Instruction): boolean {
  if (inst.opcode.results.length === 0) return false;
  if (inst.dst === Operand.execLo || inst.dst === Operand.execHi) return true;
  return inst.encoding === "SOP1" && inst.name.includes("exec_b");
}

/** Whether an instruction writes the low four bits of MODE. */
export function setsRounding(inst: Instruction): boolean {
  if (inst.encoding !== "SOPK") return inst.name === "s_round_mode";
  const { register, offset } = hardwareField(inst);
  return inst.name.startsWith("s_setreg") && register === HardwareRegister.mode && offset < 4;
}

/** Whether M0 chooses one of its VGPRs. */
export const indexesVgprs = byOpcode(({ name }) => name.startsWith("v_movrel") || name === "v_swaprel_b32");

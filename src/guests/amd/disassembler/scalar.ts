/** The scalar ALU and program control in LLVM's syntax. */

import { hex } from "../../../support/bytes.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import type { Chip } from "../isa/opcode.js";
import { immediate, line, operandText, registers } from "./operands.js";

const HARDWARE_REGISTERS: Record<number, string> = {
  1: "MODE",
  2: "STATUS",
  3: "TRAPSTS",
  5: "GPR_ALLOC",
  6: "LDS_ALLOC",
  7: "IB_STS",
};

const RDNA2_REGISTERS: Record<number, string> = {
  15: "SH_MEM_BASES",
  16: "TBA_LO",
  17: "TBA_HI",
  18: "TMA_LO",
  19: "TMA_HI",
  20: "FLAT_SCR_LO",
  21: "FLAT_SCR_HI",
  23: "HW_ID1",
  24: "HW_ID2",
  25: "POPS_PACKER",
};

const CHIP_REGISTERS: Record<Chip, Record<number, string>> = {
  gfx1030: { ...RDNA2_REGISTERS, 29: "SHADER_CYCLES" },
  gfx1013: { ...RDNA2_REGISTERS, 22: "XNACK_MASK" },
  gfx700: { 4: "HW_ID" },
};

const MESSAGES: Record<number, string> = {
  1: "INTERRUPT",
  2: "GS",
  3: "GS_DONE",
  4: "SAVEWAVE",
  5: "STALL_WAVE_GEN",
  6: "HALT_WAVES",
  7: "ORDERED_PS_DONE",
  8: "EARLY_PRIM_DEALLOC",
  9: "GS_ALLOC_REQ",
  10: "GET_DOORBELL",
  11: "GET_DDID",
  15: "SYSMSG",
};

const GEOMETRY_OPERATIONS = ["NOP", "CUT", "EMIT", "EMIT_CUT"];
const SYSTEM_OPERATIONS: Record<number, string> = { 1: "ECC_ERR_INTERRUPT", 2: "REG_RD", 4: "TTRACE_PC" };
const VERSIONS: Record<number, string> = { 0: "GFX7", 4: "GFX10", 6: "GFX11", 9: "GFX12" };

type Counter = readonly [name: string, value: number, most: number];

/** A counter at its maximum is not waited for, so it is left out, unless all are. */
function counters(all: readonly Counter[]): string {
  const waited = all.filter(([, value, most]) => value !== most);
  return (waited.length > 0 ? waited : all).map(([name, value]) => `${name}(${value})`).join(" ");
}

function waitCounts(value: number, chip: Chip): string {
  // ACO sets the bits that later generations add.
  if (chip === "gfx700" && value & ~0xf7f) return hex(value);
  const most = chip === "gfx700" ? 15 : 63;
  return counters([
    ["vmcnt", bits(value, 0, 4) | (bits(value, 14, 2) << 4), most],
    ["expcnt", bits(value, 4, 3), 7],
    ["lgkmcnt", bits(value, 8, 6), most],
  ]);
}

function dependencyCounts(value: number, chip: Chip): string {
  if (value & (chip === "gfx1030" ? 0x60 : 0xe0)) return hex(value);
  const counter = (name: string, low: number, width: number): Counter => [
    `depctr_${name}`,
    bits(value, low, width),
    2 ** width - 1,
  ];
  return counters([
    ...(chip === "gfx1030" ? [counter("hold_cnt", 7, 1)] : []),
    counter("sa_sdst", 0, 1),
    counter("va_vdst", 12, 4),
    counter("va_sdst", 9, 3),
    counter("va_ssrc", 8, 1),
    counter("va_vcc", 1, 1),
    counter("vm_vsrc", 2, 3),
  ]);
}

function hardwareRegister(value: number, chip: Chip): string {
  const [id, offset, count] = [bits(value, 0, 6), bits(value, 6, 5), bits(value, 11, 5) + 1];
  const name = HARDWARE_REGISTERS[id] ?? CHIP_REGISTERS[chip][id];
  return `hwreg(${name ? `HW_REG_${name}` : id}${offset === 0 && count === 32 ? "" : `, ${offset}, ${count}`})`;
}

function message(value: number, chip: Chip): string {
  if (chip === "gfx700" && value & ~0x37f) return String(value);
  const [id, operation, stream] = [bits(value, 0, 4), bits(value, 4, 3), bits(value, 8, 2)];
  const name = chip === "gfx700" && id > 3 && id < 15 ? undefined : MESSAGES[id];
  const details = name === undefined ? undefined : messageDetails(name, operation, stream);
  if (details !== undefined) return `sendmsg(MSG_${name}${details})`;
  return value & ~0x37f ? String(value) : `sendmsg(${id}, ${operation}, ${stream})`;
}

/** Undefined where the message takes no such operation or stream. */
function messageDetails(name: string, operation: number, stream: number): string | undefined {
  if (name === "GS" || name === "GS_DONE") {
    if (operation > 0 && operation < 4) return `, GS_OP_${GEOMETRY_OPERATIONS[operation]}, ${stream}`;
    return name === "GS_DONE" && operation === 0 && stream === 0 ? ", GS_OP_NOP" : undefined;
  }
  if (stream !== 0) return undefined;
  if (name === "SYSMSG") return SYSTEM_OPERATIONS[operation] && `, SYSMSG_OP_${SYSTEM_OPERATIONS[operation]}`;
  return operation === 0 ? "" : undefined;
}

function version(value: number): string {
  if (value & 0x1f00) return hex(value);
  const name = VERSIONS[value & 0xff];
  const parts = ["W64", "W32", "MDP"]
    .filter((_, index) => bit(value, 13 + index))
    .map((flag) => `UC_VERSION_${flag}_BIT`);
  const first = name ? `UC_VERSION_${name}` : String(value & 0xff);
  return parts.reduce((text, part, index) => `${index > 0 ? `(${text})` : text}|${part}`, first);
}

function immediateText({ name, encoding, word0 }: Instruction, chip: Chip): string {
  const value = word0 & 0xffff;
  if (name === "s_waitcnt") return waitCounts(value, chip);
  if (name === "s_waitcnt_depctr") return dependencyCounts(value, chip);
  if (name === "s_version") return version(value);
  if (name === "s_endpgm") return String(value);
  if (name.startsWith("s_sendmsg")) return message(value, chip);
  if (/^s_[gs]etreg/.test(name)) return hardwareRegister(value, chip);
  const isHex = encoding === "SOPK" || /^s_(inst_prefetch|clause|round_mode|ttracedata_imm)$/.test(name);
  return isHex ? hex(value) : immediate(value);
}

export function scalarText(inst: Instruction, chip: Chip): string {
  const { name, results, sources } = inst.opcode;
  if (name === "s_endpgm" && inst.simm16 === 0) return name;
  if (name.startsWith("s_setreg")) {
    return line(name, [
      immediateText(inst, chip),
      name === "s_setreg_b32" ? registers(inst.src0) : immediate(inst.literal),
    ]);
  }
  const operands = results.map((kind) => operandText(inst.dst, kind, 0, 64));
  for (const [index, kind] of sources.entries()) {
    if (kind === "imm") operands.push(immediateText(inst, chip));
    else if (kind === "label") operands.push(String(inst.word0 & 0xffff));
    else operands.push(operandText(inst.source(index), kind, inst.literal, 64));
  }
  return line(name, operands);
}

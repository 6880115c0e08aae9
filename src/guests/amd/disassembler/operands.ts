/** Operands in LLVM's syntax. */

import { hex } from "../../../support/bytes.js";
import { OPERAND_DWORDS, type OperandKind } from "../isa/opcode.js";
import { INLINE_FLOATS, inlineInteger, isInlineFloat, isInlineInteger, isVgpr, Operand } from "../isa/operands.js";

const NAMES = new Map<number, string>([
  [Operand.vccLo, "vcc_lo"],
  [Operand.vccHi, "vcc_hi"],
  [Operand.m0, "m0"],
  [Operand.null, "null"],
  [Operand.execLo, "exec_lo"],
  [Operand.execHi, "exec_hi"],
  [Operand.sharedBase, "src_shared_base"],
  [Operand.sharedLimit, "src_shared_limit"],
  [Operand.privateBase, "src_private_base"],
  [Operand.privateLimit, "src_private_limit"],
  [Operand.popsExitingWaveId, "src_pops_exiting_wave_id"],
  [Operand.vccz, "src_vccz"],
  [Operand.execz, "src_execz"],
  [Operand.scc, "src_scc"],
  [Operand.ldsDirect, "src_lds_direct"],
]);

/** Small numbers are decimal. */
export function immediate(value: number): string {
  return (value | 0) >= -16 && (value | 0) <= 64 ? String(value | 0) : hex(value);
}

function range(prefix: string, first: number, count: number): string {
  return count === 1 ? `${prefix}${first}` : `${prefix}[${first}:${first + count - 1}]`;
}

/** `count` registers from an operand number, or the special value that it stands for. */
export function registers(operand: number, count = 1): string {
  if (isVgpr(operand)) return range("v", operand - Operand.firstVgpr, count);
  if (operand <= Operand.lastSgpr) return range("s", operand, count);
  if (operand >= Operand.firstTrapTemp && operand <= Operand.lastTrapTemp) {
    return range("ttmp", operand - Operand.firstTrapTemp, count);
  }
  if (isInlineInteger(operand)) return String(inlineInteger(operand));
  if (operand === Operand.lastFloat) return count === 2 ? String(INLINE_FLOATS[8]) : "0.15915494";
  if (isInlineFloat(operand)) return INLINE_FLOATS[operand - Operand.firstFloat]!.toFixed(1);
  const name = NAMES.get(operand) ?? `invalid_operand_${operand}`;
  return count > 1 ? name.replace(/_lo$/, "") : name;
}

/** An ALU operand of a kind. */
export function operandText(operand: number, kind: OperandKind, literal: number, waveSize: number): string {
  if (operand === Operand.literal) return hex(literal);
  return registers(operand, kind === "mask" ? waveSize / 32 : OPERAND_DWORDS[kind]);
}

/** The names of the flags that are set, each after a space. */
export function flags(set: Record<string, boolean>): string {
  let text = "";
  for (const name in set) {
    if (set[name]) text += ` ${name}`;
  }
  return text;
}

/** ` name:value`, unless the value is zero. */
export function named(name: string, value: number, format: (value: number) => string = String): string {
  return value === 0 ? "" : ` ${name}:${format(value)}`;
}

export function line(mnemonic: string, operands: readonly string[], modifiers = ""): string {
  return `${mnemonic}${operands.length > 0 ? " " : ""}${operands.join(", ")}${modifiers}`;
}

/** Operands in LLVM's syntax. */

import { hex } from "../../../support/bytes.js";
import { OPERAND_DWORDS, type OperandKind } from "../isa/opcode.js";
import {
  INLINE_FLOATS,
  inlineInteger,
  isInlineFloat,
  isInlineInteger,
  isVgpr,
  OPERAND_NAMES,
  Operand,
} from "../isa/operands.js";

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
  const name = OPERAND_NAMES.get(operand) ?? `invalid_operand_${operand}`;
  return count > 1 ? name.replace(/_lo$/, "") : name;
}

/** On GCN these take the places of the last two SGPRs, and of the trap handler's first four. */
const GFX7_PAIRS: Record<string, string> = { s104: "flat_scratch", ttmp0: "tba", ttmp2: "tma" };

export function withGfx7Registers(text: string): string {
  return text.replace(/\b(s|ttmp)(?:(\d+)|\[(\d+):(\d+)\])/g, (whole, file: string, only, low, high) => {
    const [first, count] = only ? [Number(only), 1] : [Number(low), high - low + 1];
    const pair = GFX7_PAIRS[file + (first & ~1)];
    if (pair && count + (first & 1) <= 2) return count === 2 ? pair : `${pair}_${first & 1 ? "hi" : "lo"}`;
    return file === "ttmp" ? range(file, first - 4, count) : whole;
  });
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

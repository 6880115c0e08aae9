/** Instructions as text, in NVIDIA's customary syntax: `@!P0 FADD.SAT R0, -|R1|, c[0x1][0x10]`. */

import { shortestDecimal } from "../../../ir/bits.js";
import { hex } from "../../../support/bytes.js";
import { specialRegisterName } from "./choices.js";
import { INSTRUCTION_BYTES, type Instruction, type Operand, PT, RZ } from "./instruction.js";

function predicateName(index: number): string {
  return index === PT ? "PT" : `P${index}`;
}

/** The shortest decimal that reads back as the same float. */
function formatFloat({ kind, value: bits }: Operand): string {
  const view = new DataView(new ArrayBuffer(8));
  view.setUint32(0, bits);
  const value = kind === "double" ? view.getFloat64(0) : view.getFloat32(0);
  if (Number.isNaN(value)) return hex(bits);
  if (!Number.isFinite(value)) return value < 0 ? "-INF" : "+INF";
  if (Object.is(value, -0)) return "-0";
  return kind === "float" ? shortestDecimal(value, 32) : String(value);
}

function formatAddress({ register, value }: Operand): string {
  if (register === RZ) return `[${hex(value)}]`;
  return value === 0 ? `[R${register}]` : `[R${register}${value < 0 ? "" : "+"}${hex(value)}]`;
}

function formatSource(operand: Operand, next: number): string {
  switch (operand.kind) {
    case "register":
      return operand.register === RZ ? "RZ" : `R${operand.register}`;
    case "predicate":
      return predicateName(operand.register);
    case "special":
      return `SR_${specialRegisterName(operand.register)}`;
    case "integer":
      return hex(operand.value);
    case "float":
    case "double":
      return formatFloat(operand);
    case "target":
      return hex(next + operand.value);
    case "constant":
      return `c[${hex(operand.bank)}]${formatAddress(operand)}`;
    case "memory":
      return formatAddress(operand);
    case "attribute":
      return `a${formatAddress(operand)}`;
  }
}

function formatOperand(operand: Operand, next: number): string {
  let text = formatSource(operand, next);
  if (operand.absolute) text = `|${text}|`;
  if (operand.negate) text = text.startsWith("-") ? `-(${text})` : `-${text}`;
  if (operand.invert) text = (operand.kind === "predicate" ? "!" : "~") + text;
  return operand.whole ? text : `${text}.${operand.part}`;
}

export function formatInstruction(instruction: Instruction): string {
  let text: string = instruction.mnemonic;
  for (const modifier of instruction.layout.modifiers.values()) {
    const name = instruction.nameOf(modifier);
    if (name === undefined ? instruction.has(modifier.key) : name !== modifier.silent)
      text += `.${name ?? modifier.key}`;
  }
  const { guard, guardInverted } = instruction;
  if (guard !== PT || guardInverted) text = `@${guardInverted ? "!" : ""}${predicateName(guard)} ${text}`;
  const next = instruction.offset + INSTRUCTION_BYTES;
  return `${text} ${instruction.operands.map((operand) => formatOperand(operand, next)).join(", ")}`.trimEnd();
}

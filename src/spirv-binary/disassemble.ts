/** Prints a SPIR-V binary as text that spirv-as reads back, unless it has an opcode that enums.ts does not name. */

import { shortestDecimal } from "../ir/bits.js";
import type { Binary, Instruction } from "./binary.js";
import { GlslStd450, SpvOp } from "./enums.js";
import { enumKindOf, nameOf, opcodeName, Role } from "./grammar.js";
import { decodeString, stringEnd } from "./words.js";

/** One line for each of `binary.instructions`. */
export function disassemble(binary: Binary): string[] {
  const names = friendlyNames(binary);
  const idText = (id: number): string => `%${names.get(id) ?? id}`;
  return binary.instructions.map((instruction) => {
    const parts = [opcodeName(instruction.opcode)];
    if (instruction.type !== 0) parts.push(idText(instruction.type));
    parts.push(...operandTexts(binary, instruction, idText));
    const result = instruction.result === 0 ? "" : `${idText(instruction.result)} = `;
    return result.padStart(12) + parts.join(" ");
  });
}

function operandTexts(binary: Binary, instruction: Instruction, idText: (id: number) => string): string[] {
  const { words, roles } = binary;
  const { opcode, operands, end } = instruction;
  if (opcode === SpvOp.Constant || opcode === SpvOp.SpecConstant) {
    return [numberText(binary, instruction.type, operands)];
  }
  const texts: string[] = [];
  for (let at = operands; at < end; ) {
    const word = words[at]!;
    const role = roles[at]!;
    let next = at + 1;
    if (role === Role.Id) {
      texts.push(idText(word));
    } else if (role === Role.String) {
      texts.push(`"${decodeString(words, at).replace(/["\\]/g, "\\$&")}"`);
      next = stringEnd(words, at, end);
    } else if (role === Role.Opcode) {
      texts.push(nameOf(SpvOp, word));
    } else if (role >= Role.FirstEnum) {
      texts.push(enumerantText(role, word));
    } else if (opcode === SpvOp.Switch) {
      texts.push(numberText(binary, binary.definitions[words[operands]!]!.type, at));
      if (roles[next] === Role.Word) next++;
    } else {
      texts.push(at === operands + 1 && opcode === SpvOp.ExtInst ? extendedName(binary, instruction) : String(word));
    }
    at = next;
  }
  return texts;
}

/** spirv-as takes a number for a non-semantic instruction, and for any other only as a raw word. */
function extendedName({ words, definitions }: Binary, { operands }: Instruction): string {
  const set = decodeString(words, definitions[words[operands]!]!.operands);
  const number = words[operands + 1]!;
  if (set === "GLSL.std.450") return nameOf(GlslStd450, number);
  return set.startsWith("NonSemantic.") ? String(number) : `!${number}`;
}

function enumerantText(role: number, value: number): string {
  const { members, isMask } = enumKindOf(role);
  const names = isMask && value !== 0 ? [] : [nameOf(members, value)];
  for (let bits = isMask ? value : 0; bits !== 0; bits &= bits - 1) names.push(nameOf(members, (bits & -bits) >>> 0));
  return names.some((name) => /^\d+$/.test(name)) ? `!${value}` : names.join("|");
}

function numberText({ words, definitions }: Binary, typeId: number, at: number): string {
  const type = definitions[typeId]!;
  const width = words[type.operands]!;
  const bits = BigInt(words[at]!) | (width > 32 ? BigInt(words[at + 1]!) << 32n : 0n);
  if (type.opcode === SpvOp.TypeFloat) return floatText(bits, width);
  return String(words[type.operands + 1] === 1 ? BigInt.asIntN(width, bits) : bits);
}

const FRACTION_BITS: Readonly<Record<number, number>> = { 16: 10, 32: 23, 64: 52 };

/** Decimal where that is exact. spirv-as spells infinities and NaNs as hex floats with the exponent after the last. */
function floatText(bits: bigint, width: number): string {
  const fractionBits = FRACTION_BITS[width];
  if (fractionBits === undefined) return `!${bits}`;
  const bias = 2 ** (width - fractionBits - 2) - 1;
  const sign = bits >> BigInt(width - 1) === 0n ? "" : "-";
  const exponent = Number(BigInt.asUintN(width - 1, bits) >> BigInt(fractionBits)) - bias;
  const fraction = BigInt.asUintN(fractionBits, bits);
  const isSubnormal = exponent === -bias;
  if (exponent > bias || (isSubnormal && fraction !== 0n)) {
    const digits = Math.ceil(fractionBits / 4);
    const hex = (fraction << BigInt(4 * digits - fractionBits)).toString(16).padStart(digits, "0");
    return isSubnormal ? `${sign}0x0.${hex}p${exponent + 1}` : `${sign}0x1.${hex}p+${exponent}`;
  }
  const value = isSubnormal ? 0 : (1 + Number(fraction) / 2 ** fractionBits) * 2 ** exponent;
  return sign + (width === 32 ? shortestDecimal(value, 32) : String(value));
}

/** Names for ids, from OpName and from the shape of simple types and constants. */
function friendlyNames(binary: Binary): Map<number, string> {
  const names = new Map<number, string>();
  const taken = new Set<string>();
  for (const instruction of binary.instructions) {
    const isName = instruction.opcode === SpvOp.Name;
    const id = isName ? binary.words[instruction.operands]! : instruction.result;
    const wanted = isName
      ? decodeString(binary.words, instruction.operands + 1)
      : shapeName(binary, instruction, names);
    if (!wanted || names.has(id)) continue;
    let name = wanted.replace(/\W/g, "_").replace(/^\d/, "_$&");
    while (taken.has(name)) name += `_${id}`;
    taken.add(name);
    names.set(id, name);
  }
  return names;
}

function shapeName(binary: Binary, instruction: Instruction, names: Map<number, string>): string | undefined {
  const first = binary.words[instruction.operands]!;
  const second = binary.words[instruction.operands + 1]!;
  switch (instruction.opcode) {
    case SpvOp.TypeVoid:
      return "void";
    case SpvOp.TypeBool:
      return "bool";
    case SpvOp.TypeInt:
      return `${second === 0 ? "u" : "i"}${first}`;
    case SpvOp.TypeFloat:
      return `f${first}`;
    case SpvOp.TypeVector:
      return `${names.get(first)}x${second}`;
    case SpvOp.TypePointer:
      return names.has(second) ? `ptr_${names.get(second)}` : undefined;
    case SpvOp.ConstantTrue:
      return "true";
    case SpvOp.ConstantFalse:
      return "false";
    case SpvOp.Constant: {
      const value = numberText(binary, instruction.type, instruction.operands);
      return `${names.get(instruction.type)}_${value.replace("-", "n")}`;
    }
    default:
      return undefined;
  }
}

/** The vector ALU and interpolation in LLVM's syntax. */

import { hex } from "../../../support/bytes.js";
import { times } from "../../../support/lists.js";
import {
  dppFields,
  interpolationFields,
  sdwaResultPart,
  sdwaResultRest,
  sdwaSignExtends,
  sdwaSourcePart,
} from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import { movesBits, Trait } from "../isa/opcode.js";
import { isInlineFloat, isInlineInteger, Operand } from "../isa/operands.js";
import { flags, line, operandText, registers } from "./operands.js";

const OUTPUT_MODIFIERS = ["", " mul:2", " mul:4", " div:2"];
const SDWA_PARTS = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const SDWA_RESTS = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const ROW_PATTERNS: Record<number, string> = {
  16: "row_shl",
  17: "row_shr",
  18: "row_ror",
  21: "row_share",
  22: "row_xmask",
};

/** The suffix tells the encodings of an opcode apart, so one with a single encoding has none. */
function mnemonic({ opcode, encoding, extension, isGfx7 }: Instruction): string {
  if (extension !== "none") return `${opcode.name}_${extension === "sdwa" ? "sdwa" : "dpp"}`;
  const hasOneEncoding = opcode.encoding.startsWith("VOP3") || opcode.traits & (Trait.short | Trait.lane);
  if (hasOneEncoding || (opcode.sources.length === 0 && !isGfx7)) return opcode.name;
  return `${opcode.name}_${encoding === "VOP3" ? "e64" : "e32"}`;
}

function withSign(text: string, operand: number, neg: boolean, abs: boolean): string {
  if (abs) return `${neg ? "-" : ""}|${text}|`;
  if (!neg) return text;
  return isInlineInteger(operand) || isInlineFloat(operand) || operand === Operand.literal
    ? `neg(${text})`
    : `-${text}`;
}

function sourceText(inst: Instruction, index: number, waveSize: number): string {
  const [kind, operand] = [inst.opcode.sources[index]!, inst.source(index)];
  const text = operandText(operand, kind, inst.literal, waveSize);
  if (kind === "mix") return withSign(text, operand, bit(inst.neg, index), bit(inst.negHi, index));
  if (inst.encoding === "VOP3P") return text;
  if (inst.extension === "sdwa" && index < 2 && sdwaSignExtends(inst, index)) return `sext(${text})`;
  // LLVM reads the `neg` bit of an integer source as a sign extension.
  if (kind.startsWith("b") && bit(inst.neg, index) && !movesBits(inst.opcode)) return `sext(${text})`;
  return withSign(text, operand, bit(inst.neg, index), bit(inst.abs, index));
}

function bitList(name: string, value: number, indexes: readonly number[], usual = false): string {
  if (indexes.every((index) => bit(value, index) === usual)) return "";
  return ` ${name}:[${indexes.map((index) => bits(value, index, 1)).join(",")}]`;
}

function halfSelectors(inst: Instruction): string {
  const { sources, name } = inst.opcode;
  const indexes = sources.map((_, index) => index);
  if (inst.encoding !== "VOP3P")
    return bitList("op_sel", inst.opSel, name.includes("permlane") ? [0, 1] : [...indexes, 3]);
  const isMix = sources[0] === "mix";
  const selectors = bitList("op_sel", inst.opSel, indexes) + bitList("op_sel_hi", inst.opSelHi, indexes, !isMix);
  return isMix ? selectors : selectors + bitList("neg_lo", inst.neg, indexes) + bitList("neg_hi", inst.negHi, indexes);
}

function sdwaText(inst: Instruction): string {
  const sources = inst.opcode.sources
    .slice(0, 2)
    .map((_, index) => ` src${index}_sel:${SDWA_PARTS[sdwaSourcePart(inst, index)]}`);
  const result = ` dst_sel:${SDWA_PARTS[sdwaResultPart(inst)]} dst_unused:${SDWA_RESTS[sdwaResultRest(inst)]}`;
  return (inst.encoding === "VOPC" ? "" : result) + sources.join("");
}

function selectorList(value: number, count: number, width: number): string {
  return `[${times(count, (index) => bits(value, index * width, width)).join(",")}]`;
}

function dppPattern(control: number): string {
  if (control < 0x100) return `quad_perm:${selectorList(control, 4, 2)}`;
  if (control === 0x140 || control === 0x141) return control === 0x140 ? "row_mirror" : "row_half_mirror";
  const pattern = ROW_PATTERNS[control >> 4];
  return pattern ? `${pattern}:${control & 15}` : `invalid_dpp_ctrl:${hex(control)}`;
}

function dppText(inst: Instruction): string {
  const { control, rowMask, bankMask, boundControl, fetchInactive } = dppFields(inst);
  if (inst.extension === "dpp8") return ` dpp8:${selectorList(control, 8, 3)}${flags({ "fi:1": fetchInactive })}`;
  const masks = `row_mask:${hex(rowMask)} bank_mask:${hex(bankMask)}`;
  return ` ${dppPattern(control)} ${masks}${flags({ "bound_ctrl:1": boundControl, "fi:1": fetchInactive })}`;
}

function outputModifiers({ clamp, omod }: Instruction): string {
  return flags({ clamp }) + OUTPUT_MODIFIERS[omod];
}

export function vectorText(inst: Instruction, waveSize: number): string {
  const { results, sources, traits } = inst.opcode;
  if (sources[1] === "attr") return interpolationText(inst);
  const written = results.map((kind, index) => operandText(index === 0 ? inst.dst : inst.carryOut, kind, 0, waveSize));
  const shownSources = traits & Trait.mac ? sources.slice(0, 2) : sources;
  const operands = [
    ...written.slice(traits & Trait.exec ? 1 : 0),
    ...shownSources.map((_, index) => sourceText(inst, index, waveSize)),
  ];
  const extension = inst.extension === "none" ? "" : inst.extension === "sdwa" ? sdwaText(inst) : dppText(inst);
  return line(mnemonic(inst), operands, halfSelectors(inst) + outputModifiers(inst) + extension);
}

function interpolationText(inst: Instruction): string {
  const { result, source, parameter, attribute, channel, high } = interpolationFields(inst);
  const { sources } = inst.opcode;
  const coordinate = withSign(registers(source), source, bit(inst.neg, 1), bit(inst.abs, 1));
  const operands = [
    registers(result),
    sources[0] === "imm" ? (["p10", "p20", "p0"][parameter] ?? `invalid_param_${parameter}`) : coordinate,
    `attr${attribute}.${"xyzw"[channel]}`,
  ];
  if (sources.length > 2) operands.push(sourceText(inst, 2, 64));
  return line(mnemonic(inst), operands, flags({ high }) + outputModifiers(inst));
}

/** Scalar, buffer, flat and LDS memory in LLVM's syntax. */

import { popCount } from "../../../ir/bits.js";
import { hex } from "../../../support/bytes.js";
import { texelFormat } from "../descriptors/formats.js";
import { bufferFields, flatFields, ldsFields, scalarMemoryFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import { OPERAND_DWORDS, type OperandKind, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import { flags, immediate, line, named, registers } from "./operands.js";

const USUAL_FORMAT = 1;
const LAST_BUFFER_FORMAT = 77;
const BUFFER_DATA_FORMATS =
  "8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32 32_32_32_32".split(" ");
const BUFFER_NUMBER_FORMATS = "UNORM SNORM USCALED SSCALED UINT SINT SNORM_OGL FLOAT".split(" ");

function sized(operand: number, kind: OperandKind, extra = 0): string {
  return registers(operand, OPERAND_DWORDS[kind] + extra);
}

export function scalarMemoryText(inst: Instruction): string {
  const { name, results, sources } = inst.opcode;
  const { data, base, offset, scalarOffset, glc, dlc } = scalarMemoryFields(inst);
  const dataKind = sources[1] ?? results[0];
  const operands = dataKind === undefined ? [] : [dataKind === "imm" ? immediate(data) : sized(data, dataKind)];
  if (sources.length === 0) return line(name, operands);
  const isImmediate = scalarOffset === Operand.null && (offset !== 0 || inst.isGfx7);
  operands.push(
    sized(base, sources[0]!),
    isImmediate ? hex(inst.isGfx7 ? offset / 4 : offset) : registers(scalarOffset),
  );
  return line(name, operands, (isImmediate ? "" : named("offset", offset, hex)) + flags({ glc, dlc }));
}

/** LLVM names the channels of a packed format from the highest. */
function formatText(code: number): string {
  if (code === USUAL_FORMAT) return "";
  if (code > LAST_BUFFER_FORMAT) return ` format:${code}`;
  const format = texelFormat(code);
  const name = format
    ? [...format.channels.toReversed(), format.number.replace(/.FLOAT/, "FLOAT")].join("_")
    : "INVALID";
  return ` format:[BUF_FMT_${name}]`;
}

function gfx7FormatText(code: number): string {
  const data = code >> 3 === 0 ? "INVALID" : (BUFFER_DATA_FORMATS[(code >> 3) - 1] ?? "RESERVED_15");
  return ` format:[BUF_DATA_FORMAT_${data},BUF_NUM_FORMAT_${BUFFER_NUMBER_FORMATS[code & 7]}]`;
}

export function bufferText(inst: Instruction): string {
  const { name, results, sources } = inst.opcode;
  const dataKind = sources[0] ?? results[0];
  if (dataKind === undefined) return name;
  const { data, address, descriptor, scalarOffset, offset, format, idxen, offen, addr64, glc, slc, dlc, lds, tfe } =
    bufferFields(inst);
  const operands = [
    ...(lds ? [] : [sized(data, dataKind, Number(tfe))]),
    idxen || offen || addr64 ? registers(address, addr64 ? 2 : Number(idxen) + Number(offen)) : "off",
    registers(descriptor, 4),
    registers(scalarOffset),
  ];
  const addressing =
    (inst.encoding === "MTBUF" ? (inst.isGfx7 ? gfx7FormatText : formatText)(format) : "") +
    flags({ idxen, offen, addr64 });
  return line(name, operands, addressing + named("offset", offset) + flags({ glc, slc, dlc, lds, tfe }));
}

export function flatText(inst: Instruction): string {
  const { name, results, sources, traits } = inst.opcode;
  const { result, data, address, scalarAddress, offset, glc, slc, dlc, lds } = flatFields(inst);
  const isScratch = inst.encoding === "SCRATCH";
  const hasScalar = inst.encoding !== "FLAT" && scalarAddress !== Operand.null;
  const operands: string[] = [];
  if (results.length > 0 && !lds && (glc || (traits & Trait.atomic) === 0)) operands.push(sized(result, results[0]!));
  if (isScratch) operands.push(hasScalar ? "off" : registers(address));
  else if (!name.endsWith("addtid")) operands.push(registers(address, hasScalar ? 1 : 2));
  if (sources.length > 0) operands.push(sized(data, sources[0]!));
  if (inst.encoding !== "FLAT") {
    operands.push(hasScalar && scalarAddress !== Operand.execHi ? registers(scalarAddress, isScratch ? 1 : 2) : "off");
  }
  return line(name, operands, named("offset", offset) + flags({ glc, slc, dlc, lds }));
}

export function ldsText(inst: Instruction): string {
  const { name, results, sources, traits } = inst.opcode;
  if (name === "ds_nop" && inst.isGfx7) return name;
  const { result, address, data0, data1, offset, offset0, offset1, gds } = ldsFields(inst);
  const fields = sources[0] === "addr" ? [address, data0, data1] : [data0];
  const operands = [
    ...results.map((kind) => sized(result, kind)),
    ...sources.map((kind, index) => sized(fields[index]!, kind)),
  ];
  // Several patterns have the same letters. LLVM lists RDNA2's so all the same.
  const isPlain = inst.isGfx7 && offset < 0x8000 && ((offset & (offset >> 5)) | (~offset & (offset >> 10))) & 31;
  const offsets =
    traits & Trait.pair
      ? named("offset0", offset0) + named("offset1", offset1)
      : named("offset", offset, name === "ds_swizzle_b32" && !isPlain ? swizzleText : String);
  return line(name, operands, offsets + flags({ gds }));
}

function swizzleText(pattern: number): string {
  if (pattern >> 8 === 0x80) return `swizzle(QUAD_PERM,${[0, 2, 4, 6].map((low) => bits(pattern, low, 2)).join(",")})`;
  if (pattern >= 0x8000) return String(pattern);
  const [and, or, xor] = [bits(pattern, 0, 5), bits(pattern, 5, 5), bits(pattern, 10, 5)];
  if (and === 31 && or === 0 && popCount(xor) === 1) return `swizzle(SWAP,${xor})`;
  if (and === 31 && or === 0 && xor > 0 && popCount(xor + 1) === 1) return `swizzle(REVERSE,${xor + 1})`;
  const group = 32 - and;
  if (group > 1 && popCount(group) === 1 && or < group && xor === 0) return `swizzle(BROADCAST,${group},${or})`;
  // Each bit of the lane becomes 0 or 1, or is preserved or inverted.
  const [fromZero, fromOne] = [or ^ xor, (and | or) ^ xor];
  const letters = [4, 3, 2, 1, 0].map(
    (index) => "0pi1"[Number(bit(fromZero, index)) * 2 + Number(bit(fromOne, index))],
  );
  return `swizzle(BITMASK_PERM,"${letters.join("")}")`;
}

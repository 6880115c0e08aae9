/**
 * Everything that happens to a vector instruction's sources and result on the way: DPP, SDWA, `op_sel`, `neg`, `abs`,
 * `omod` and the clamp of floats. Meanings see none of it.
 *
 * A 16-bit integer is held in a word, extended as its mnemonic says. A 16-bit float is an f32; see `halves.ts`.
 */

import { f16ToBits } from "../../../ir/bits.js";
import type { Inst } from "../../../ir/inst.js";
import { F32, F64, U32, U64 } from "../../../ir/types.js";
import { SdwaPart, SdwaRest, sdwaResultPart, sdwaResultRest, sdwaSignExtends, sdwaSourcePart } from "../isa/fields.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { movesBits } from "../isa/opcode.js";
import { INLINE_FLOATS, isInlineFloat, Operand } from "../isa/operands.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Lifter } from "../lift/lifter.js";
import { passed } from "./denormals.js";
import { dppWrites, readDppSource } from "./dpp.js";
import { appliesOmod, clampKeepsNan, roundingMode } from "./float-mode.js";
import { packHalves, unpackHalf } from "./halves.js";
import { roundedHalf } from "./rounding.js";

export const OMOD_FACTORS = [1, 2, 4, 0.5];
const DESTINATION = 3;

/** How a meaning wants its 16-bit operands. */
export interface Narrow {
  /** Integers are sign-extended. */
  readonly signed: boolean;
  /** Floats stay 16 bits wide, where the host has that type. */
  readonly native: boolean;
}

export const WIDENED: Narrow = { signed: false, native: false };

/** A source, as its kind in the opcode's row says. For a packed one, `half` chooses the low or the high result. */
export function readSource(cx: Lifter, inst: Instruction, index: number, narrow = WIDENED, half = 0): Inst {
  const { b } = cx;
  const operand = inst.source(index);
  switch (inst.opcode.sources[index]) {
    case "f32":
      return withSign(b, inst, index, readSingle(cx, inst, index));
    case "f64":
      return withSign(b, inst, index, b.bitcast(F64, passed(cx, inst, "source", 64, readDouble(cx, inst, operand))));
    case "f16":
      return withSign(b, inst, index, readHalf(cx, inst, index, Number(bit(inst.opSel, index)), narrow.native));
    case "b16":
      return b.extend(readWord(cx, inst, index), bit(inst.opSel, index) ? 16 : 0, 16, narrow.signed);
    case "b64":
      return cx.read64(operand);
    case "mask":
      return cx.readLaneBit(operand);
    case "b16x2":
      return b.extend(readWord(cx, inst, index), packedHalf(inst, index, half) * 16, 16, narrow.signed);
    case "f16x2": {
      const value = readHalf(cx, inst, index, packedHalf(inst, index, half), narrow.native);
      return bit(half === 1 && inst.encoding === "VOP3P" ? inst.negHi : inst.neg, index) ? b.fneg(value) : value;
    }
    case "mix":
      return readMixed(cx, inst, index);
    default: {
      const word = readWord(cx, inst, index);
      return (inst.abs | inst.neg) !== 0 && movesBits(inst.opcode) ? withSignBit(b, inst, index, word, 31) : word;
    }
  }
}

/** The bits of a 16-bit float source, in the low half of a word. */
export function readHalfBits(cx: Lifter, inst: Instruction, index: number): Inst {
  const half = cx.b.field(readHalvesWord(cx, inst, index), bit(inst.opSel, index) ? 16 : 0, 16);
  return withSignBit(cx.b, inst, index, half, 15);
}

function readWord(cx: Lifter, inst: Instruction, index: number): Inst {
  if (inst.extension === "none") return cx.read(inst.source(index));
  if (inst.extension !== "sdwa") return index === 0 ? readDppSource(cx, inst) : cx.read(inst.source(index));
  return selectPart(cx, inst, index, cx.read(inst.source(index)));
}

export function selectPart(cx: Lifter, inst: Instruction, index: number, word: Inst): Inst {
  const part = index < 2 ? sdwaSourcePart(inst, index) : SdwaPart.dword;
  if (part === SdwaPart.dword) return word;
  const [offset, count] = partBits(cx, part);
  return cx.b.extend(word, offset, count, sdwaSignExtends(inst, index));
}

function partBits(cx: Lifter, part: number): [offset: number, count: number] {
  if (part > SdwaPart.dword) throw cx.invalid("its SDWA word selects no part of a register");
  return part < SdwaPart.word0 ? [part * 8, 8] : [(part - SdwaPart.word0) * 16, 16];
}

/** For an f16 operand, an inline float is a half in the low 16 bits. GCN has only those of 32. */
function readHalvesWord(cx: Lifter, inst: Instruction, index: number): Inst {
  const operand = inst.source(index);
  if (!isInlineFloat(operand) || inst.isGfx7) return readWord(cx, inst, index);
  const word = cx.b.u32(f16ToBits(INLINE_FLOATS[operand - Operand.firstFloat]!));
  return inst.extension === "sdwa" ? selectPart(cx, inst, index, word) : word;
}

function readHalf(cx: Lifter, inst: Instruction, index: number, half: number, native: boolean): Inst {
  const word = passed(cx, inst, "source", 16, readHalvesWord(cx, inst, index));
  return unpackHalf(cx.b, word, half, native && cx.b.features.shaderFloat16);
}

function readSingle(cx: Lifter, inst: Instruction, index: number): Inst {
  return cx.b.bitcast(F32, passed(cx, inst, "source", 32, readWord(cx, inst, index)));
}

/** A literal is the high word of a double. */
function readDouble(cx: Lifter, inst: Instruction, operand: number): Inst {
  return operand === Operand.literal ? cx.b.pack64(cx.b.u32(0), cx.b.u32(inst.literal)) : cx.read64(operand);
}

function packedHalf(inst: Instruction, index: number, half: number): number {
  return inst.encoding === "VOP3P" ? Number(bit(half === 1 ? inst.opSelHi : inst.opSel, index)) : half;
}

/** In the `mix` opcodes `op_sel_hi` says that a source is a half, and `neg_hi` means `abs`. */
function readMixed(cx: Lifter, inst: Instruction, index: number): Inst {
  const { b } = cx;
  let value = bit(inst.opSelHi, index)
    ? readHalf(cx, inst, index, Number(bit(inst.opSel, index)), false)
    : readSingle(cx, inst, index);
  if (bit(inst.negHi, index)) value = b.fabs(value);
  return bit(inst.neg, index) ? b.fneg(value) : value;
}

export function withSign(b: Arithmetic, inst: Instruction, index: number, value: Inst): Inst {
  const magnitude = bit(inst.abs, index) ? b.fabs(value) : value;
  return bit(inst.neg, index) ? b.fneg(magnitude) : magnitude;
}

/** On a move or select the modifiers touch the sign bit alone, whatever the other bits mean. */
function withSignBit(b: Arithmetic, inst: Instruction, index: number, word: Inst, sign: number): Inst {
  const magnitude = bit(inst.abs, index) ? b.bitAnd(word, ~(1 << sign)) : word;
  return bit(inst.neg, index) ? b.bitXor(magnitude, 1 << sign) : magnitude;
}

/** Writes the first result, as its kind in the opcode's row says. A packed one has a `high` half too. */
export function writeResult(cx: Lifter, inst: Instruction, value: Inst, high?: Inst): void {
  const { b } = cx;
  const kind = inst.opcode.results[0];
  if (kind === "mask") {
    if (inst.opcode.results.length > 1) cx.writeLaneBit(inst.carryOut, value);
    cx.writeLaneBit(inst.dst, inst.extension === "dpp16" ? b.and(dppWrites(cx, inst), value) : value);
  } else if (kind === "f64" || kind === "b64") {
    cx.write64(
      inst.dst,
      kind === "b64" ? value : passed(cx, inst, "result", 64, b.bitcast(U64, withOutputModifiers(cx, inst, value))),
    );
  } else {
    const word = resultWord(cx, inst, value, high);
    const hasHalves = kind === "f16" || kind === "f16x2";
    writeWord(cx, inst, hasHalves ? passed(cx, inst, "result", 16, word) : word, kind === "f16" || kind === "b16");
  }
}

function resultWord(cx: Lifter, inst: Instruction, value: Inst, high: Inst | undefined): Inst {
  const { b } = cx;
  if (value.type.kind !== "float") return high === undefined ? value : b.pack16(value, high);
  const modified = withOutputModifiers(cx, inst, value);
  if (inst.opcode.results[0] === "f32") return passed(cx, inst, "result", 32, b.bitcast(U32, modified));
  const upper = high && withOutputModifiers(cx, inst, high);
  const mode = roundingMode(cx, 16);
  if (mode === undefined || value.type !== F32) return packHalves(b, modified, upper);
  return upper ? b.pack16(roundedHalf(b, mode, modified), roundedHalf(b, mode, upper)) : roundedHalf(b, mode, modified);
}

export function withOutputModifiers(cx: Lifter, inst: Instruction, result: Inst): Inst {
  const { b } = cx;
  let value = result;
  if (inst.omod !== 0 && appliesOmod(cx, inst.opcode.results[0] === "f32")) {
    // Adding zero turns -0 into +0, as the hardware does here.
    const factor = OMOD_FACTORS[inst.omod]!;
    value = b.features.fusedFma ? b.fma(value, factor, 0) : b.fadd(b.fmul(value, factor), 0);
  }
  if (!inst.clamp) return value;
  const clamped = b.fclamp(value, 0, 1);
  return clampKeepsNan(cx) ? b.select(b.isNan(value), value, clamped) : clamped;
}

/** A 16-bit result leaves the other half of its register alone, but GCN clears that. */
function writeWord(cx: Lifter, inst: Instruction, result: Inst, isHalf: boolean): void {
  const { b } = cx;
  let word = result;
  if (inst.extension === "sdwa") {
    word = placePart(cx, inst, isHalf ? b.field(result, 0, 16) : result);
  } else if (isHalf && inst.isGfx7) {
    word = b.field(result, 0, 16);
  } else if (isHalf) {
    const isHigh = inst.encoding === "VOP3P" ? inst.name === "v_fma_mixhi_f16" : bit(inst.opSel, DESTINATION);
    word = b.insert(cx.read(inst.dst), result, isHigh ? 16 : 0, 16);
  }

  cx.writeVector(inst.dst, word, inst.extension === "dpp16" ? dppWrites(cx, inst) : undefined);
}

/** `old` reads what the destination holds. */
export function placePart(cx: Lifter, inst: Instruction, result: Inst, old = (): Inst => cx.read(inst.dst)): Inst {
  const { b } = cx;
  const part = sdwaResultPart(inst);
  if (part === SdwaPart.dword) return result;
  const [offset, count] = partBits(cx, part);
  const rest = sdwaResultRest(inst);
  if (rest === SdwaRest.signExtend) return b.shl(b.signedField(result, 0, count), offset);
  return b.insert(rest === SdwaRest.preserve ? old() : b.u32(0), result, offset, count);
}

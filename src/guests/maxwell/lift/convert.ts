/** Conversions between floats and integers of every width. They saturate, where SPIR-V's are undefined. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { F32, F64, type ScalarType, U32, U64 } from "../../../ir/types.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { setFloatFlags, setIntegerFlags, setIntegerResult } from "./conditions.js";
import type { Context, Lifts } from "./context.js";
import { saturate, setFloatResult } from "./float.js";
import { packHalves, unpackHalves } from "./half.js";
import { type Residue, redirect, stepBits } from "./rounding.js";

const INTEGRAL: Readonly<Record<string, Op>> = {
  RN: op.roundEven,
  ROUND: op.roundEven,
  RM: op.floor,
  FLOOR: op.floor,
  RP: op.ceil,
  CEIL: op.ceil,
  RZ: op.trunc,
  TRUNC: op.trunc,
};

interface IntegerFormat {
  signed: boolean;
  bits: number;
  /** One more than the largest value. */
  end: number;
  lowest: number;
}

function integerFormat(name: string): IntegerFormat {
  const signed = name[0] === "S";
  const bits = Number(name.slice(1));
  const end = 2 ** (signed ? bits - 1 : bits);
  return { signed, bits, end, lowest: signed ? -end : 0 };
}

/** The source of F2F or F2I. A half is widened, which is exact. */
function readFloat(cx: Context, instruction: Instruction): Inst {
  const operand = instruction.operands[1]!;
  const from = instruction.choice("from");
  if (from !== "F16") return cx.float(operand, from === "F64" ? F64 : F32);
  const word = operand.kind === "float" ? cx.b.u32(((operand.value >>> 12) & 0xffff) * 0x10001) : cx.word(operand);
  return cx.signed(operand, unpackHalves(cx, word)[operand.part === "H1" ? 1 : 0]);
}

function residueOf(b: Builder, exact: Inst, rounded: Inst): Residue {
  return { above: b.op(op.fogt, exact, rounded), below: b.op(op.folt, exact, rounded) };
}

/** Drivers take a conversion there and back for no conversion at all, so the sign goes round it as an integer. */
function widened(b: Builder, single: Inst): Inst {
  const bits = b.bitcast(U32, single);
  const magnitude = b.convert(op.fconvert, F64, b.bitcast(F32, b.op(op.bitAnd, bits, b.u32(0x7fffffff))));
  return b.select(b.op(op.slt, bits, b.u32(0)), b.op(op.fneg, magnitude), magnitude);
}

/** Writes a single as a half. The upper half of the register is cleared. */
function setHalfResult(cx: Context, instruction: Instruction, mode: string, value: Inst): void {
  const { b } = cx;
  const single = saturate(b, instruction, value);
  const near = packHalves(cx, single, b.f32(0));
  setFloatFlags(cx, instruction, single);
  if (mode === "RN") cx.setResult(instruction, near);
  else cx.setResult(instruction, stepBits(b, mode, near, 15, residueOf(b, single, unpackHalves(cx, near)[0])));
}

function floatToFloat(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const to = instruction.choice("to");
  const mode = instruction.choice("round")!;
  let value = readFloat(cx, instruction);
  if (to === instruction.choice("from") && instruction.has("INTEGRAL")) value = b.op(INTEGRAL[mode]!, value);
  if (value.type === F64 && to !== "F64") {
    const near = b.convert(op.fconvert, F32, value);
    value = mode === "RN" ? near : redirect(b, mode, near, residueOf(b, value, widened(b, near)));
  }
  if (to === "F16") setHalfResult(cx, instruction, mode, value);
  else setFloatResult(cx, instruction, b.convert(op.fconvert, to === "F64" ? F64 : F32, value));
}

/** Converts a float that has no fraction, or is to lose it. A NaN gives the lowest value. */
function toSaturatedInteger(b: Builder, value: Inst, format: IntegerFormat): Inst {
  const type = format.bits === 64 ? U64 : U32;
  const precision = value.type === F64 ? 53 : 24;
  const gap = Math.max(1, format.end / 2 ** precision);
  const clamped = b.op(op.nclamp, value, b.float(value.type, format.lowest), b.float(value.type, format.end - gap));
  const converted = b.convert(format.signed ? op.ftos : op.ftou, type, clamped);
  if (gap === 1) return converted;
  return b.select(
    b.op(op.foge, value, b.float(value.type, format.end)),
    b.int(type, BigInt(format.end) - 1n),
    converted,
  );
}

function floatToInteger(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const format = integerFormat(instruction.choice("to")!);
  const source = readFloat(cx, instruction);
  const mode = instruction.choice("integerRound")!;
  const integral = mode === "TRUNC" ? source : b.op(INTEGRAL[mode]!, source);
  const hostSaturates = cx.host.profile.features.saturatingConversions && source.type === F32 && format.bits === 32;
  let result = hostSaturates
    ? b.convert(format.signed ? op.ftos : op.ftou, U32, integral)
    : toSaturatedInteger(b, integral, format);
  // A NaN gives 0, unless either side has 64 bits: then it gives the top bit alone.
  const wide = source.type === F64 || format.bits === 64;
  if (wide !== format.signed && !hostSaturates) {
    result = b.select(b.op(op.isNan, source), b.int(result.type, wide ? 2 ** (format.bits - 1) : 0), result);
  }
  if (format.bits < 64) setIntegerFlags(cx, instruction, result);
  else cx.refuseFlags(instruction);
  cx.setResult(instruction, result);
}

/** The source of I2F or I2I, extended to 32 bits or more, before its modifiers. */
function readInteger(cx: Context, operand: Operand, { signed, bits }: IntegerFormat): Inst {
  const { b } = cx;
  if (bits === 64) return cx.pair(operand);
  if (bits === 32) return cx.word(operand);
  const offset = Math.min(8 * Number(operand.part![1]), 32 - bits);
  return b.op(signed ? op.sbfe : op.ubfe, cx.word(operand), b.u32(offset), b.u32(bits));
}

function roundedToFloat(b: Builder, mode: string, type: ScalarType, value: Inst, signed: boolean): Inst {
  const near = b.convert(signed ? op.stof : op.utof, type, value);
  if (mode === "RN" || (type === F64 && value.type === U32)) return near;
  const format = integerFormat(`${signed ? "S" : "U"}${value.type === U64 ? 64 : 32}`);
  const back = toSaturatedInteger(b, near, format);
  const pastEnd = b.op(op.foge, near, b.float(type, format.end));
  const above = b.op(signed ? op.sgt : op.ugt, value, back);
  return redirect(b, mode, near, { above, below: b.or(pastEnd, b.op(signed ? op.slt : op.ult, value, back)) });
}

const MIRRORED: Readonly<Record<string, string>> = { RM: "RP", RP: "RM" };

/** A signed operand is negated in its own width, so the least value stays negative. An unsigned one gains a sign. */
function integerToFloat(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const operand = instruction.operands[1]!;
  const format = integerFormat(instruction.choice("from")!);
  const to = instruction.choice("to");
  const mode = instruction.choice("round")!;
  let value = readInteger(cx, operand, format);
  if (operand.absolute && format.signed) value = b.op(op.iabs, value);
  const type = to === "F64" ? F64 : F32;
  let result: Inst;
  if (operand.negate && !format.signed) {
    const magnitude = roundedToFloat(b, MIRRORED[mode] ?? mode, type, value, false);
    result = b.select(b.op(op.ieq, value, b.int(value.type, 0)), magnitude, b.op(op.fneg, magnitude));
  } else {
    if (operand.negate) value = b.op(op.ineg, value);
    const mayWrap = format.signed && format.bits < 32 && (operand.negate || operand.absolute);
    if (mayWrap) value = b.op(op.sbfe, value, b.u32(0), b.u32(format.bits));
    result = roundedToFloat(b, mode, type, value, format.signed);
  }
  if (to === "F16") setHalfResult(cx, instruction, mode, result);
  else setFloatResult(cx, instruction, result);
}

function integerToInteger(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const operand = instruction.operands[1]!;
  const from = integerFormat(instruction.choice("from")!);
  const to = integerFormat(instruction.choice("to")!);
  if (from.bits === 64 || to.bits === 64) throw cx.unsupported(instruction, "the hardware has no I2I of 64 bits");
  let value = readInteger(cx, operand, from);
  if (operand.absolute && from.signed) value = b.op(op.iabs, value);
  if (operand.negate) value = b.op(op.ineg, value);
  if (!instruction.has("SAT")) {
    if (to.bits < 32) value = b.op(op.bitAnd, value, b.u32(2 ** to.bits - 1));
  } else if (operand.negate || (from.signed && !operand.absolute)) {
    value = b.op(op.sclamp, value, b.u32(to.lowest), b.u32(Math.min(to.end, 2 ** 31) - 1));
  } else {
    value = b.op(op.umin, value, b.u32(to.end - 1));
  }
  setIntegerResult(cx, instruction, value);
}

export const conversionLifts: Lifts = {
  F2F: floatToFloat,
  F2I: floatToInteger,
  I2F: integerToFloat,
  I2I: integerToInteger,
};

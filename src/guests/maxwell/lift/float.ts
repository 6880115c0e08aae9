/** Single- and double-precision arithmetic. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { fmaOfHalves } from "../../../ir/two-sum.js";
import { F32, F64, type ScalarType, U64 } from "../../../ir/types.js";
import type { Instruction } from "../isa/instruction.js";
import { maxwellOp } from "../ops.js";
import { compareFloats, setBoolean, setFloatFlags, setPredicates } from "./conditions.js";
import type { Context, Lift, Lifts } from "./context.js";
import { flushes } from "./denormals.js";
import { roundedArithmetic } from "./rounding.js";

const SCALES: Readonly<Record<string, number>> = { D2: 0.5, D4: 0.25, D8: 0.125, M2: 2, M4: 4, M8: 8 };

const FUNCTIONS: Readonly<Record<string, Op>> = {
  COS: op.cos,
  SIN: op.sin,
  EX2: op.exp2,
  LG2: op.log2,
  RSQ: op.rsqrt,
  SQRT: op.sqrt,
};

/** Clamps to [0, 1] under `.SAT`, which turns a NaN into 0. */
export function saturate(b: Builder, instruction: Instruction, value: Inst): Inst {
  return instruction.has("SAT") ? b.op(op.nclamp, value, b.float(value.type, 0), b.float(value.type, 1)) : value;
}

/** x × y + z as the modifiers say. Under `.FMZ`, zero times anything is zero, as Direct3D 9 had it. */
export function multiplyAdd(b: Builder, instruction: Instruction, x: Inst, y: Inst, z?: Inst, ofHalves = false): Inst {
  const result =
    z && ofHalves ? fmaOfHalves(b, x, y, z) : roundedArithmetic(b, instruction.choice("round") ?? "RN", x, y, z);
  if (instruction.choice("denormal") !== "FMZ") return result;
  const zero = b.float(x.type, 0);
  return b.select(b.or(b.op(op.foeq, x, zero), b.op(op.foeq, y, zero)), z ?? zero, result);
}

export function setFloatResult(cx: Context, instruction: Instruction, value: Inst): void {
  const result = saturate(cx.b, instruction, cx.flushed(value));
  setFloatFlags(cx, instruction, result);
  cx.setResult(instruction, result);
}

/** Compilers move a float with its modifiers by adding it to -0, which without `.FTZ` changes no value. */
function add(type: ScalarType): Lift {
  return (cx, instruction) => {
    const x = cx.float(instruction.operands[1]!, type);
    const y = cx.float(instruction.operands[2]!, type);
    const mode = instruction.choice("round") ?? "RN";
    const identity = mode === "RN" && !flushes(instruction) ? cx.b.float(type, -0) : undefined;
    const sum = x === identity ? y : y === identity ? x : roundedArithmetic(cx.b, mode, x, undefined, y);
    setFloatResult(cx, instruction, sum);
  };
}

function multiply(type: ScalarType): Lift {
  return (cx, instruction) => {
    const { b } = cx;
    const [, x, y, z] = instruction.operands;
    const scale = SCALES[instruction.choice("scale") ?? ""];
    const first = scale ? b.op(op.fmul, cx.float(x!, type), b.f32(scale)) : cx.float(x!, type);
    const second = cx.float(y!, type);
    const mayInterpolate =
      cx.shader.stage === "fragment" &&
      !z &&
      instruction.choice("round") === "RZ" &&
      instruction.choice("denormal") !== "FMZ";
    const result = mayInterpolate
      ? b.op(maxwellOp.mulTowardZero, first, second)
      : multiplyAdd(b, instruction, first, second, z && cx.float(z, type));
    setFloatResult(cx, instruction, result);
  };
}

function minMax(type: ScalarType): Lift {
  return (cx, instruction) => {
    const { b } = cx;
    const x = cx.float(instruction.operands[1]!, type);
    const y = cx.float(instruction.operands[2]!, type);
    const isMinimum = cx.predicate(instruction.operands[3]!);
    setFloatResult(cx, instruction, b.select(isMinimum, b.op(op.nmin, x, y), b.op(op.nmax, x, y)));
  };
}

function comparison(type: ScalarType, finish: typeof setBoolean): Lift {
  return (cx, instruction) => {
    const x = cx.float(instruction.operands.at(-3)!, type);
    const y = cx.float(instruction.operands.at(-2)!, type);
    finish(cx, instruction, compareFloats(cx.b, instruction, x, y));
  };
}

function selectByComparison(cx: Context, instruction: Instruction): void {
  const [, x, y, z] = instruction.operands;
  const test = compareFloats(cx.b, instruction, cx.float(z!, F32), cx.b.f32(0));
  cx.setResult(instruction, cx.b.select(test, cx.word(x!), cx.word(y!)));
}

function specialFunction(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const name = instruction.choice("function")!;
  const source = cx.float(instruction.operands[1]!, F32);
  const apply = (base: string, x: Inst): Inst =>
    base === "RCP" ? b.op(op.fdiv, b.float(x.type, 1), x) : b.op(FUNCTIONS[base]!, x);
  if (!name.endsWith("64H")) {
    setFloatResult(cx, instruction, apply(name, source));
    return;
  }
  // A first guess at a double, from its upper word to the result's.
  const double = b.bitcast(F64, b.pack64(b.u32(0), cx.bits(source)));
  cx.setResult(instruction, b.high32(b.bitcast(U64, apply(name.slice(0, 3), double))));
}

/**
 * Asks whether a division needs its slow path, which is right for every operand. The quick one is kept for operands
 * so far from the ends of the range that no step of it can overflow or underflow.
 */
function checkDivision(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const extreme = (index: number): Inst => {
    const magnitude = b.op(op.fabs, cx.float(instruction.operands[index]!, F32));
    return b.or(b.op(op.fult, magnitude, b.f32(2 ** -30)), b.op(op.fugt, magnitude, b.f32(2 ** 30)));
  };
  cx.registers.setPredicate(instruction.operands[0]!.register, b.or(extreme(1), extreme(2)));
}

export const floatLifts: Lifts = {
  FADD: add(F32),
  FADD32I: add(F32),
  DADD: add(F64),
  FMUL: multiply(F32),
  FMUL32I: multiply(F32),
  FFMA: multiply(F32),
  FFMA32I: multiply(F32),
  DMUL: multiply(F64),
  DFMA: multiply(F64),
  FMNMX: minMax(F32),
  DMNMX: minMax(F64),
  FSET: comparison(F32, setBoolean),
  DSET: comparison(F64, setBoolean),
  FSETP: comparison(F32, setPredicates),
  DSETP: comparison(F64, setPredicates),
  FCMP: selectByComparison,
  FCHK: checkDivision,
  // RRO puts its operand in a fixed-point form that only MUFU reads, so the pair is one function of that operand.
  RRO: (cx, instruction) => cx.setResult(instruction, cx.float(instruction.operands[1]!, F32)),
  MUFU: specialFunction,
};

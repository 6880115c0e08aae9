/**
 * The three helpers with which compilers divide exactly. Each is translated by itself, but where they form the
 * usual sequence its last step takes a plain division, and the rest is dead.
 *
 *   d = div_scale(y, y, x);  n = div_scale(x, y, x);  r ≈ 1 / d;  q ≈ n × r
 *   div_fixup(div_fmas(n - d × q, r, q), y, x)                                  →   x / y
 */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F64 } from "../../../ir/types.js";
import type { Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { biasedExponent, bitsOf, formatOf, withSignOf } from "./float-bits.js";
import { roundingMode } from "./float-mode.js";
import { readSource, writeResult } from "./modifiers.js";
import { roundedMeaning } from "./rounding.js";

interface Operands {
  readonly numerator: Inst;
  readonly denominator: Inst;
}

/** What made a value: `div_scale` of either operand, its flag, or `div_fmas` at the end of a whole sequence. */
type Role = "numerator" | "denominator" | "flag" | "quotient";

type Roles = Map<Inst, Operands & { readonly role: Role }>;

const noRoles = (): Roles => new Map();

function sources(cx: Lifter, inst: Instruction): [Inst, Inst, Inst] {
  return [readSource(cx, inst, 0), readSource(cx, inst, 1), readSource(cx, inst, 2)];
}

/** Whether two reads of a register gave the same value. Each read builds its own casts and modifiers. */
function same(x: Inst, y: Inst): boolean {
  if (x === y) return true;
  const isRead = [op.bitcast, op.pack64, op.fneg, op.fabs].some((opcode) => opcode === x.op);
  return isRead && x.op === y.op && x.args.every((arg, index) => same(arg, y.args[index]!));
}

function plays(roles: Roles, value: Inst | undefined, role: Role, { numerator, denominator }: Operands): boolean {
  const found = value && roles.get(value);
  return found?.role === role && same(found.numerator, numerator) && same(found.denominator, denominator);
}

const scaleOf = (x: Inst): number => (x.type === F64 ? 2 ** 128 : 2 ** 64);

/** Scales one operand so that no step of the sequence is denormal. The flag says that only one of the two was. */
const liftScale: Lift = (cx, inst) => {
  const { b } = cx;
  const [value, denominator, numerator] = sources(cx, inst);
  const { bias, fractionBits } = formatOf(value);
  const [up, down] = [scaleOf(value), 1 / scaleOf(value)];
  const [top, bottom] = [biasedExponent(b, numerator), biasedExponent(b, denominator)];
  const isDenominator = same(value, denominator) ? b.bool(true) : b.on(op.foeq, value, denominator);
  const isNumerator = same(value, numerator) ? b.bool(true) : b.on(op.foeq, value, numerator);
  const inverseIsTiny = b.on(op.fogt, b.fabs(denominator), 2 ** (bias - 1));
  const quotientIsTiny = b.on(op.folt, b.fmul(b.fabs(numerator), 2 ** (bias - 1)), b.fabs(denominator));
  const constant = (number: number): Inst => b.float(value.type, number);
  const cases: [condition: Inst, factor: Inst, flag: boolean][] = [
    [b.or(b.on(op.foeq, numerator, 0), b.on(op.foeq, denominator, 0)), constant(Number.NaN), false],
    [b.on(op.sge, b.sub(top, bottom), (3 * (bias + 1)) / 4), b.pick(isDenominator, constant(up), 1), true],
    [b.eq(bottom, 0), constant(up), false],
    [b.and(inverseIsTiny, quotientIsTiny), b.pick(isDenominator, constant(down), 1), true],
    [inverseIsTiny, constant(down), false],
    [quotientIsTiny, b.pick(isNumerator, constant(up), 1), true],
    [b.on(op.ule, top, value.type === F64 ? 53 : fractionBits), constant(up), false],
  ];
  const factor = cases.reduceRight((rest, [condition, chosen]) => b.select(condition, chosen, rest), constant(1));
  const flag = cases.reduceRight((rest, [condition, , set]) => b.select(condition, b.bool(set), rest), b.bool(false));
  const scaled = b.fmul(value, factor);
  const roles = cx.once(noRoles);
  if (same(value, numerator)) roles.set(scaled, { role: "numerator", numerator, denominator });
  else if (same(value, denominator)) roles.set(scaled, { role: "denominator", numerator, denominator });
  roles.set(flag, { role: "flag", numerator, denominator });
  writeResult(cx, inst, scaled);
  cx.writeLaneBit(inst.carryOut, flag);
};

/** Strips the Newton steps, each of which adds a correction to the estimate before it. */
function firstEstimate(refined: Inst): Inst {
  let value = refined;
  while (value.op === op.fma) value = value.args[2]!;
  return value;
}

function endsSequence(roles: Roles, residual: Inst, inverse: Inst, quotient: Inst, operands: Operands): boolean {
  const [negated, estimate, scaledNumerator] = residual.args;
  const [firstInverse, firstQuotient] = [firstEstimate(inverse), firstEstimate(quotient)];
  return (
    residual.op === op.fma &&
    negated!.op === op.fneg &&
    plays(roles, negated!.args[0], "denominator", operands) &&
    estimate === quotient &&
    plays(roles, scaledNumerator, "numerator", operands) &&
    firstInverse.op === op.fdiv &&
    plays(roles, firstInverse.args[1], "denominator", operands) &&
    firstQuotient.op === op.fmul &&
    firstQuotient.args.includes(scaledNumerator!) &&
    firstQuotient.args.includes(inverse)
  );
}

/** An fma that undoes the scaling where VCC says so. */
const liftFmas: Lift = (cx, inst) => {
  const { b } = cx;
  const [residual, inverse, quotient] = sources(cx, inst);
  const flag = cx.readLaneBit(Operand.vccLo);
  const isLarge = b.on(op.ugt, biasedExponent(b, quotient), formatOf(quotient).bias);
  const factor = b.pick(isLarge, b.float(quotient.type, scaleOf(quotient)), 1 / scaleOf(quotient));
  const mode = roundingMode(cx, quotient.type === F64 ? 64 : 32);
  const sum = mode
    ? roundedMeaning("v_fma_f32")!(b, mode, residual, inverse, quotient)
    : b.fma(residual, inverse, quotient);
  const result = b.fmul(sum, b.pick(flag, factor, 1));
  const roles = cx.once(noRoles);
  const operands = roles.get(flag);
  if (operands?.role === "flag" && endsSequence(roles, residual, inverse, quotient, operands)) {
    roles.set(result, { ...operands, role: "quotient" });
  }
  writeResult(cx, inst, result);
};

/** Hosts round the quotient of doubles correctly, but an f32 one may be 2.5 ulp out, so a Newton step follows. */
function divide(b: Arithmetic, { numerator, denominator }: Operands): Inst {
  const quotient = b.on(op.fdiv, numerator, denominator);
  if (quotient.type === F64) return quotient;
  const residual = b.fma(b.fneg(denominator), quotient, numerator);
  const refined = b.fadd(quotient, b.on(op.fdiv, residual, denominator));
  return b.select(b.and(b.on(op.fone, residual, 0), b.isFinite(refined)), refined, quotient);
}

/** Gives a quotient its sign, and puts in its place what zeros, infinities and NaNs call for. */
function fixUp(b: Arithmetic, quotient: Inst, { numerator, denominator }: Operands): Inst {
  const { bias, fractionBits } = formatOf(quotient);
  const isZero = (x: Inst): Inst => b.on(op.foeq, x, 0);
  const isInfinite = (x: Inst): Inst => b.op(op.isInf, x);
  const underflows = b.slt(b.sub(biasedExponent(b, numerator), biasedExponent(b, denominator)), -bias - fractionBits);
  const infinity = b.float(quotient.type, Number.POSITIVE_INFINITY);
  let magnitude = b.select(b.isNan(quotient), infinity, quotient);
  magnitude = b.pick(b.or(b.or(isInfinite(denominator), isZero(numerator)), underflows), 0, magnitude);
  magnitude = b.select(b.or(isZero(denominator), isInfinite(numerator)), infinity, magnitude);
  const signed = withSignOf(b, magnitude, b.bitXor(bitsOf(b, numerator), bitsOf(b, denominator)));
  const isUndefined = b.or(
    b.and(isZero(numerator), isZero(denominator)),
    b.and(isInfinite(numerator), isInfinite(denominator)),
  );
  const result = b.select(b.isNan(denominator), denominator, b.pick(isUndefined, Number.NaN, signed));
  return b.select(b.isNan(numerator), numerator, result);
}

const liftFixup: Lift = (cx, inst) => {
  const [quotient, denominator, numerator] = sources(cx, inst);
  const operands = { numerator, denominator };
  writeResult(
    cx,
    inst,
    plays(cx.once(noRoles), quotient, "quotient", operands) ? divide(cx.b, operands) : fixUp(cx.b, quotient, operands),
  );
};

export function divisionLift({ name }: Opcode): Lift | undefined {
  if (name.startsWith("v_div_scale")) return liftScale;
  if (name.startsWith("v_div_fmas")) return liftFmas;
  return name.startsWith("v_div_fixup") ? liftFixup : undefined;
}

/**
 * Lowers `frexp` and `ldexp`, which are exact only with dozens of integer operations. Most of them are LLVM's way to
 * keep a division clear of denormals, and those become the division again.
 *
 *   scale(mantissa(x) × (1 / mantissa(y)), exponent(x) - exponent(y))   →   x / y
 *
 * It waits for SSA, because the steps on a divisor are hoisted out of loops and shared between divisions.
 */
import type { HostFeatures } from "../../../host/options.js";
import { f32FromBits } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import { flushed } from "../../../ir/flush.js";
import type { Func } from "../../../ir/func.js";
import { isConstant } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import { overBudget } from "../../../support/budgets.js";
import { frexpExponent, frexpMantissa, ldexp } from "../alu/float-bits.js";
import { Arithmetic } from "../lift/arithmetic.js";
import { amdOp } from "../ops.js";

const EXPONENT_OPS = new OpSet([amdOp.mantissa, amdOp.exponent, amdOp.scale]);

/** Vulkan bounds the error of a division only for divisors up to this. */
const LARGEST_DIVISOR = 2 ** 126;

/** `factor × dividend / divisor`, where either value may be absent. */
interface Quotient {
  factor: number;
  dividend?: Inst;
  divisor?: Inst;
}

export function lowerExponents(fn: Func, features: HostFeatures): void {
  if (!fn.mayHave(EXPONENT_OPS)) return;
  const arithmetic = new Arithmetic(fn, features);
  const at = ({ block, offset }: Builder): Arithmetic => Object.assign(arithmetic, { block, offset });
  if (rewriteOps(fn, amdOp.scale, ({ args }, b) => asDivision(at(b), args[0]!, args[1]!))) removeDeadCode(fn);
  rewriteOps(fn, EXPONENT_OPS, ({ op: opcode, args }, b) => {
    // No host flushes what integer operations do.
    const inMode = (value: Inst): Inst =>
      fn.floatModes.denormals[32] === "DenormFlushToZero" ? flushed(b, value) : value;
    const source = inMode(args[0]!);
    if (opcode !== amdOp.scale) return (opcode === amdOp.mantissa ? frexpMantissa : frexpExponent)(at(b), source);
    return inMode(ldexp(at(b), source, args[1]!));
  });
}

function asDivision(b: Arithmetic, scaled: Inst, exponent: Inst): Inst | undefined {
  const mantissas: Quotient = { factor: 1 };
  const exponents: Quotient = { factor: 1 };
  if (!gatherMantissas(scaled, mantissas, 1) || !gatherExponents(exponent, 1, exponents, 1)) {
    return undefined;
  }
  const { dividend, divisor } = mantissas;
  const factor = mantissas.factor * exponents.factor;
  const matches = magnitudeOf(dividend) === exponents.dividend && magnitudeOf(divisor) === exponents.divisor;
  if (!matches || !(Math.abs(factor) >= 2 ** -126 && Math.abs(factor) < 2 ** 128)) return undefined;
  if (divisor === undefined) return dividend && b.fmul(dividend, factor);
  if (dividend !== undefined && Math.abs(factor) !== 1) return undefined;
  const top = dividend === undefined ? b.f32(factor) : factor < 0 ? b.fneg(dividend) : dividend;
  // By such a divisor, the quotient of so small a constant is denormal.
  if (dividend === undefined && Math.abs(factor) <= 1) return b.on(op.fdiv, top, divisor);
  const shrink = b.select(b.on(op.fogt, b.fabs(divisor), LARGEST_DIVISOR), b.f32(0.25), b.f32(1));
  return b.on(op.fdiv, b.fmul(top, shrink), b.fmul(divisor, shrink));
}

/** Takes a product apart. Returns false where it is more than one mantissa over another, and one constant. */
function gatherMantissas(value: Inst, into: Quotient, depth: number): boolean {
  const [first, second] = value.args as [Inst, Inst];
  if (overBudget("divisionDepth", depth)) return false;
  if (isConstant(value) && Math.abs(into.factor) === 1) {
    into.factor *= f32FromBits(value.data as number);
    return true;
  }
  switch (value.op) {
    case op.fneg:
      into.factor = -into.factor;
      return gatherMantissas(first, into, depth + 1);
    case op.fmul:
      return gatherMantissas(first, into, depth + 1) && gatherMantissas(second, into, depth + 1);
    case amdOp.mantissa:
      return claim(into, "dividend", first);
    case op.fdiv:
      return (
        second.op === amdOp.mantissa &&
        isConstant(first) &&
        f32FromBits(first.data as number) === 1 &&
        claim(into, "divisor", second.args[0]!)
      );
    default:
      return false;
  }
}

/** Takes a sum apart, as the power of two that it stands for. */
function gatherExponents(value: Inst, sign: number, into: Quotient, depth: number): boolean {
  const [first, second] = value.args as [Inst, Inst];
  if (overBudget("divisionDepth", depth)) return false;
  switch (value.op) {
    case op.constant:
      into.factor *= 2 ** (sign * ((value.data as number) | 0));
      return true;
    case op.iadd:
    case op.isub:
      return (
        gatherExponents(first, sign, into, depth + 1) &&
        gatherExponents(second, value.op === op.iadd ? sign : -sign, into, depth + 1)
      );
    case amdOp.exponent:
      return claim(into, sign > 0 ? "dividend" : "divisor", magnitudeOf(first)!);
    default:
      return false;
  }
}

function claim(quotient: Quotient, place: "dividend" | "divisor", value: Inst): boolean {
  if (quotient[place] !== undefined) return false;
  quotient[place] = value;
  return true;
}

/** A value without its sign modifiers, which do not change its exponent. */
function magnitudeOf(value: Inst | undefined): Inst | undefined {
  return value?.op === op.fneg || value?.op === op.fabs ? magnitudeOf(value.args[0]) : value;
}

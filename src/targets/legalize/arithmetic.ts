/**
 * Expands the arithmetic that not every shading language has an operator or function for. Its compiler may assume
 * that no float is a NaN, so the tests for one look at its bits.
 *
 *   isNan x      →      (bits(x) & 0x7fffffff) > 0x7f800000
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, scalarOf, shapedLike, U32, vectorType } from "../../ir/types.js";
import { UNORDERED_COMPARISONS } from "../operands.js";
import { splat } from "./values.js";

/** A language may have these for vectors alone. */
const VECTOR_ONLY: ReadonlySet<Op> = new Set<Op>([op.normalize, op.faceForward, op.reflect, op.refract]);

export function expandArithmetic(inst: Inst, b: Builder): Inst | undefined {
  const [x, y, z] = inst.args as [Inst, Inst, Inst];
  const ordered = UNORDERED_COMPARISONS.get(inst.op);
  if (ordered !== undefined) return b.not(ordered === op.fone ? differs(b, x, y) : b.op(ordered, x, y));
  switch (inst.op) {
    case op.fone:
      return differs(b, x, y);
    case op.isNan:
      return isNan(b, x);
    case op.isInf:
      return withWord(b, op.ieq, magnitudeBits(b, x), 0x7f800000);
    case op.nmin:
      return preferNumber(b, op.fmin, x, y);
    case op.nmax:
      return preferNumber(b, op.fmax, x, y);
    case op.nclamp:
      return preferNumber(b, op.fmin, preferNumber(b, op.fmax, x, y), z);
    case op.fmod:
      return b.op(op.fsub, x, b.op(op.fmul, y, b.op(op.floor, b.op(op.fdiv, x, y))));
    case op.smod: {
      const remainder = b.op(op.srem, x, y);
      const hasOtherSign = withWord(b, op.slt, b.op(op.bitXor, remainder, y), 0);
      return b.select(b.and(hasOtherSign, withWord(b, op.ine, remainder, 0)), b.op(op.iadd, remainder, y), remainder);
    }
    case op.umulHigh:
      return highProduct(b, x, y);
    case op.smulHigh: {
      const ifNegative = (sign: Inst, other: Inst): Inst => b.op(op.bitAnd, withWord(b, op.ashr, sign, 31), other);
      return b.op(op.isub, b.op(op.isub, highProduct(b, x, y), ifNegative(x, y)), ifNegative(y, x));
    }
    default:
      return VECTOR_ONLY.has(inst.op) && inst.type.kind === "float" ? onVectors(inst, b) : undefined;
  }
}

function withWord(b: Builder, row: Op, value: Inst, word: number): Inst {
  return b.op(row, value, splat(b, value.type, b.u32(word)));
}

function differs(b: Builder, x: Inst, y: Inst): Inst {
  return b.or(b.op(op.folt, x, y), b.op(op.fogt, x, y));
}

function magnitudeBits(b: Builder, x: Inst): Inst {
  const wide = b.convert(op.fconvert, shapedLike(x.type, F32), x);
  return withWord(b, op.bitAnd, b.bitcast(shapedLike(x.type, U32), wide), 0x7fffffff);
}

function isNan(b: Builder, x: Inst): Inst {
  return withWord(b, op.ugt, magnitudeBits(b, x), 0x7f800000);
}

function preferNumber(b: Builder, row: Op, x: Inst, y: Inst): Inst {
  return b.select(isNan(b, x), y, b.select(isNan(b, y), x, b.op(row, x, y)));
}

/** From the products of 16-bit halves. */
function highProduct(b: Builder, x: Inst, y: Inst): Inst {
  const low = (value: Inst): Inst => withWord(b, op.bitAnd, value, 0xffff);
  const high = (value: Inst): Inst => withWord(b, op.lshr, value, 16);
  const first = b.op(op.iadd, b.op(op.imul, high(x), low(y)), high(b.op(op.imul, low(x), low(y))));
  const second = b.op(op.iadd, b.op(op.imul, low(x), high(y)), low(first));
  return b.op(op.iadd, b.op(op.iadd, b.op(op.imul, high(x), high(y)), high(first)), high(second));
}

function onVectors(inst: Inst, b: Builder): Inst {
  const scalar = scalarOf(inst.type);
  const type = vectorType(scalar, 2);
  const isRatio = (index: number): boolean => inst.op === op.refract && index === 2;
  const args = inst.args.map((arg, index) => (isRatio(index) ? arg : b.construct(type, [arg, b.fn.zero(scalar)])));
  return b.extract(b.emit(inst.op, type, args), 0);
}

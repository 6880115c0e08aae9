/** 64-bit integer arithmetic on pairs of words. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { F32, F64, U32 } from "../../../ir/types.js";

export type Pair = readonly [low: Inst, high: Inst];

/** Each comparison as a "less than": whether it is signed, swaps its operands, and is negated. */
const ORDERINGS = new Map<Op, readonly [signed: boolean, swapped: boolean, negated: boolean]>([
  [op.ult, [false, false, false]],
  [op.ugt, [false, true, false]],
  [op.ule, [false, true, true]],
  [op.uge, [false, false, true]],
  [op.slt, [true, false, false]],
  [op.sgt, [true, true, false]],
  [op.sle, [true, true, true]],
  [op.sge, [true, false, true]],
]);

export class Pairs {
  private readonly zero: Inst;

  constructor(private readonly b: Builder) {
    this.zero = b.u32(0);
  }

  extend(word: Inst, signed: boolean): Pair {
    return [word, signed ? this.b.op(op.ashr, word, this.b.u32(31)) : this.zero];
  }

  /** Undefined where the operation is no comparison. */
  compare(row: Op, x: Pair, y: Pair): Inst | undefined {
    const { b } = this;
    if (row === op.ieq) return b.and(b.op(op.ieq, x[0], y[0]), b.op(op.ieq, x[1], y[1]));
    if (row === op.ine) return b.or(b.op(op.ine, x[0], y[0]), b.op(op.ine, x[1], y[1]));
    const [signed, swapped, negated] = ORDERINGS.get(row) ?? [];
    if (signed === undefined) return undefined;
    const isLess = swapped ? this.less(y, x, signed) : this.less(x, y, signed);
    return negated ? b.not(isLess) : isLess;
  }

  /** Undefined for an operation that Vulkan has only at 32 bits. A shift's count is the low word of `y`. */
  compute(row: Op, x: Pair, y: Pair, z: Pair): Pair | undefined {
    const { b } = this;
    switch (row) {
      case op.bitAnd:
      case op.bitOr:
      case op.bitXor:
        return [b.op(row, x[0], y[0]), b.op(row, x[1], y[1])];
      case op.bitNot:
        return [b.op(row, x[0]), b.op(row, x[1])];
      case op.iadd:
        return this.add(x, y);
      case op.isub:
        return this.subtract(x, y);
      case op.ineg:
        return this.negateIf(b.bool(true), x);
      case op.iabs:
        return this.negateIf(this.isNegative(x), x);
      case op.isign:
        return this.extend(b.select(this.isNegative(x), b.u32(-1), this.count(this.isNonzero(x))), true);
      case op.imul:
        return this.multiply(x, y);
      case op.umulHigh:
      case op.smulHigh:
        return this.highProduct(x, y, row === op.smulHigh);
      case op.shl:
      case op.lshr:
      case op.ashr:
        return this.shift(row, x, y[0]);
      case op.umin:
      case op.smin:
        return this.select(this.less(x, y, row === op.smin), x, y);
      case op.umax:
      case op.smax:
        return this.select(this.less(x, y, row === op.smax), y, x);
      case op.uclamp:
        return this.compute(op.umin, this.compute(op.umax, x, y, z)!, z, z);
      case op.sclamp:
        return this.compute(op.smin, this.compute(op.smax, x, y, z)!, z, z);
      case op.udiv:
      case op.umod:
        return this.divide(x, y)[row === op.udiv ? 0 : 1];
      case op.sdiv:
      case op.srem:
      case op.smod:
        return this.divideSigned(row, x, y);
      default:
        return undefined;
    }
  }

  /** The top 32 bits, with a sticky bit for the rest, round as the whole would. */
  toFloat(value: Pair, signed: boolean): Inst {
    const { b } = this;
    const isNegative = signed ? this.isNegative(value) : b.bool(false);
    const size = this.negateIf(isNegative, value);
    const excess = b.op(op.iadd, b.op(op.findUMsb, size[1]), b.u32(1));
    const [top] = this.shift(op.lshr, size, excess);
    const sticky = this.count(b.op(op.ine, b.op(op.ubfe, size[0], this.zero, excess), this.zero));
    const float = b.op(op.ldexp, b.convert(op.utof, F32, b.op(op.bitOr, top, sticky)), excess);
    return b.select(isNegative, b.op(op.fneg, float), float);
  }

  /** Both words are exact as doubles, so only their sum rounds. */
  toDouble([low, high]: Pair, signed: boolean): Inst {
    const { b } = this;
    const upper = b.op(op.fmul, b.convert(signed ? op.stof : op.utof, F64, high), b.float(F64, 2 ** 32));
    return b.op(op.fadd, upper, b.convert(op.utof, F64, low));
  }

  fromFloat(value: Inst, signed: boolean): Pair {
    const { b } = this;
    const size = signed ? b.op(op.fabs, value) : value;
    const high = b.op(op.trunc, b.op(op.fmul, size, b.float(value.type, 2 ** -32)));
    const low = b.op(op.fsub, size, b.op(op.fmul, high, b.float(value.type, 2 ** 32)));
    const pair: Pair = [b.convert(op.ftou, U32, low), b.convert(op.ftou, U32, high)];
    return signed ? this.negateIf(b.op(op.folt, value, b.float(value.type, 0)), pair) : pair;
  }

  select(condition: Inst, x: Pair, y: Pair): Pair {
    return [this.b.select(condition, x[0], y[0]), this.b.select(condition, x[1], y[1])];
  }

  private count(condition: Inst): Inst {
    return this.b.select(condition, this.b.u32(1), this.zero);
  }

  private isNegative(x: Pair): Inst {
    return this.b.op(op.slt, x[1], this.zero);
  }

  private isNonzero(x: Pair): Inst {
    return this.b.op(op.ine, this.b.op(op.bitOr, x[0], x[1]), this.zero);
  }

  private less(x: Pair, y: Pair, signed: boolean): Inst {
    const { b } = this;
    return b.select(b.op(op.ieq, x[1], y[1]), b.op(op.ult, x[0], y[0]), b.op(signed ? op.slt : op.ult, x[1], y[1]));
  }

  private add(x: Pair, y: Pair): Pair {
    const { b } = this;
    const low = b.op(op.iadd, x[0], y[0]);
    return [low, b.op(op.iadd, b.op(op.iadd, x[1], y[1]), this.count(b.op(op.ult, low, y[0])))];
  }

  private subtract(x: Pair, y: Pair): Pair {
    const { b } = this;
    return [b.op(op.isub, x[0], y[0]), b.op(op.isub, b.op(op.isub, x[1], y[1]), this.count(b.op(op.ult, x[0], y[0])))];
  }

  private negateIf(condition: Inst, x: Pair): Pair {
    return this.select(condition, this.subtract([this.zero, this.zero], x), x);
  }

  private product(x: Inst, y: Inst): Pair {
    return [this.b.op(op.imul, x, y), this.b.op(op.umulHigh, x, y)];
  }

  private multiply(x: Pair, y: Pair): Pair {
    const { b } = this;
    const [low, carried] = this.product(x[0], y[0]);
    return [low, b.op(op.iadd, carried, b.op(op.iadd, b.op(op.imul, x[0], y[1]), b.op(op.imul, x[1], y[0])))];
  }

  private highProduct(x: Pair, y: Pair, signed: boolean): Pair {
    const wide = (word: Inst): Pair => this.extend(word, false);
    const first = this.add(this.product(x[1], y[0]), wide(this.product(x[0], y[0])[1]));
    const second = this.add(this.product(x[0], y[1]), wide(first[0]));
    const high = this.add(this.add(this.product(x[1], y[1]), wide(first[1])), wide(second[1]));
    if (!signed) return high;
    const correction = (sign: Pair, other: Pair): Pair => this.select(this.isNegative(sign), other, wide(this.zero));
    return this.subtract(this.subtract(high, correction(x, y)), correction(y, x));
  }

  private shift(row: Op, [low, high]: Pair, count: Inst): Pair {
    const { b } = this;
    const within = b.op(op.bitAnd, count, b.u32(31));
    const isFar = b.op(op.ine, b.op(op.bitAnd, count, b.u32(32)), this.zero);
    // In two steps, since a shift by 32 would do nothing.
    const crossing = (direction: Op, word: Inst): Inst =>
      b.op(direction, b.op(direction, word, b.u32(1)), b.op(op.bitXor, within, b.u32(31)));
    if (row === op.shl) {
      const moved = b.op(op.shl, low, within);
      const near: Pair = [moved, b.op(op.bitOr, b.op(op.shl, high, within), crossing(op.lshr, low))];
      return this.select(isFar, [this.zero, moved], near);
    }
    const moved = b.op(row, high, within);
    const near: Pair = [b.op(op.bitOr, b.op(op.lshr, low, within), crossing(op.shl, high)), moved];
    return this.select(isFar, [moved, this.extend(high, row === op.ashr)[1]], near);
  }

  /** Long division, a bit at a time: the dividend moves out of the top of the quotient into the remainder. */
  private divide(x: Pair, y: Pair): [quotient: Pair, remainder: Pair] {
    const { b } = this;
    const doubled = (pair: Pair, lowest: Inst): Pair => {
      const [low, high] = this.shift(op.shl, pair, b.u32(1));
      return [b.op(op.bitOr, low, this.count(lowest)), high];
    };
    const last = b.doWhile([...x, this.zero, this.zero, b.u32(64)], (values) => {
      const quotient: Pair = [values[0]!, values[1]!];
      const before: Pair = [values[2]!, values[3]!];
      const remainder = doubled(before, this.isNegative(quotient));
      const fits = b.or(this.isNegative(before), b.not(this.less(remainder, y, false)));
      const left = b.op(op.isub, values[4]!, b.u32(1));
      const next = [...doubled(quotient, fits), ...this.select(fits, this.subtract(remainder, y), remainder), left];
      return { values: next, again: b.op(op.ine, left, this.zero) };
    });
    return [
      [last[0]!, last[1]!],
      [last[2]!, last[3]!],
    ];
  }

  private divideSigned(row: Op, x: Pair, y: Pair): Pair {
    const { b } = this;
    const [xIsNegative, yIsNegative] = [this.isNegative(x), this.isNegative(y)];
    const [quotient, size] = this.divide(this.negateIf(xIsNegative, x), this.negateIf(yIsNegative, y));
    const signsDiffer = b.op(op.xor, xIsNegative, yIsNegative);
    if (row === op.sdiv) return this.negateIf(signsDiffer, quotient);
    const remainder = this.negateIf(xIsNegative, size);
    if (row === op.srem) return remainder;
    return this.select(b.and(signsDiffer, this.isNonzero(size)), this.add(remainder, y), remainder);
  }
}

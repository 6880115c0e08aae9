import type { HostFeatures } from "../../../host/options.js";
import { lowBits } from "../../../ir/bits.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { isConstant } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, type ScalarType, type Type, U32 } from "../../../ir/types.js";

/** A value, or a number that takes the type of the operand beside it. */
export type Term = Inst | number;

export function widthOf(value: Inst): number {
  return (value.type as ScalarType).bits;
}

/** The number that an integer constant holds. */
export function constantOf(value: Inst): number | undefined {
  return isConstant(value) ? Number(value.data) : undefined;
}

/** A builder with the shorthand that lets an instruction's meaning fit on one line. */
export class Arithmetic extends Builder {
  constructor(
    fn: Func,
    readonly features: HostFeatures,
    readonly fusesMultiplyAdd = false,
  ) {
    super(fn);
  }

  term(type: Type, term: Term): Inst {
    if (typeof term !== "number") return term;
    if (type === U32) return this.u32(term);
    return type.kind === "float" ? this.float(type, term) : this.int(type, term);
  }

  /** An operation on two operands of one type. */
  on(opcode: Op, x: Inst, y: Term): Inst {
    return this.make(opcode, opcode.result === "bool" ? BOOL : x.type, [x, this.term(x.type, y)]);
  }

  /** A select. Two numbers are words. */
  pick(condition: Inst, whenTrue: Term, whenFalse: Term): Inst {
    const type = typeof whenTrue !== "number" ? whenTrue.type : typeof whenFalse !== "number" ? whenFalse.type : U32;
    return this.select(condition, this.term(type, whenTrue), this.term(type, whenFalse));
  }

  add(x: Inst, y: Term): Inst {
    return this.on(op.iadd, x, y);
  }

  sub(x: Term, y: Inst): Inst {
    return this.on(op.isub, this.term(y.type, x), y);
  }

  mul(x: Inst, y: Term): Inst {
    return this.on(op.imul, x, y);
  }

  bitAnd(x: Inst, y: Term): Inst {
    return this.on(op.bitAnd, x, y);
  }

  bitOr(x: Inst, y: Term): Inst {
    return this.on(op.bitOr, x, y);
  }

  bitXor(x: Inst, y: Term): Inst {
    return this.on(op.bitXor, x, y);
  }

  bitNot(x: Inst): Inst {
    return this.op(op.bitNot, x);
  }

  // As in the hardware, a shift takes its count modulo the width.
  shl(x: Inst, count: Term): Inst {
    return this.shift(op.shl, x, count);
  }

  lshr(x: Inst, count: Term): Inst {
    return this.shift(op.lshr, x, count);
  }

  ashr(x: Inst, count: Term): Inst {
    return this.shift(op.ashr, x, count);
  }

  eq(x: Inst, y: Term): Inst {
    return this.on(op.ieq, x, y);
  }

  ne(x: Inst, y: Term): Inst {
    return this.on(op.ine, x, y);
  }

  ult(x: Inst, y: Term): Inst {
    return this.on(op.ult, x, y);
  }

  slt(x: Inst, y: Term): Inst {
    return this.on(op.slt, x, y);
  }

  sclamp(x: Inst, low: number, high: number): Inst {
    return this.op(op.sclamp, x, this.int(x.type, low), this.int(x.type, high));
  }

  testBit(x: Inst, index: Term): Inst {
    if (typeof index === "number") return this.ne(this.bitAnd(x, 2 ** index), 0);
    return this.ne(this.bitAnd(this.lshr(x, index), 1), 0);
  }

  /** Bits of a word, zero-extended. It looks through the inserts with which 16-bit results are written. */
  field(word: Inst, offset: number, count: number): Inst {
    const [x, at] = fieldSource(word, offset, count);
    if (at + count === 32) return this.lshr(x, at);
    return at === 0 ? this.bitAnd(x, lowBits(count)) : this.op(op.ubfe, x, this.u32(at), this.u32(count));
  }

  signedField(word: Inst, offset: number, count: number): Inst {
    const [x, at] = fieldSource(word, offset, count);
    return at + count === 32 ? this.ashr(x, at) : this.op(op.sbfe, x, this.u32(at), this.u32(count));
  }

  extend(word: Inst, offset: number, count: number, signed: boolean): Inst {
    return signed ? this.signedField(word, offset, count) : this.field(word, offset, count);
  }

  /** `word` with `count` of its bits replaced by the low bits of `part`. */
  insert(word: Inst, part: Inst, offset: number, count: number): Inst {
    return this.op(op.bfi, word, part, this.u32(offset), this.u32(count));
  }

  /** The low halves of two words as one word. */
  pack16(low: Inst, high: Inst): Inst {
    return this.insert(low, high, 16, 16);
  }

  fadd(x: Inst, y: Term): Inst {
    return this.on(op.fadd, x, y);
  }

  fsub(x: Inst, y: Term): Inst {
    return this.on(op.fsub, x, y);
  }

  fmul(x: Inst, y: Term): Inst {
    return this.on(op.fmul, x, y);
  }

  fma(x: Inst, y: Term, z: Term): Inst {
    return this.op(op.fma, x, this.term(x.type, y), this.term(x.type, z));
  }

  fneg(x: Inst): Inst {
    return this.op(op.fneg, x);
  }

  fabs(x: Inst): Inst {
    return this.op(op.fabs, x);
  }

  /** A NaN becomes `low`. */
  fclamp(x: Inst, low: Term, high: Term): Inst {
    return this.op(op.nclamp, x, this.term(x.type, low), this.term(x.type, high));
  }

  isNan(x: Inst): Inst {
    return this.op(op.isNan, x);
  }

  isFinite(x: Inst): Inst {
    return this.on(op.folt, this.fabs(x), Number.POSITIVE_INFINITY);
  }

  private shift(opcode: Op, x: Inst, count: Term): Inst {
    const last = widthOf(x) - 1;
    return this.op(opcode, x, typeof count === "number" ? this.u32(count & last) : this.bitAnd(count, last));
  }
}

/** The word that a field really comes from, and its offset there. */
export function fieldSource(word: Inst, offset: number, count: number): [Inst, number] {
  let x = word;
  let at = offset;
  while (x.op === op.bfi) {
    const [start, length] = [constantOf(x.args[2]!), constantOf(x.args[3]!)];
    if (start === undefined || length === undefined) break;
    if (at >= start && at + count <= start + length) [x, at] = [x.args[1]!, at - start];
    else if (at + count <= start || at >= start + length) x = x.args[0]!;
    else break;
  }
  return [x, at];
}

/** Unsigned integers of several words, the lowest first. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { times } from "../../../support/lists.js";

export type Limbs = readonly Inst[];
export type Term = Inst | number;

export class LimbBuilder {
  constructor(readonly b: Builder) {}

  on(row: Op, ...terms: Term[]): Inst {
    return this.b.op(row, ...terms.map((term) => this.word(term)));
  }

  word(term: Term): Inst {
    return typeof term === "number" ? this.b.u32(term) : term;
  }

  pick(condition: Inst, whenTrue: Term, whenFalse: Term): Inst {
    return this.b.select(condition, this.word(whenTrue), this.word(whenFalse));
  }

  constant(value: bigint, length = 2): Limbs {
    return times(length, (at) => this.b.u32(Number((value >> BigInt(32 * at)) & 0xffff_ffffn)));
  }

  /** A word, and zeros above it. */
  extended(word: Term, length = 2): Limbs {
    return times(length, (at) => this.word(at === 0 ? word : 0));
  }

  select(condition: Inst, whenTrue: Limbs, whenFalse: Limbs): Limbs {
    return whenTrue.map((word, at) => this.b.select(condition, word, whenFalse[at]!));
  }

  isZero(x: Limbs): Inst {
    return this.on(
      op.ieq,
      x.reduce((all, word) => this.on(op.bitOr, all, word)),
      0,
    );
  }

  isLess(x: Limbs, y: Limbs): Inst {
    const { b } = this;
    return x.reduce(
      (less, word, at) => b.select(b.op(op.ieq, word, y[at]!), less, b.op(op.ult, word, y[at]!)),
      b.bool(false),
    );
  }

  add(x: Limbs, y: Limbs, carryIn = false): Limbs {
    const { b } = this;
    let carry = b.bool(carryIn);
    return x.map((word, at) => {
      const sum = this.on(op.iadd, this.on(op.iadd, word, y[at]!), this.pick(carry, 1, 0));
      carry = b.select(carry, b.op(op.ule, sum, word), b.op(op.ult, sum, word));
      return sum;
    });
  }

  subtract(x: Limbs, y: Limbs): Limbs {
    return this.add(
      x,
      y.map((word) => this.on(op.bitNot, word)),
      true,
    );
  }

  /** All the words of the product. */
  multiply(x: Limbs, y: Limbs): Limbs {
    const length = x.length + y.length;
    const partials = x.flatMap((one, i) =>
      y.map((other, j) => {
        const halves = [this.on(op.imul, one, other), this.on(op.umulHigh, one, other)];
        return times(length, (at) => halves[at - i - j] ?? this.word(0));
      }),
    );
    return partials.reduce<Limbs>((all, partial) => this.add(all, partial), this.extended(0, length));
  }

  /** By less than its width. */
  left(x: Limbs, count: Term): Limbs {
    return this.shifted(x.toReversed(), count, op.shl, op.lshr).toReversed();
  }

  right(x: Limbs, count: Term): Limbs {
    return this.shifted(x, count, op.lshr, op.shl);
  }

  /** By any count. The last bit says whether any that was lost was set, which is all that rounding asks of them. */
  rightSticky(x: Limbs, count: Term): Limbs {
    const most = this.on(op.umin, count, 32 * x.length - 1);
    const kept = this.right(x, most);
    return this.withSticky(kept, this.isLess(this.left(kept, most), x));
  }

  withSticky([low, ...others]: Limbs, isInexact: Inst): Limbs {
    return [this.on(op.bitOr, low!, this.pick(isInexact, 1, 0)), ...others];
  }

  /** Of zero, one less than its width. */
  leadingZeros(x: Limbs): Inst {
    const top = 32 * x.length - 1;
    const above = (word: Inst, at: number): Inst => this.on(op.isub, top - 32 * at, this.on(op.findUMsb, word));
    return x.reduce((lower, word, at) => this.pick(this.on(op.ieq, word, 0), lower, above(word, at)), this.word(top));
  }

  /** Towards the first word. */
  private shifted(x: Limbs, count: Term, along: Op, back: Op): Limbs {
    let words = x;
    for (let step = 1; step < x.length; step *= 2) {
      const moved = words.map((_, at) => words[at + step] ?? this.word(0));
      words = this.select(this.on(op.ine, this.on(op.bitAnd, count, 32 * step), 0), moved, words);
    }
    const bits = this.on(op.bitAnd, count, 31);
    // In two steps, since a shift by 32 is undefined.
    const carried = (word: Term): Inst => this.on(back, this.on(back, word, 1), this.on(op.isub, 31, bits));
    return words.map((word, at) => this.on(op.bitOr, this.on(along, word, bits), carried(words[at + 1] ?? 0)));
  }
}

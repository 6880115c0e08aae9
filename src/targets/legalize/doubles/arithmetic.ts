/** IEEE 754's operations on doubles, from words: rounded to nearest even, with denormals. A double is its two words. */
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { LimbBuilder, type Limbs, type Term } from "./limbs.js";

/** By width: the bits of the fraction. */
const FRACTION_BITS = { 16: 10, 32: 23, 64: 52 } as const;
export type Width = keyof typeof FRACTION_BITS;

const biasOf = (width: Width): number => 2 ** (width - FRACTION_BITS[width] - 2) - 1;
const infinityOf = (width: Width): bigint => BigInt(2 * biasOf(width) + 1) << BigInt(FRACTION_BITS[width]);

/** Below every sum of two others, so that a zero is the lesser term of any addition. */
const EXPONENT_OF_ZERO = -10_000;
/** A quotient or a root gets this many, which leaves two to round by. */
const DIGITS = 56;

/** `digits` has its top bit set unless it is 0, and that bit is worth 2 to the `exponent`. */
interface Finite {
  isNegative: Inst;
  exponent: Inst;
  digits: Limbs;
}

interface Unpacked extends Finite {
  isZero: Inst;
  isInfinite: Inst;
  isNan: Inst;
}

export class SoftFloats extends LimbBuilder {
  magnitude([low, high]: Limbs): Limbs {
    return [low!, this.on(op.bitAnd, high!, 0x7fff_ffff)];
  }

  isNegative(x: Limbs): Inst {
    return this.on(op.slt, x[1]!, 0);
  }

  isNan(x: Limbs): Inst {
    return this.isLess(this.constant(infinityOf(64)), this.magnitude(x));
  }

  isInfinite(x: Limbs): Inst {
    return this.isZero(this.subtract(this.magnitude(x), this.constant(infinityOf(64))));
  }

  /** False where either is NaN. */
  isBelow(x: Limbs, y: Limbs): Inst {
    const { b } = this;
    const middle = this.constant(1n << 63n);
    const rank = (z: Limbs): Limbs =>
      this.select(this.isNegative(z), this.subtract(middle, this.magnitude(z)), this.add(middle, z));
    return b.and(this.isLess(rank(x), rank(y)), b.not(b.or(this.isNan(x), this.isNan(y))));
  }

  fma(x: Limbs, y: Limbs, z: Limbs): Limbs {
    const { b } = this;
    const [p, q, r] = [x, y, z].map((each) => this.unpack(each)) as [Unpacked, Unpacked, Unpacked];
    // Two bits of room above, for the carry. The product's last 22 are 0, so a shift loses bits only far below the result.
    const product = this.right(this.multiply(p.digits, q.digits), 2);
    const addend = this.right([this.word(0), this.word(0), ...r.digits], 2);
    const [ofProduct, ofAddend] = [this.sum(p.exponent, q.exponent, 3), this.sum(r.exponent, 2)];
    const exponent = this.on(op.smax, ofProduct, ofAddend);
    const first = this.rightSticky(product, this.on(op.isub, exponent, ofProduct));
    const second = this.rightSticky(addend, this.on(op.isub, exponent, ofAddend));

    const isNegative = b.op(op.xor, p.isNegative, q.isNegative);
    const [differ, isSecondLarger] = [b.op(op.xor, isNegative, r.isNegative), this.isLess(first, second)];
    const difference = this.subtract(
      this.select(isSecondLarger, second, first),
      this.select(isSecondLarger, first, second),
    );
    const total = this.select(differ, difference, this.add(first, second));
    const cancels = b.and(differ, this.isZero(total));
    const sign = b.and(b.select(isSecondLarger, r.isNegative, isNegative), b.not(cancels));

    const isHuge = b.or(p.isInfinite, q.isInfinite);
    const isInvalid = b.and(isHuge, b.or(b.or(p.isZero, q.isZero), b.and(r.isInfinite, differ)));
    const finite = this.pack(this.normalized(sign, exponent, total));
    const result = this.select(isHuge, this.infinity(isNegative), this.select(r.isInfinite, z, finite));
    return this.orNan(result, isInvalid, [x, y, z]);
  }

  divide(x: Limbs, y: Limbs): Limbs {
    const { b } = this;
    const [p, q] = [this.unpack(x), this.unpack(y)];
    const divisor = this.right(q.digits, 1);
    const digits = this.digitByDigit(this.right(p.digits, 1), (rest) => {
      const fits = b.not(this.isLess(rest, divisor));
      return [fits, this.left(this.select(fits, this.subtract(rest, divisor), rest), 1)];
    });
    const isNegative = b.op(op.xor, p.isNegative, q.isNegative);
    const exponent = this.sum(this.on(op.isub, p.exponent, q.exponent), 64 - DIGITS);
    const finite = this.pack(
      this.normalized(isNegative, exponent, this.select(q.isInfinite, this.extended(0), digits)),
    );
    const isInvalid = b.or(b.and(p.isZero, q.isZero), b.and(p.isInfinite, q.isInfinite));
    return this.orNan(this.select(b.or(p.isInfinite, q.isZero), this.infinity(isNegative), finite), isInvalid, [x, y]);
  }

  squareRoot(x: Limbs): Limbs {
    const { b } = this;
    const p = this.unpack(x);
    const radicand = this.right(p.digits, this.on(op.bitAnd, this.on(op.bitNot, p.exponent), 1));
    // What is left lies above the digits that are still to come, and takes two of them at each step.
    const digits = this.digitByDigit([...radicand, ...this.extended(0)], (state, root) => {
      const moved = this.left(state, 2);
      const [rest, trial] = [moved.slice(2), this.withSticky(this.left(root, 2), b.bool(true))];
      const fits = b.not(this.isLess(rest, trial));
      return [fits, [...moved.slice(0, 2), ...this.select(fits, this.subtract(rest, trial), rest)]];
    });
    const finite = this.pack(
      this.normalized(b.bool(false), this.sum(this.on(op.ashr, p.exponent, 1), 64 - DIGITS), digits),
    );
    return this.orNan(this.select(b.or(p.isZero, p.isInfinite), x, finite), b.and(p.isNegative, b.not(p.isZero)), [x]);
  }

  /** `x` times 2 to the `power`, at another width or the same. A NaN keeps its first digits. */
  converted(x: Limbs, from: Width, to: Width, power: Term = 0): Limbs {
    const p = this.unpack(x, from);
    const exponent = this.sum(p.exponent, this.on(op.sclamp, power, -4096, 4096));
    const fraction = this.right(this.left(x, 64 - FRACTION_BITS[from]), 64 - FRACTION_BITS[to]);
    const quiet = this.constant(1n << BigInt(FRACTION_BITS[to] - 1));
    const payload = this.select(
      p.isNan,
      fraction.map((word, at) => this.on(op.bitOr, word, quiet[at]!)),
      this.extended(0),
    );
    const special = this.add(this.infinity(p.isNegative, to), payload);
    return this.select(this.b.or(p.isInfinite, p.isNan), special, this.pack({ ...p, exponent }, to));
  }

  fromInteger(x: Limbs, isSigned: boolean): Limbs {
    const isNegative = isSigned ? this.isNegative(x) : this.b.bool(false);
    return this.pack(this.normalized(isNegative, this.word(63), this.negatedIf(isNegative, x)));
  }

  /** Towards zero. What does not fit is undefined, as in SPIR-V. */
  toInteger(x: Limbs): Limbs {
    const { isNegative, exponent, digits } = this.unpack(x);
    const whole = this.right(digits, this.on(op.bitAnd, this.on(op.isub, 63, exponent), 63));
    return this.negatedIf(isNegative, this.select(this.on(op.slt, exponent, 0), this.extended(0), whole));
  }

  truncated(x: Limbs): Limbs {
    const exponent = this.sum(this.on(op.ubfe, x[1]!, 20, 11), -biasOf(64));
    const dropped = this.pick(this.on(op.slt, exponent, 0), 63, this.on(op.smax, this.on(op.isub, 52, exponent), 0));
    return this.left(this.right(x, dropped), dropped);
  }

  private sum(...terms: Term[]): Inst {
    return terms.map((term) => this.word(term)).reduce((all, term) => this.on(op.iadd, all, term));
  }

  private negatedIf(condition: Inst, x: Limbs): Limbs {
    return this.select(condition, this.subtract(this.extended(0), x), x);
  }

  /** `step` gives the next digit, and what is then left. The last one is sticky. */
  private digitByDigit(initial: Limbs, step: (rest: Limbs, digits: Limbs) => [digit: Inst, rest: Limbs]): Limbs {
    const [, low, high, ...left] = this.b.doWhile(
      [this.word(1), ...this.extended(0), ...initial],
      ([count, ...words]) => {
        const digits = words.slice(0, 2);
        const [digit, rest] = step(words.slice(2), digits);
        const values = [this.sum(count!, 1), ...this.withSticky(this.left(digits, 1), digit), ...rest];
        return { values, again: this.on(op.ult, count!, DIGITS) };
      },
    );
    return this.withSticky([low!, high!], this.b.not(this.isZero(left)));
  }

  private unpack(x: Limbs, width: Width = 64): Unpacked {
    const { b } = this;
    const aligned = this.left(x, 64 - width);
    const exponentBits = width - FRACTION_BITS[width] - 1;
    const field = this.on(op.ubfe, aligned[1]!, 31 - exponentBits, exponentBits);
    const [low, high] = this.magnitude(this.left(aligned, exponentBits));
    const digits = [low!, this.on(op.bitOr, high!, this.pick(this.on(op.ieq, field, 0), 0, 2 ** 31))];
    const finite = this.normalized(
      this.isNegative(aligned),
      this.sum(this.on(op.umax, field, 1), -biasOf(width)),
      digits,
    );
    const [isZero, isSpecial] = [this.isZero(digits), this.on(op.ieq, field, 2 ** exponentBits - 1)];
    const isInfinite = b.and(isSpecial, this.isZero([low!, high!]));
    const exponent = this.pick(isZero, EXPONENT_OF_ZERO, finite.exponent);
    return { ...finite, exponent, isZero, isInfinite, isNan: b.and(isSpecial, b.not(isInfinite)) };
  }

  /** The top bit of `digits`, set or not, is worth 2 to the `exponent`. */
  private normalized(isNegative: Inst, exponent: Inst, digits: Limbs): Finite {
    const zeros = this.leadingZeros(digits);
    const moved = this.left(digits, zeros);
    const top = moved.length > 2 ? this.withSticky(moved.slice(2), this.b.not(this.isZero(moved.slice(0, 2)))) : moved;
    return { isNegative, exponent: this.on(op.isub, exponent, zeros), digits: top };
  }

  /** The leading digit adds 1 to the exponent's field, and so does a fraction that rounds up past its end. */
  private pack({ isNegative, exponent, digits }: Finite, width: Width = 64): Limbs {
    const biased = this.sum(exponent, biasOf(width));
    const field = this.on(op.smax, biased, 1);
    const kept = this.rightSticky(digits, this.sum(this.on(op.isub, field, biased), 61 - FRACTION_BITS[width]));
    const rounded = this.right(this.add(kept, this.extended(this.sum(this.on(op.ubfe, kept[0]!, 2, 1), 1))), 2);
    const finite = this.add(rounded, this.left(this.extended(this.sum(field, -1)), FRACTION_BITS[width]));
    const size = this.select(this.on(op.sgt, biased, 2 * biasOf(width)), this.constant(infinityOf(width)), finite);
    return this.signed(isNegative, this.select(this.isZero(digits), digits, size), width);
  }

  private infinity(isNegative: Inst, width: Width = 64): Limbs {
    return this.signed(isNegative, this.constant(infinityOf(width)), width);
  }

  private signed(isNegative: Inst, size: Limbs, width: Width): Limbs {
    return this.add(size, this.select(isNegative, this.constant(1n << BigInt(width - 1)), this.extended(0)));
  }

  /** The first operand that is a NaN goes on, quiet. */
  private orNan(result: Limbs, isInvalid: Inst, operands: readonly Limbs[]): Limbs {
    const quiet = ([low, high]: Limbs): Limbs => [low!, this.on(op.bitOr, high!, 1 << 19)];
    const valid = this.select(isInvalid, quiet(this.constant(infinityOf(64))), result);
    return operands.reduceRight((rest, x) => this.select(this.isNan(x), quiet(x), rest), valid);
  }
}

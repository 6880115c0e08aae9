/**
 * Integer arithmetic at 8 to 64 bits. As in SPIR-V, a division by zero, a shift by the width or more, and a bit field
 * that passes the top are undefined: front ends guard them.
 */
import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { popCount, type Scalar, signedValue, wrap } from "../bits.js";
import { family, type OpRow, row, type ScalarFunction } from "../op.js";

type Meaning = NonNullable<OpRow["scalar"]>;
type OnWords = (a: number, b: number, c: number, d: number) => number;
type OnBigints = (a: bigint, b: bigint, c: bigint, bits: bigint) => bigint;

/** A meaning on unbounded integers, which are read as unsigned or signed, and wrapped to the result's width. */
function exact(signed: boolean, meaning: OnBigints): Meaning {
  return (from, to) => {
    const read = (value: Scalar = 0): bigint => (signed ? BigInt.asIntN(from.bits, BigInt(value)) : BigInt(value));
    return (a, b, c) => wrap(meaning(read(a), read(b), read(c), BigInt(from.bits)), to.bits);
  };
}

/** The same, with a quicker equal for 32-bit operands. */
function quick(onWords: OnWords, general: Meaning): Meaning {
  const wrapped = ((a: number, b: number, c: number, d: number) => onWords(a, b, c, d) >>> 0) as ScalarFunction;
  return (from, to) => (from.bits === 32 && to.bits === 32 ? wrapped : general(from, to));
}

const unsigned = (meaning: OnBigints): Meaning => exact(false, meaning);
const signed = (meaning: OnBigints): Meaning => exact(true, meaning);

function compare(isSigned: boolean, spirv: number, test: (a: Scalar, b: Scalar) => boolean): OpRow {
  const scalar: Meaning = ({ bits }) =>
    isSigned ? (a, b) => Number(test(signedValue(a, bits), signedValue(b, bits))) : (a, b) => Number(test(a, b));
  return { type: "int int -> bool", spirv, scalar };
}

const fieldMask = (count: Scalar): bigint => (1n << (BigInt(count) & 127n)) - 1n;
const bitLength = (value: bigint): bigint => (value === 0n ? 0n : BigInt(value.toString(2).length));
const least = (a: bigint, b: bigint): bigint => (b < a ? b : a);
const greatest = (a: bigint, b: bigint): bigint => (b > a ? b : a);
const clamp: OnBigints = (value, low, high) => least(greatest(value, low), high);
const shiftRight: OnBigints = (a, b, _, bits) => a >> (b & (bits - 1n));
const quotient: OnBigints = (a, b) => (b === 0n ? -1n : a / b);
const remainder: OnBigints = (a, b) => (b === 0n ? a : a % b);
const highProduct: OnBigints = (a, b, _, bits) => (a * b) >> bits;

const UNARY = "int -> same";
const BINARY = "int int -> same";

function binary(spirv: number, scalar: Meaning): OpRow {
  return { type: BINARY, spirv, scalar };
}

function commutative(spirv: number, onWords: OnWords, onBigints: OnBigints): OpRow {
  return { ...binary(spirv, quick(onWords, unsigned(onBigints))), commutative: true };
}

export const integerOps = family({
  iadd: row(
    commutative(
      SpvOp.IAdd,
      (a, b) => a + b,
      (a, b) => a + b,
    ),
  ),
  isub: row(
    binary(
      SpvOp.ISub,
      quick(
        (a, b) => a - b,
        unsigned((a, b) => a - b),
      ),
    ),
  ),
  imul: row(commutative(SpvOp.IMul, Math.imul, (a, b) => a * b)),
  ineg: row({ type: UNARY, spirv: SpvOp.SNegate, scalar: unsigned((a) => -a) }),
  iabs: row({ type: UNARY, glsl: GlslStd450.SAbs, scalar: signed((a) => (a < 0n ? -a : a)) }),
  isign: row({ type: UNARY, glsl: GlslStd450.SSign, scalar: signed((a) => clamp(a, -1n, 1n, 0n)) }),
  /** The high half of the product: the second member of OpUMulExtended or OpSMulExtended. */
  umulHigh: row({ type: BINARY, commutative: true, scalar: unsigned(highProduct) }),
  smulHigh: row({ type: BINARY, commutative: true, scalar: signed(highProduct) }),
  udiv: row(binary(SpvOp.UDiv, unsigned(quotient))),
  sdiv: row(binary(SpvOp.SDiv, signed(quotient))),
  umod: row(binary(SpvOp.UMod, unsigned(remainder))),
  srem: row(binary(SpvOp.SRem, signed(remainder))),
  smod: row(
    binary(
      SpvOp.SMod,
      signed((a, b) => (b === 0n ? a : ((a % b) + b) % b)),
    ),
  ),
  umin: row({
    type: BINARY,
    glsl: GlslStd450.UMin,
    commutative: true,
    scalar: quick((a, b) => Math.min(a, b), unsigned(least)),
  }),
  umax: row({
    type: BINARY,
    glsl: GlslStd450.UMax,
    commutative: true,
    scalar: quick((a, b) => Math.max(a, b), unsigned(greatest)),
  }),
  smin: row({ type: BINARY, glsl: GlslStd450.SMin, commutative: true, scalar: signed(least) }),
  smax: row({ type: BINARY, glsl: GlslStd450.SMax, commutative: true, scalar: signed(greatest) }),
  uclamp: row({ type: "int int int -> same", glsl: GlslStd450.UClamp, scalar: unsigned(clamp) }),
  sclamp: row({ type: "int int int -> same", glsl: GlslStd450.SClamp, scalar: signed(clamp) }),

  bitAnd: row(
    commutative(
      SpvOp.BitwiseAnd,
      (a, b) => a & b,
      (a, b) => a & b,
    ),
  ),
  bitOr: row(
    commutative(
      SpvOp.BitwiseOr,
      (a, b) => a | b,
      (a, b) => a | b,
    ),
  ),
  bitXor: row(
    commutative(
      SpvOp.BitwiseXor,
      (a, b) => a ^ b,
      (a, b) => a ^ b,
    ),
  ),
  bitNot: row({ type: UNARY, spirv: SpvOp.Not, scalar: unsigned((a) => ~a) }),
  // A shift's count may have any width.
  shl: row(
    binary(
      SpvOp.ShiftLeftLogical,
      quick(
        (a, b) => a << Number(b),
        unsigned((a, b, _, bits) => a << (b & (bits - 1n))),
      ),
    ),
  ),
  lshr: row(
    binary(
      SpvOp.ShiftRightLogical,
      quick((a, b) => a >>> Number(b), unsigned(shiftRight)),
    ),
  ),
  ashr: row(
    binary(
      SpvOp.ShiftRightArithmetic,
      quick((a, b) => a >> Number(b), signed(shiftRight)),
    ),
  ),

  // Vulkan takes the operations from here to `findSMsb` at 32 bits only.
  /** Value, offset, count. */
  ubfe: row({
    type: "int int int -> same",
    spirv: SpvOp.BitFieldUExtract,
    scalar: unsigned((a, offset, count) => (a >> (offset & 127n)) & fieldMask(count)),
  }),
  sbfe: row({
    type: "int int int -> same",
    spirv: SpvOp.BitFieldSExtract,
    scalar: unsigned((a, offset, count) => BigInt.asIntN(Number(count & 127n), a >> (offset & 127n))),
  }),
  /** Base, insert, offset, count. */
  bfi: row({
    type: "int int int int -> same",
    spirv: SpvOp.BitFieldInsert,
    scalar:
      ({ bits }) =>
      (base, insert, offset, count) => {
        const shift = BigInt(offset) & 127n;
        const mask = fieldMask(count) << shift;
        return wrap((BigInt(base) & ~mask) | ((BigInt(insert) << shift) & mask), bits);
      },
  }),
  bitReverse: row({
    type: UNARY,
    spirv: SpvOp.BitReverse,
    scalar: unsigned((a, _b, _c, bits) =>
      BigInt(`0b${[...a.toString(2).padStart(Number(bits), "0")].reverse().join("")}`),
    ),
  }),
  bitCount: row({
    type: UNARY,
    spirv: SpvOp.BitCount,
    scalar: unsigned((a) => BigInt(popCount(Number(a & 0xffffffffn)) + popCount(Number(a >> 32n)))),
  }),
  // Each gives -1 where there is no such bit.
  findLsb: row({ type: UNARY, glsl: GlslStd450.FindILsb, scalar: unsigned((a) => bitLength(a & -a) - 1n) }),
  findUMsb: row({ type: UNARY, glsl: GlslStd450.FindUMsb, scalar: unsigned((a) => bitLength(a) - 1n) }),
  findSMsb: row({ type: UNARY, glsl: GlslStd450.FindSMsb, scalar: signed((a) => bitLength(a < 0n ? ~a : a) - 1n) }),

  ieq: row({ ...compare(false, SpvOp.IEqual, (a, b) => a === b), commutative: true }),
  ine: row({ ...compare(false, SpvOp.INotEqual, (a, b) => a !== b), commutative: true }),
  ult: row(compare(false, SpvOp.ULessThan, (a, b) => a < b)),
  ule: row(compare(false, SpvOp.ULessThanEqual, (a, b) => a <= b)),
  ugt: row(compare(false, SpvOp.UGreaterThan, (a, b) => a > b)),
  uge: row(compare(false, SpvOp.UGreaterThanEqual, (a, b) => a >= b)),
  slt: row(compare(true, SpvOp.SLessThan, (a, b) => a < b)),
  sle: row(compare(true, SpvOp.SLessThanEqual, (a, b) => a <= b)),
  sgt: row(compare(true, SpvOp.SGreaterThan, (a, b) => a > b)),
  sge: row(compare(true, SpvOp.SGreaterThanEqual, (a, b) => a >= b)),
});

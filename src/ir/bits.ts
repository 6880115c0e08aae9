/** Values as the IR holds them, and the arithmetic on bits that JavaScript lacks. */

/** A scalar is its bits: an unsigned number up to 32 bits wide (0 or 1 for a boolean), a bigint for 64. */
export type Scalar = number | bigint;

/** A scalar, or a composite of values. */
export type Value = Scalar | readonly Value[];

const scratch = new ArrayBuffer(8);
const asF32 = new Float32Array(scratch);
const asU32 = new Uint32Array(scratch);
const asF64 = new Float64Array(scratch);
const asU64 = new BigUint64Array(scratch);

export function f32ToBits(value: number): number {
  asF32[0] = value;
  return asU32[0]!;
}

export function f32FromBits(bits: number): number {
  asU32[0] = bits;
  return asF32[0]!;
}

export function f64ToBits(value: number): bigint {
  asF64[0] = value;
  return asU64[0]!;
}

export function f64FromBits(bits: bigint): number {
  asU64[0] = bits;
  return asF64[0]!;
}

export function f16FromBits(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * 2 ** (exponent - 25);
}

export function f16ToBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = Math.max(exponentOf(magnitude), -14);
  // A fraction that rounds up to 2048 carries into the exponent field, as it should.
  return sign | (((exponent + 14) << 10) + roundToEven(magnitude * 2 ** (10 - exponent)));
}

/** The unbiased exponent field of a double. */
function exponentOf(value: number): number {
  asF64[0] = value;
  return ((asU32[1]! >>> 20) & 0x7ff) - 1023;
}

export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  if (rounded - value !== 0.5 || rounded % 2 === 0) return rounded;
  return rounded - 1;
}

/** Reads floats of a width. */
export function floatReader(bits: number): (value: Scalar) => number {
  return (bits === 32 ? f32FromBits : bits === 64 ? f64FromBits : f16FromBits) as (value: Scalar) => number;
}

/** Rounds to a width, to nearest even. */
export function floatWriter(bits: number): (value: number) => Scalar {
  return bits === 32 ? f32ToBits : bits === 64 ? f64ToBits : f16ToBits;
}

/** The shortest decimal that reads back as the same float of a width. */
export function shortestDecimal(value: number, bits: number): string {
  for (let digits = 1; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (floatReader(bits)(floatWriter(bits)(rounded)) === value) return String(rounded);
  }
  return String(value);
}

/** Wraps any integer to the scalar of a width. */
export function wrap(value: number | bigint, bits: number): Scalar {
  if (bits === 64) return BigInt.asUintN(64, BigInt(value));
  if (typeof value === "bigint") return Number(BigInt.asUintN(bits, value));
  return bits === 32 ? value >>> 0 : value & ((1 << bits) - 1);
}

/** Reads a scalar of a width as two's complement. */
export function signedValue(value: Scalar, bits: number): Scalar {
  return typeof value === "bigint" ? BigInt.asIntN(64, value) : (value << (32 - bits)) >> (32 - bits);
}

/** A word with its low `count` bits set, as a signed number. */
export function lowBits(count: number): number {
  return count >= 32 ? -1 : ~(-1 << count);
}

export function popCount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** How many bits of a mask's low or high `half` belong to the lanes below one. */
export function bitsBelow(word: number, half: number, lane: number): number {
  const below = lane - 32 * half;
  return below <= 0 ? 0 : popCount(word & lowBits(below));
}

/**
 * a × b + c for floats of at most 32 bits, as a double that rounds to the fused result. The product is exact, and
 * the sum is rounded to odd, so that rounding it again does no harm.
 */
export function narrowFma(a: number, b: number, c: number): number {
  const product = a * b;
  const sum = product + c;
  const fromC = sum - product;
  const error = product - (sum - fromC) + (c - fromC);
  if (error === 0 || !Number.isFinite(sum)) return sum;
  const bits = f64ToBits(sum);
  if (bits & 1n) return sum;
  return f64FromBits(error > 0 === sum > 0 ? bits + 1n : bits - 1n);
}

/** A finite double as an integer times a power of two. */
function decompose(value: number): [bigint, number] {
  const exponent = Math.max(exponentOf(value), -1022);
  const fraction = f64ToBits(value) & ((1n << 52n) - 1n);
  const integer = Math.abs(value) >= 2 ** -1022 ? fraction | (1n << 52n) : fraction;
  return [value < 0 ? -integer : integer, exponent - 52];
}

/** The double nearest to integer × 2^exponent. */
function compose(integer: bigint, exponent: number): number {
  let magnitude = integer < 0n ? -integer : integer;
  const dropped = Math.max(magnitude.toString(2).length - 53, -1074 - exponent, 0);
  if (dropped > 0) {
    const half = 1n << BigInt(dropped - 1);
    const rest = magnitude & (2n * half - 1n);
    magnitude >>= BigInt(dropped);
    if (rest > half || (rest === half && magnitude & 1n)) magnitude++;
  }
  const scale = exponent + dropped;
  const result = Number(magnitude) * 2 ** (scale >> 1) * 2 ** (scale - (scale >> 1));
  return integer < 0n ? -result : result;
}

/** a × b + c for doubles, rounded once. */
export function doubleFma(a: number, b: number, c: number): number {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [integerA, exponentA] = decompose(a);
  const [integerB, exponentB] = decompose(b);
  const [integerC, exponentC] = decompose(c);
  const exponent = Math.min(exponentA + exponentB, exponentC);
  const product = (integerA * integerB) << BigInt(exponentA + exponentB - exponent);
  const sum = product + (integerC << BigInt(exponentC - exponent));
  return sum === 0n ? 0 : compose(sum, exponent);
}

/** value × 2^exponent for doubles, rounded once. */
export function scaleByPowerOfTwo(value: number, exponent: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const [integer, own] = decompose(value);
  return compose(integer, own + Math.max(-2200, Math.min(2200, exponent)));
}

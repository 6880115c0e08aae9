/** Exact float arithmetic on BigInts, and edge values. It shares no code with the recompiler. */
import type { Random } from "../../../corpus/random.js";

export type Width = 16 | 32 | 64;

/** 0 to nearest, 1 up, 2 down, 3 toward zero. */
export type Mode = 0 | 1 | 2 | 3;

export const FRACTION_BITS = { 16: 10, 32: 23, 64: 52 } as const;
const BIAS = { 16: 15, 32: 127, 64: 1023 } as const;

/** A finite number as integer × 2^exponent. */
export interface Exact {
  integer: bigint;
  exponent: number;
}

function infinityBits(width: Width): bigint {
  return BigInt(2 * BIAS[width] + 1) << BigInt(FRACTION_BITS[width]);
}

export function magnitudeBits(bits: bigint, width: Width): bigint {
  return BigInt.asUintN(width - 1, bits);
}

export function isDenormal(bits: bigint, width: Width): boolean {
  return magnitudeBits(bits, width) > 0n && magnitudeBits(bits, width) >> BigInt(FRACTION_BITS[width]) === 0n;
}

export function floatOf(bits: bigint, width: Width): number {
  const magnitude = magnitudeBits(bits, width);
  const sign = (bits >> BigInt(width - 1)) & 1n ? -1 : 1;
  if (magnitude >= infinityBits(width)) return magnitude > infinityBits(width) ? Number.NaN : sign / 0;
  const field = Number(magnitude >> BigInt(FRACTION_BITS[width]));
  const fraction = Number(BigInt.asUintN(FRACTION_BITS[width], magnitude)) / 2 ** FRACTION_BITS[width];
  return sign * (field === 0 ? fraction : 1 + fraction) * 2 ** (Math.max(field, 1) - BIAS[width]);
}

const view = new DataView(new ArrayBuffer(8));

export function exactOf(value: number): Exact {
  view.setFloat64(0, Math.abs(value));
  const bits = view.getBigUint64(0);
  const field = Number(bits >> 52n);
  const integer = BigInt.asUintN(52, bits) + (field === 0 ? 0n : 1n << 52n);
  return { integer: value < 0 ? -integer : integer, exponent: Math.max(field, 1) - 1075 };
}

function roundExact({ integer, exponent }: Exact, width: Width, mode: Mode): bigint {
  const negative = integer < 0n;
  const magnitude = negative ? -integer : integer;
  const lowest = 1 - BIAS[width] - FRACTION_BITS[width];
  const lastPlace = Math.max(exponent + magnitude.toString(2).length - 1 - FRACTION_BITS[width], lowest);
  const dropped = BigInt(lastPlace - exponent);
  const kept = magnitude >> dropped;
  const rest = dropped > 0n ? magnitude - (kept << dropped) : 0n;
  const away = mode === (negative ? 2 : 1);
  const half = dropped > 0n ? 1n << (dropped - 1n) : 1n;
  const grows = mode === 0 ? rest > half || (rest === half && (kept & 1n) === 1n) : away && rest > 0n;
  const bits = (BigInt(lastPlace - lowest) << BigInt(FRACTION_BITS[width])) + kept + BigInt(grows);
  const limit = infinityBits(width) - BigInt(mode !== 0 && !away);
  return (bits > limit ? limit : bits) | (BigInt(negative) << BigInt(width - 1));
}

/** The bits of a value, rounded once. */
export function bitsOf(value: number | Exact, width: Width, mode: Mode = 0): bigint {
  if (typeof value !== "number") return roundExact(value, width, mode);
  if (Number.isNaN(value)) return infinityBits(width) | (1n << BigInt(FRACTION_BITS[width] - 1));
  if (value !== 0 && Number.isFinite(value)) return roundExact(exactOf(value), width, mode);
  return (value === 0 ? 0n : infinityBits(width)) | (BigInt(value < 0 || Object.is(value, -0)) << BigInt(width - 1));
}

/** x × y + z, unrounded. */
export function fma(x: number, y: number, z: number, mode: Mode = 0): number | Exact {
  if (!Number.isFinite(x) || !Number.isFinite(y)) return x * y + z;
  if (!Number.isFinite(z)) return z;
  const [a, b, c] = [exactOf(x), exactOf(y), exactOf(z)];
  const exponent = Math.min(a.exponent + b.exponent, c.exponent);
  const product = (a.integer * b.integer) << BigInt(a.exponent + b.exponent - exponent);
  const integer = product + (c.integer << BigInt(c.exponent - exponent));
  if (integer !== 0n) return { integer, exponent };
  const zero = product === 0n ? x * y : 0;
  return mode === 2 ? -(-zero - (product === 0n ? z : -0)) : zero + (product === 0n ? z : 0);
}

export function scaled(x: number, power: number): number | Exact {
  if (x === 0 || !Number.isFinite(x)) return x;
  const { integer, exponent } = exactOf(x);
  return { integer, exponent: exponent + Math.max(-5000, Math.min(5000, power)) };
}

export function roundToEven(x: number): number {
  const nearest = Math.round(x);
  return Math.abs(x % 1) === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

function floatEdges(width: Width): bigint[] {
  const largest = infinityBits(width) - 1n;
  const values = [0, -0, 1, -1.5, 0.5, 2.5, -300.75, 1 / 0, -1 / 0, Number.NaN, -(2 ** -12), 2 ** 31, -(2 ** 32)];
  return [...values.map((value) => bitsOf(value, width)), largest, 1n << BigInt(FRACTION_BITS[width]), 3n];
}

function integerEdges(width: number): bigint[] {
  const top = 1n << BigInt(width - 1);
  const values = [0n, 1n, -1n, 5n, 16n, 31n, 32n, 33n, 63n, top, top - 1n, 0xffffffn, 0x800000n, 0x8000n, -130n];
  return [...values, 0x0c0a_0705_89ab_cdefn].map((value) => BigInt.asUintN(width, value));
}

export const EDGE_COUNT = 16;

const EDGES: Record<string, bigint[]> = {
  f16: floatEdges(16),
  f32: floatEdges(32),
  f64: floatEdges(64),
  b16: integerEdges(16),
  b32: integerEdges(32),
  b64: integerEdges(64),
};

/** An edge value of a kind such as `f32`, or past the last of them a random one. */
export function sampleOf(kind: string, index: number, random: Random): bigint {
  const edge = EDGES[kind]![index];
  if (edge !== undefined) return edge;
  const width = Number(kind.slice(1)) as Width;
  const bits = BigInt.asUintN(width, (BigInt(random.word()) << 32n) | BigInt(random.word()));
  if (kind.startsWith("b")) return bits >> BigInt(random.pick([0, 0, width / 2, width - 6]));
  const moderate = (random.word() / 2 ** 31 - 1) * (1 + random.fraction() / 2 ** 30) * 2 ** random.between(-4, 12);
  return random.chance(0.2) ? bits : bitsOf(moderate, width);
}

/** Bits by the plainest means, for the models of both ALUs. */

export const unsigned = (value: bigint, width: number): bigint => BigInt.asUintN(width, value);
export const signed = (value: bigint, width: number): bigint => BigInt.asIntN(width, value);
export const least = (...values: bigint[]): bigint => values.toSorted((a, b) => Number(a - b))[0]!;
export const greatest = (...values: bigint[]): bigint => -least(...values.map((value) => -value));
export const within = (value: bigint, low: bigint, high: bigint): bigint => least(greatest(value, low), high);
export const distance = (a: bigint, b: bigint): bigint => greatest(a - b, b - a);

/** The fields of a value, lowest first. */
export function fields(value: bigint, width: number, count: number): bigint[] {
  return Array.from({ length: count }, (_, index) => unsigned(value >> BigInt(index * width), width));
}

export function joined(parts: readonly bigint[], width: number): bigint {
  return parts.reduceRight((sum, part) => (sum << BigInt(width)) | unsigned(part, width), 0n);
}

/** The value whose fields are what `change` makes of each of `values`. */
export function packed(width: number, values: bigint[], change: (value: bigint, index: number) => bigint): bigint {
  return joined(values.map(change), width);
}

export const sum = (values: readonly bigint[]): bigint => values.reduce((a, b) => a + b, 0n);
export const countOnes = (value: bigint, width: number): bigint => sum(fields(value, 1, width));
export const reversed = (value: bigint, width: number): bigint => joined(fields(value, 1, width).reverse(), 1);
export const firstOne = (value: bigint, width: number): bigint => BigInt(fields(value, 1, width).indexOf(1n));
export const firstOneFromTop = (value: bigint, width: number): bigint => firstOne(reversed(value, width), width);

export function firstUnlikeSign(value: bigint, width: number): bigint {
  return firstOneFromTop(signed(value, width) < 0n ? ~value : value, width);
}

/** `value` is already extended as the instruction says. */
export function bitField(value: bigint, offset: bigint, count: bigint, isSigned: boolean): bigint {
  return (isSigned ? signed : unsigned)(value >> offset, Number(count));
}

export const CONDITIONS: Record<string, (a: bigint | number, b: bigint | number) => boolean> = {
  f: () => false,
  t: () => true,
  tru: () => true,
  lt: (a, b) => a < b,
  eq: (a, b) => a === b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  ne: (a, b) => a !== b,
  lg: (a, b) => a < b || a > b,
  o: (a, b) => a <= b || a > b,
  u: (a, b) => !(a <= b || a > b),
  nge: (a, b) => !(a >= b),
  nlg: (a, b) => !(a < b || a > b),
  ngt: (a, b) => !(a > b),
  nle: (a, b) => !(a <= b),
  neq: (a, b) => a !== b,
  nlt: (a, b) => !(a < b),
};

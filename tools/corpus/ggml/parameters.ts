/** The blocks of push constants that several families of ggml's kernels share. */
import type { Size3 } from "../../../src/guests/state.js";
import { f32ToBits } from "../../../src/ir/bits.js";
import type { Constants } from "../spirv-tools.js";

export interface GgmlLaunch {
  constants?: Constants;
  /** The words of the push constants. */
  push?: number[];
  groups?: Size3;
  /** By binding, each word of a buffer that cannot be random. */
  words?: Record<number, (index: number) => number>;
}

/** Lengths, innermost first. */
export type Shape = readonly [number, number, number, number];

export const real = f32ToBits;
export const count = (shape: readonly number[]): number => shape.reduce((product, length) => product * length, 1);

/** In elements, or in blocks of a quantised type. */
export function strides([first, second, third]: Shape, block = 1): number[] {
  return [1, first / block, (first / block) * second, (first / block) * second * third];
}

/** A kernel divides by `(high half of n × multiplier) + n >> shift`. */
export function divider(divisor: number): [multiplier: number, shift: number] {
  const shift = Math.ceil(Math.log2(divisor));
  return [Math.floor((2 ** 32 * (2 ** shift - divisor)) / divisor) + 1, shift];
}

/** For the three products of a shape's first lengths, the longest first. */
export const dividers = (shape: Shape): [number, number][] =>
  [3, 2, 1].map((axes) => divider(count(shape.slice(0, axes))));

function packedDividers(shape: Shape): number[] {
  const all = dividers(shape);
  return [...all.map(([multiplier]) => multiplier), all.reduce((word, [, shift], at) => word | (shift << (8 * at)), 0)];
}

/** The elements in a block of the quantised type that a kernel's name has, or 1. */
export function blockLength(name: string): number {
  if (/q1_0/.test(name)) return 128;
  if (/(?<!t)q2_0|nvfp4/.test(name)) return 64;
  if (/q[458]_[01]|iq4_nl|mxfp4/.test(name)) return 32;
  return /q\d_/.test(name) ? 256 : 1;
}

export const generic = (columns: number, rows: number, ...reals: number[]): number[] => [
  columns,
  rows,
  ...reals.map(real),
];

/** One source and a destination. */
export function unary(
  from: Shape,
  to = from,
  reals = [0.75, 1.25, 0.5, -0.125],
  steps = [strides(from), strides(to)],
): number[] {
  const tensors = [...from, ...steps[0]!, ...to, ...steps[1]!];
  return [count(to), ...tensors, 0, ...reals.map(real), ...packedDividers(from), ...packedDividers(to)];
}

/** Two sources and a destination. `blocks` is the length of a block of each. */
export function binary(
  shapes: [Shape, Shape, Shape],
  blocks = [1, 1, 1],
  elements = count(shapes[0]),
  word = 0,
): number[] {
  const tensors = shapes.flatMap((shape, at) => [...shape, ...strides(shape, blocks[at])]);
  return [elements, ...tensors, 0, real(1e-3), 0, word];
}

/** One result for each row, or for each element of it. */
export function byRows(shape: Shape, resultLength: number): number[] {
  const [columns, rows, planes] = shape;
  const steps = [shape, [resultLength, rows, planes, 1] as const].flatMap((each) => strides(each).slice(1));
  return [columns, rows, planes, ...steps, real(0.5), 0, ...divider(rows * planes), ...divider(rows)];
}

/** Where the results of two runs differ. */
import { f32FromBits } from "../../ir/bits.js";
import type { JobData, JobImage } from "../../jobs/job.js";
import { hex, wordsOf } from "../../support/bytes.js";
import { TexelCodec } from "../texels.js";

/** Something that a job may write. */
export interface Output {
  name: string;
  data: JobData;
  image?: JobImage;
  /** For a buffer. Where it is absent, a word that looks like a float counts as one. */
  isFloat?(word: number): boolean;
  placeOf?(word: number): string;
}

/** What an output holds after a run: an image's channels, or a buffer's words. */
export type Values = Float64Array | Uint32Array;

export interface Difference {
  place: string;
  original: string;
  edited: string;
}

/** Near zero, the tolerance is that of a number of this size. */
const SMALLEST_SIZE = 0.01;

export function valuesOf({ image }: Output, bytes: Uint8Array): Values {
  return image ? new TexelCodec(image.format).decode(bytes) : wordsOf(padded(bytes));
}

function padded(bytes: Uint8Array): Uint8Array {
  const whole = new Uint8Array((bytes.length + 3) & ~3);
  whole.set(bytes);
  return whole;
}

const looksLikeFloat = (word: number): boolean => Math.abs(Math.log10(Math.abs(f32FromBits(word)))) < 10;

/** Two results of one output. */
export class Pair {
  constructor(
    readonly output: Output,
    readonly original: Values,
    readonly edited: Values,
  ) {}

  /** How far a value is from the original's, as a share of its size. Infinite for integers that are not equal. */
  gap(index: number, other: Values = this.edited, asFloats = this.isFloat(index)): number {
    if (Object.is(this.original[index], other[index])) return 0;
    if (!asFloats) return Infinity;
    const [a, b] = [this.original, other].map((values) =>
      this.output.image ? values[index]! : f32FromBits(values[index]!),
    ) as [number, number];
    if (Number.isNaN(a) && Number.isNaN(b)) return 0;
    const gap = Math.max(Math.abs(a - b) - this.step(), 0) / Math.max(Math.abs(a), Math.abs(b), SMALLEST_SIZE);
    return Number.isNaN(gap) ? Infinity : gap;
  }

  /** The indexes of the values that are further apart than `tolerance`. */
  beyond(tolerance: number): number[] {
    const found: number[] = [];
    for (let index = 0; index < this.original.length; index++)
      if (this.gap(index) > tolerance || (tolerance === 0 && !Object.is(this.original[index], this.edited[index])))
        found.push(index);
    return found;
  }

  isFinite(index: number): boolean {
    const value = this.original[index]!;
    return !this.isFloat(index) || Number.isFinite(this.output.image ? value : f32FromBits(value));
  }

  describe(index: number): Difference {
    const { name, image, placeOf } = this.output;
    const texel = index >> 2;
    const place = image
      ? `(${texel % image.size[0]}, ${Math.floor(texel / image.size[0])}).${"rgba"[index & 3]}`
      : (placeOf?.(index) ?? `byte ${hex(4 * index)}`);
    const shown = (values: Values): string => {
      if (!this.isFloat(index)) return image ? String(values[index]) : hex(values[index]!);
      return String(Number((image ? values[index]! : f32FromBits(values[index]!)).toPrecision(7)));
    };
    return { place: `${name}, ${place}`, original: shown(this.original), edited: shown(this.edited) };
  }

  private isFloat(index: number): boolean {
    const { image, isFloat } = this.output;
    if (image) return !image.format.endsWith("INT");
    return isFloat?.(index) ?? [this.original, this.edited].every((values) => looksLikeFloat(values[index]!));
  }

  /** What any rounding may turn into, in an image of few bits. */
  private step(): number {
    const format = this.output.image?.format ?? "";
    return /8_(UNORM|SRGB)/.test(format) ? 1.001 / 255 : 0;
  }
}

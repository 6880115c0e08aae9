/**
 * What a guest reads from the descriptors of one access. An answer is a constant wherever it can be, and asking
 * specialises the output on it, so nothing is asked that is not needed.
 */
import type { ImageShape } from "../../host/reflection.js";
import type { TexelFormat } from "../../host/texel-format.js";
import type { Inst } from "../../ir/inst.js";
import type { ImageAccess } from "./access.js";
import type { Case } from "./fields.js";

export interface DescribedImage {
  /** Names it in errors. */
  readonly chain: string;
  /**
   * The formats that it may have: in a table, one for each key, or else the `guess`. Formats without a key cannot be
   * accessed in this way. Undefined for a single descriptor that the state lacks.
   */
  formats(keyOf: (format: TexelFormat) => string | undefined, guess: () => string): Case<TexelFormat | undefined>[];
  /** The output is built for the very format of the state at hand. */
  fixFormat(): void;
  /** The same format with another meaning for its numbers, if there is one. */
  withNumber(format: TexelFormat, number: Gamma): TexelFormat | undefined;
  /** The descriptor says all about such an image, and `answer` gives the words of a load or of its size. */
  needsNoBinding(format: TexelFormat): boolean;
  answer(access: ImageAccess, format: TexelFormat): Inst[];
  /** As `selectChannels` takes them. */
  selects(): Inst;
  /** Channel by channel of the image, for a colour in the sampler's order. */
  orderBorder(color: Inst[]): Inst[];
  /** How many levels there are, and the most that there may be. */
  levels(): [count: Inst, most: number];
  /** Whether lookups keep off its first levels, and the least level that they reach, as a float. */
  hasMinLod(): Inst;
  minLod(): Inst;
  /** Whether a depth is clamped to [0, 1] before it is compared. The host does that for its own `UNORM` formats. */
  clampsReference(byHost: boolean): Inst;
}

/** How a sampler has an image's numbers read, whatever its format says. */
export type Gamma = "SRGB" | "UNORM";

/** Booleans. With none of them, coordinates are clamped to the edge. */
export interface Wrap {
  /** About 0: once, or in each period where it repeats. */
  mirrors: Inst;
  repeats: Inst;
  border: Inst;
  /** The coordinate is clamped to the image, so a linear filter reaches half way into the border. */
  halfBorder: Inst;
}

/** The values of `DescribedSampler.reduction`. */
export const Reduction = { Mean: 0, Min: 1, Max: 2 } as const;

export interface DescribedSampler {
  /** Whether it does what a host's samplers cannot, so that the shader must filter. */
  isBeyondHost(shape: ImageShape): Inst;
  reachesOpaqueBlack(shape: ImageShape): Inst;
  gammas(): Case<Gamma | undefined>[];
  /** Refuses it if it adjusts derivatives. */
  checkAdjustment(): void;
  countsTexels(): Inst;
  /** The nearest texel is that of the coordinate as it is, not rounded to the precision of a filter first. */
  truncates(): Inst;
  /** A filter's weights are 0 or a half. */
  hasCoarseWeights(): Inst;
  isLinear(axis: number, minifies: Inst): Inst;
  hasLevels(): Inst;
  blendsLevels(): Inst;
  /** Floats. */
  lodRange(): { bias: Inst; least: Inst; most: Inst };
  anisotropy(): Inst;
  wrap(axis: number): Wrap;
  isSeamless(): Inst;
  /** Four words. `one` is that of the image's type of texel. */
  border(one: Inst): Inst[];
  reduction(): Inst;
  /** Bit 0 passes a reference that is less than the texel, bit 1 an equal one, and bit 2 a greater one. */
  comparison(): Inst;
}

/** What a lookup in the shader asks of its image, and of its sampler. */
export type FilteredImage = Pick<
  DescribedImage,
  "selects" | "orderBorder" | "hasMinLod" | "minLod" | "clampsReference"
>;
export type FilterSampler = Omit<
  DescribedSampler,
  "isBeyondHost" | "reachesOpaqueBlack" | "gammas" | "checkAdjustment"
>;

export interface FilterParts {
  image: FilteredImage;
  sampler: FilterSampler;
}

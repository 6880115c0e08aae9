/** The guest's images, by descriptor, and what its graphics stages do in their own way. All are lowered by passes. */
import { Effect, family, type Op, row } from "../op.js";
import type { AtomicKind, MemoryOrder } from "./guest-memory.js";

export type ImageShape =
  "1d" | "2d" | "3d" | "cube" | "1d-array" | "2d-array" | "cube-array" | "2d-ms" | "2d-ms-array" | "buffer";

/** `ImageOperands` in `../guest.ts` says what each is. */
export type ImageOperandName =
  | "sampler"
  | "coordinates"
  | "lod"
  | "bias"
  | "minLod"
  | "compare"
  | "gradientX"
  | "gradientY"
  | "offset"
  | "sample"
  | "value"
  | "second";

export interface ImageTraits extends MemoryOrder {
  /** Absent where only the descriptor tells. */
  readonly shape?: ImageShape;
  /** What to take where neither does. */
  readonly likelyShape?: ImageShape;
  /** A size that the image lacks, along an axis or at a level, is 0. */
  readonly padsWithZeros?: boolean;
  /** The channel that a gather collects. */
  readonly channel?: number;
  readonly atomic?: AtomicKind;
  /** The image is a storage image, even where it is only read. If false, it is none, even where it is written. */
  readonly storage?: boolean;
  /** Texels pass unconverted: their size in bytes, or where to find it. */
  readonly raw?: number | "descriptor";
  /** A raw texel of less than a word is sign-extended. */
  readonly signed?: boolean;
  /** Texel components are 16 bits wide, each in the low half of a word. */
  readonly halves?: boolean;
  /** Coordinates count texels, whatever the sampler says. */
  readonly unnormalized?: boolean;
  /** A cube's coordinates name a face and a place on it, which the guest turns back into a direction. */
  readonly faceCoordinates?: boolean;
  /** The sampler may adjust the derivatives. */
  readonly adjusted?: boolean;
}

export interface ImageAccess extends ImageTraits {
  /** What the operands after the predicate and the image are. */
  readonly operands: readonly ImageOperandName[];
}

export const Derivative = { CoarseX: 0, CoarseY: 1, FineX: 2, FineY: 3 } as const;

function imageAccess(result: string, effects: number): Op<ImageAccess> {
  return row({ type: `bool any ... -> ${result}`, effects: Effect.Predicated | effects });
}

/**
 * What takes derivatives is not marked convergent. The guest's compiler has already kept whole quads running where
 * the source needs them, so it may stay under a per-thread branch, as it was in the source; but it must not move.
 */
const USES_QUAD = Effect.Reads | Effect.Varies;

export const guestGraphicsOps = family({
  // Texels are four words. A comparison gives its result in the first.
  textureSample: imageAccess("given", USES_QUAD),
  textureGather: imageAccess("given", USES_QUAD),
  /** The clamped and the unclamped level of detail, as the bits of floats, in the first two words. */
  textureLod: imageAccess("given", USES_QUAD),
  /** Width, height, and depth or layers, as far as the shape has them, then the number of levels in the last word. */
  textureSize: imageAccess("given", Effect.Reads),
  /** The number of samples, in the first word. */
  textureSamples: imageAccess("given", Effect.Reads),
  texelLoad: imageAccess("given", Effect.Reads),
  texelStore: imageAccess("void", Effect.Writes),
  /** Gives one word. */
  texelAtomic: imageAccess("given", Effect.Reads | Effect.Writes | Effect.Varies),

  /** Its data is a `Derivative`. */
  derivative: row<number>({ type: "float -> same", effects: USES_QUAD }),

  /** A store through a pointer, under a predicate. */
  storeIf: row({ type: "bool pointer any -> void", effects: Effect.Predicated | Effect.Writes }),
  /** Drops the fragment where the predicate holds. The invocation goes on as a helper. */
  demoteIf: row({ type: "bool -> void", effects: Effect.Predicated | Effect.Writes }),
  /** The same, but the invocation ends. */
  terminateIf: row({ type: "bool -> void", effects: Effect.Predicated | Effect.Writes }),
});

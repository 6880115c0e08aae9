/** What a guest's descriptors say, in the host's terms. */

import type { Size3 } from "../guests/state.js";
import type { ImageShape } from "../ir/ops/guest-graphics.js";
import type { SamplerDescription } from "../jobs/descriptions.js";
import { badInput } from "../support/errors.js";
import type { ImageRecord, SamplerRecord } from "./draw/records.js";
import type { Operand, Value } from "./draw/value.js";
import type { TexelFormat } from "./texel-format.js";

export type { Field } from "./draw/value.js";

/** How a guest's words describe an image or a sampler. They are expressions, so that every host's loop can run them. */
export interface DecodingRules {
  /** By the number that `image` gives as its `format`. */
  formats: readonly (TexelFormat | undefined)[];
  image(words: readonly Value[]): ImageReading;
  /** What is left out is 0. */
  sampler(words: readonly Value[]): Partial<SamplerRecord>;
}

/** For descriptors that hold all there is to know of a resource. */
export interface DescriptorRules extends DecodingRules {
  /** The bits that tell a buffer from an image. */
  bufferMark: { word: number; mask: number; value: number };
  /** Whether they describe an image of a known format. */
  isImage(words: readonly Value[]): Value;
  /** Any words are some sampler, but those of an image are not meant as one. */
  isSampler(words: readonly Value[]): Value;
}

/** For handles, which pick such words from the state's `texturePool` and `samplerPool`. */
export interface HeaderRules extends DecodingRules {
  wordCount: number;
  slotOf(handle: Value, kind: "images" | "samplers"): Value;
}

export interface ImageReading {
  isNull: Value;
  /** Why the words cannot be bound, unless they are null. The first that holds counts. */
  refusals: readonly { when: Value; shown?: Operand; error(chain: string, shown: number): Error }[];
  /** What is left out is 0. */
  fields: Partial<ImageRecord> & Record<"shape" | "format" | "width" | "baseLevel" | "levels" | "swizzle", Value>;
}

export interface DecodedImage {
  address: number;
  shape: ImageShape;
  /** A VkFormat's name without its prefix. */
  format: string;
  /** Width, height and depth of level 0. */
  size: Size3;
  /** The view's levels and layers. Each face of a cube is a layer. */
  baseLevel: number;
  levels: number;
  baseLayer: number;
  layers: number;
  samples: number;
  /** What reading gives for red, green, blue and alpha: four of `rgba01`. */
  swizzle: string;
  /** The guest's tiling mode; 0 is linear. For GCN it is 32 plus the index of the mode. */
  tiling: number;
  /** The texels from one row to the next, where the descriptor states more than the width. */
  pitch?: number;
  /** The address of the metadata, where the guest's memory holds the texels compressed. */
  metadata?: number;
}

/** `compare` is present where the shader compares depths. `border` is absent where it is in the guest's own table. */
export interface DecodedSampler
  extends Required<Omit<SamplerDescription, "compare" | "border" | "integerBorder">>,
    Pick<SamplerDescription, "compare" | "border" | "integerBorder"> {
  /** The entry of the guest's table of border colours, where `border` is absent. */
  borderIndex?: number;
}

export function wrongKind(chain: string, wanted: string, found: string): Error {
  return badInput(`the descriptor at ${chain} is used as ${wanted}, but describes ${found}`, {
    advice: "Check that the user data and the descriptor tables belong to this shader.",
  });
}

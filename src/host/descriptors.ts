/** What a guest's descriptors say, in the host's terms. */

import type { Size3 } from "../guests/state.js";
import type { ImageShape } from "../ir/ops/guest-graphics.js";
import type { SamplerDescription } from "../jobs/descriptions.js";
import { badInput } from "../support/errors.js";
import type { TexelFormat } from "./texel-format.js";

/** Where a field lies in a descriptor. */
export type Field = readonly [word: number, offset: number, bits: number];

/** Reads the descriptors that hold all there is to know of a resource, where a handle only points to that. */
export interface DescriptorReader {
  isBuffer(words: readonly number[]): boolean;
  /** Whether they describe an image of a known format. */
  isImage(words: readonly number[]): boolean;
  /** Any words are some sampler, but those of an image are not meant as one. */
  isSampler(words: readonly number[]): boolean;
  /** Of words that are an image. */
  shape(words: readonly number[]): ImageShape;
  /** Undefined for the null descriptor. `chain` names the descriptor in errors. */
  image(words: readonly number[], chain: string): DecodedImage | undefined;
  sampler(words: readonly number[], comparison: boolean): DecodedSampler;
  /** The row of a format that `image` gave. */
  texel(format: string): TexelFormat | undefined;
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
  /** The guest's tiling mode; 0 is linear. */
  tiling: number;
  /** The texels from one row to the next, where the descriptor of a linear image states that. */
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

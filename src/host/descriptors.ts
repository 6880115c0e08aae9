/** What a guest's descriptors say, in the host's terms. */

import type { Size3 } from "../guests/state.js";
import type { ImageShape } from "../ir/ops/guest-graphics.js";
import type { SamplerDescription } from "../jobs/descriptions.js";
import { badInput } from "../support/errors.js";
import type { TexelType } from "./reflection.js";

/** Reads the descriptors that hold all there is to know of a resource, where a handle only points to that. */
export interface DescriptorReader {
  isBuffer(words: readonly number[]): boolean;
  /** Whether they describe an image of a known format. */
  isImage(words: readonly number[]): boolean;
  /** Undefined for the null descriptor. `chain` names the descriptor in errors. */
  image(words: readonly number[], chain: string): DecodedImage | undefined;
  sampler(words: readonly number[], comparison: boolean): DecodedSampler;
  /** Of a format that `image` gave. `bytes` is 0 where a texel has no plain size. */
  texel(format: string): { texelType: TexelType; bytes: number };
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
}

/** `compare` is present where the shader compares depths. `border` is absent where it is in the guest's own table. */
export interface DecodedSampler
  extends Required<Omit<SamplerDescription, "compare" | "border" | "integerBorder">>,
    Pick<SamplerDescription, "compare" | "border"> {
  maxAnisotropy: number;
}

export function wrongKind(chain: string, wanted: string, found: string): Error {
  return badInput(`the descriptor at ${chain} is used as ${wanted}, but describes ${found}`, {
    advice: "Check that the user data and the descriptor tables belong to this shader.",
  });
}

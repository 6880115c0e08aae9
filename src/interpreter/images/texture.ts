/** What the interpreter needs of an image view and of a sampler. Formats are the business of whoever binds them. */
import type { Size3 } from "../../guests/state.js";

/** Red, green, blue and alpha, as numbers. */
export type Color = readonly number[];

export interface TexelAddress {
  /** x, y and z, with 0 for those that the image lacks. */
  readonly position: readonly number[];
  /** Each face of a cube is a layer. */
  readonly layer: number;
  readonly level: number;
}

export interface Texture {
  readonly levels: number;
  readonly layers: number;
  size(level: number): Size3;
  /** The address must lie in the image. */
  read(address: TexelAddress): Color;
  write(address: TexelAddress, color: Color): void;
}

/** The defaults are nearest filters, clamping to the edge, and every level. */
export interface Sampler {
  readonly magFilter?: "nearest" | "linear";
  readonly minFilter?: "nearest" | "linear";
  readonly mipFilter?: "nearest" | "linear";
  readonly wrap?: readonly (
    | "repeat"
    | "mirrored-repeat"
    | "clamp-to-edge"
    | "clamp-to-border"
    | "mirror-clamp-to-edge"
  )[];
  readonly compare?: "never" | "less" | "equal" | "less-equal" | "greater" | "not-equal" | "greater-equal" | "always";
  readonly lodBias?: number;
  readonly minLod?: number;
  readonly maxLod?: number;
  readonly border?: "transparent-black" | "opaque-black" | "opaque-white";
  readonly unnormalized?: boolean;
}

export function contains(texture: Texture, { position, layer, level }: TexelAddress): boolean {
  if (level < 0 || level >= texture.levels || layer < 0 || layer >= texture.layers) return false;
  return texture.size(level).every((length, axis) => position[axis]! >= 0 && position[axis]! < length);
}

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

export type { SamplerDescription as Sampler } from "../../jobs/descriptions.js";

export function contains(texture: Texture, { position, layer, level }: TexelAddress): boolean {
  if (level < 0 || level >= texture.levels || layer < 0 || layer >= texture.layers) return false;
  return texture.size(level).every((length, axis) => position[axis]! >= 0 && position[axis]! < length);
}

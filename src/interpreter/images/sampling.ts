/** Filtering, as Vulkan's "Image Operations" chapter defines it, without anisotropy. */
import { roundToEven } from "../../ir/bits.js";
import { COMPARES } from "../../jobs/descriptions.js";
import { acrossEdge, faceOf, projectOnto } from "./cube.js";
import { type Color, contains, type Sampler, type Texture } from "./texture.js";

export interface Lookup {
  /** One coordinate for each dimension, or a direction for a cube. */
  readonly coordinates: readonly number[];
  readonly isCube: boolean;
  readonly layer: number;
  /** In texels. */
  readonly offset?: readonly number[];
  /** The depth to compare with. */
  readonly reference?: number;
}

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const modulo = (value: number, length: number): number => ((value % length) + length) % length;
const mirror = (value: number): number => (value >= 0 ? value : -1 - value);
const blend = (a: Color, b: Color, t: number): Color => a.map((part, index) => part * (1 - t) + b[index]! * t);

const WRAPS = {
  repeat: modulo,
  "mirrored-repeat": (at: number, size: number) => size - 1 - mirror(modulo(at, 2 * size) - size),
  "clamp-to-edge": (at: number, size: number) => clamp(at, 0, size - 1),
  "clamp-to-border": (at: number) => at,
  "mirror-clamp-to-edge": (at: number, size: number) => Math.min(mirror(at), size - 1),
};

const BORDERS = { "transparent-black": [0, 0, 0, 0], "opaque-black": [0, 0, 0, 1], "opaque-white": [1, 1, 1, 1] };

export class Sampling {
  private readonly face: number;
  private readonly layer: number;
  private readonly coordinates: readonly number[];

  constructor(
    private readonly texture: Texture,
    private readonly sampler: Sampler,
    private readonly lookup: Lookup,
  ) {
    const { isCube, coordinates } = lookup;
    const faces = isCube ? 6 : 1;
    this.face = isCube ? faceOf(coordinates) : 0;
    this.layer = faces * clamp(roundToEven(lookup.layer) || 0, 0, texture.layers / faces - 1);
    this.coordinates = isCube ? projectOnto(this.face, coordinates) : coordinates;
  }

  /** The level of detail at which the longer gradient spans one texel. */
  levelFor(gradients: readonly (readonly number[])[]): number {
    const size = this.texture.size(0);
    const lengths = gradients.map((gradient) =>
      Math.hypot(...this.onFace(gradient).map((along, axis) => along * size[axis]!)),
    );
    return Math.log2(Math.max(...lengths));
  }

  sample(wantedLod: number, minLod = -Infinity): Color {
    const { sampler, texture } = this;
    const lowest = Math.max(sampler.minLod ?? 0, minLod);
    const lod = clamp(wantedLod + (sampler.lodBias ?? 0), lowest, sampler.maxLod ?? Infinity) || 0;
    const isLinear = (lod > 0 ? sampler.minFilter : sampler.magFilter) === "linear";
    const filter = (level: number): Color => (isLinear ? this.linear(level) : this.nearest(level));
    const depth = clamp(lod, 0, texture.levels - 1);
    if (sampler.mipFilter !== "linear" || depth % 1 === 0) return filter(Math.ceil(depth + 0.5) - 1);
    return blend(filter(Math.floor(depth)), filter(Math.ceil(depth)), depth % 1);
  }

  /** One channel of the four texels of a linear filter, anticlockwise from the lower left. */
  gather(channel: number): Color {
    const [x = 0, y = 0] = this.inTexels(0).map((along) => Math.floor(along - 0.5));
    return [0, 1, 1, 0].map((right, index) => this.texel([x + right, y + Number(index < 2)], 0)[channel]!);
  }

  private onFace(gradient: readonly number[]): readonly number[] {
    if (!this.lookup.isCube) return gradient;
    const step = 2 ** -16;
    const moved = this.lookup.coordinates.map((along, axis) => along + step * gradient[axis]!);
    return projectOnto(this.face, moved).map((along, axis) => (along - this.coordinates[axis]!) / step);
  }

  private inTexels(level: number): number[] {
    const size = this.sampler.unnormalized ? [1, 1, 1] : this.texture.size(level);
    const finite = (along: number): number => clamp(along, -(2 ** 31), 2 ** 31) || 0;
    return this.coordinates.map((along, axis) => finite(along * size[axis]!) + (this.lookup.offset?.[axis] ?? 0));
  }

  private nearest(level: number): Color {
    const last = this.lookup.isCube ? this.texture.size(level)[0] - 1 : Infinity;
    const position = this.inTexels(level).map((along) => Math.min(Math.floor(along), last));
    return this.texel(position, level);
  }

  private linear(level: number): Color {
    const centres = this.inTexels(level).map((along) => along - 0.5);
    const from = (position: number[]): Color => {
      const centre = centres[position.length];
      if (centre === undefined) return this.texel(position, level);
      const low = Math.floor(centre);
      return blend(from([...position, low]), from([...position, low + 1]), centre - low);
    };
    return from([]);
  }

  private texel(wanted: number[], level: number): Color {
    const { sampler, texture, lookup } = this;
    const size = texture.size(level);
    const wrap = (length: number, axis: number): number =>
      axis < wanted.length ? WRAPS[sampler.wrap?.[axis] ?? "clamp-to-edge"](wanted[axis]!, length) : 0;
    const [face, position] = lookup.isCube ? acrossEdge(this.face, wanted, size[0]) : [0, size.map(wrap)];
    const address = { position, layer: this.layer + face, level };
    const color = contains(texture, address) ? texture.read(address) : BORDERS[sampler.border ?? "transparent-black"];
    if (lookup.reference === undefined) return color;
    const relation = Math.sign(lookup.reference - color[0]!) + 1;
    // Bit 0 of its index passes a reference that is less than the texel, bit 1 an equal one, and bit 2 a greater one.
    return [(COMPARES.indexOf(sampler.compare ?? "never") >> relation) & 1, 0, 0, 1];
  }
}

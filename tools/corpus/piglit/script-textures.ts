/** The texture units of a shader test, and the `texture` and `texparameter` commands that fill them. */

import type { Size3 } from "../../../src/guests/state.js";
import type { Compare, Filter, ImageDimension, Wrap } from "../../../src/jobs/descriptions.js";
import { bytesOf } from "../bytes.js";
import type { Texture } from "../scenes/scene.js";
import { type Color, paint } from "../scenes/textures.js";
import { numbersIn, Unreplayable } from "./script-text.js";

const RGBW: readonly Color[] = [
  [1, 0, 0, 1],
  [0, 1, 0, 1],
  [0, 0, 1, 1],
  [1, 1, 1, 1],
];
const RGBA8 = "R8G8B8A8_UNORM";

const DIMENSIONS: Record<string, ImageDimension> = {
  "1D": "1d",
  "2D": "2d",
  "3D": "3d",
  "1DArray": "1d-array",
  "2DArray": "2d-array",
};
const COMPARES: Record<string, Compare> = {
  never: "never",
  less: "less",
  equal: "equal",
  lequal: "less-equal",
  greater: "greater",
  notequal: "not-equal",
  gequal: "greater-equal",
  always: "always",
};
const WRAPS: Record<string, Wrap> = {
  repeat: "repeat",
  clamp_to_edge: "clamp-to-edge",
  clamp_to_border: "clamp-to-border",
};

export class TextureUnits {
  private readonly units = new Map<number, Texture>();
  private active = 0;

  at(unit: number): Texture {
    const texture = this.units.get(unit);
    if (!texture) throw new Unreplayable("a sampler with no texture");
    return texture;
  }

  /** The text after `texture`. */
  define(text: string): void {
    const [, kind, dimension = "2D", unit, rest] = /^([a-z]+) ?(\dD\w*)? (\d+)(.*)$/.exec(text) ?? [];
    if (!DIMENSIONS[dimension] || /GL_(?!RGBA8?$)/.test(text)) throw new Unreplayable(`texture ${text}`);
    const numbers = numbersIn(rest?.replace(/GL_\w+/, "") ?? "");
    this.active = Number(unit);
    if (kind === "rgbw") this.units.set(this.active, rgbw(DIMENSIONS[dimension], numbers));
    else if (kind === "shadow") this.units.set(this.active, depthRamp(DIMENSIONS[dimension], numbers));
    else if (kind === "miptree") this.units.set(this.active, mipTree());
    else if (kind === "checkerboard" && numbers[0] === 0) this.units.set(this.active, checkerboard(numbers.slice(1)));
    else throw new Unreplayable(`texture ${kind ?? text}`);
  }

  /** A `texparameter` of the texture last defined. */
  setParameter(name: string, value: string): void {
    const { sampler } = this.at(this.active);
    const [filter, , mipFilter] = value.split("_") as Filter[];
    const axis = ["wrap_s", "wrap_t", "wrap_r"].indexOf(name);
    if (name === "min") Object.assign(sampler, { minFilter: filter, mipFilter, maxLod: mipFilter ? undefined : 0.25 });
    else if (name === "mag") sampler.magFilter = filter;
    else if (name === "lod_bias") sampler.lodBias = Number(value);
    else if (name === "compare_func") sampler.compare = COMPARES[value];
    else if (axis >= 0 && WRAPS[value]) {
      const wrap: [Wrap, Wrap, Wrap] = [...(sampler.wrap ?? ["clamp-to-edge", "clamp-to-edge", "clamp-to-edge"])];
      wrap[axis] = WRAPS[value];
      sampler.wrap = wrap;
      // Vulkan has no depth mode. A test that depends on it fails as the original, and so does not count.
    } else if (name !== "depth_mode") throw new Unreplayable(`texparameter ${name}`);
  }
}

/** The last of a script's sizes counts the layers of an array. */
function shape(dimension: ImageDimension, sizes: readonly number[]): { size: Size3; layers: number; slices: Size3 } {
  const layered = dimension.endsWith("array");
  const [width = 4, height = 1, depth = 1] = layered ? sizes.slice(0, -1) : sizes;
  const layers = layered ? sizes.at(-1)! : 1;
  return { size: [width, height, depth], layers, slices: [width, height, depth * layers] };
}

/** Red and green below, blue and white above. */
function rgbw(dimension: ImageDimension, sizes: readonly number[]): Texture {
  const { size, layers, slices } = shape(dimension, sizes);
  const texels = paint(slices, (x, y) => RGBW[Number(2 * x >= size[0]) + 2 * Number(2 * y >= size[1])]!);
  return { description: { dimension, format: RGBA8, size, layers }, texels, sampler: {} };
}

/** Depth rises from 0 at the left edge to 1 at the right. */
function depthRamp(dimension: ImageDimension, sizes: readonly number[]): Texture {
  const { size, layers, slices } = shape(dimension, sizes);
  const [width, height, depth] = slices;
  const texels = bytesOf(Float32Array.from({ length: width * height * depth }, (_, i) => (i % width) / (width - 1)));
  return { description: { dimension, format: "D32_SFLOAT", size, layers }, texels, sampler: { compare: "greater" } };
}

/** Four levels, each of one colour. */
function mipTree(): Texture {
  const texels = Buffer.concat(RGBW.map((color, level) => paint([8 >> level, 8 >> level, 1], () => color)));
  return { description: { dimension: "2d", format: RGBA8, size: [8, 8, 1], levels: 4 }, texels, sampler: {} };
}

function checkerboard([width = 2, height = 2, ...colors]: readonly number[]): Texture {
  const size: Size3 = [width, height, 1];
  const texels = paint(size, (x, y) => (2 * x < width === 2 * y < height ? colors.slice(0, 4) : colors.slice(4)));
  const wrap = ["clamp-to-border", "clamp-to-border", "clamp-to-border"] as const;
  return { description: { dimension: "2d", format: RGBA8, size }, texels, sampler: { wrap } };
}

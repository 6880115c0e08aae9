/** Textures computed from their coordinates. */
import type { Size3 } from "../../../src/guests/state.js";
import { type Texture, toByte } from "./scene.js";

export type Color = readonly number[];

/** RGBA8 texels of one level. */
export function paint([width, height, depth]: Size3, color: (x: number, y: number) => Color): Uint8Array {
  const texels = new Uint8Array(4 * width * height * depth);
  for (let index = 0; index < width * height * depth; index++) {
    texels.set(color(index % width, Math.floor(index / width) % height).map(toByte), 4 * index);
  }
  return texels;
}

/** Pictures with smooth parts and sharp edges, unlike one another, so that a wrong coordinate or image shows. */
const PATTERNS: readonly ((u: number, v: number) => Color)[] = [
  (u, v) => {
    const ring = 0.5 + 0.5 * Math.cos(30 * Math.hypot(u - 0.4, v - 0.55));
    return [0.55 + 0.45 * ring, 0.25 + 0.55 * v * ring, 0.1 + 0.3 * u, 1];
  },
  (u, v) => {
    const square = (Math.floor(8 * u) + Math.floor(6 * v)) % 2;
    return [0.05 + 0.25 * v, 0.3 + 0.3 * square + 0.25 * u, 0.55 + 0.4 * square, 1];
  },
  (u, v) => [0.5 + 0.45 * Math.sin(9 * u + 4 * v), 0.5 + 0.45 * Math.cos(7 * v - 3 * u), 0.6 + 0.4 * u * v, 0.9],
];

const PATTERN_SIZE = 128;
const painted: Texture[] = [];

export function patternTexture(index: number): Texture {
  const which = index % PATTERNS.length;
  const size: Size3 = [PATTERN_SIZE, PATTERN_SIZE, 1];
  painted[which] ??= {
    description: { dimension: "2d", format: "R8G8B8A8_UNORM", size },
    texels: paint(size, (x, y) => PATTERNS[which]!((x + 0.5) / PATTERN_SIZE, (y + 0.5) / PATTERN_SIZE)),
    sampler: { magFilter: "linear", minFilter: "linear" },
  };
  return painted[which];
}

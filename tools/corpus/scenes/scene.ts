/** One draw, described for the original SPIR-V. Each guest has its own way to set the same draw up. */
import type { DrawState, ImageDescription, SamplerDescription } from "../../../src/jobs/descriptions.js";
import { bytesOf } from "../bytes.js";
import type { Resource } from "../spirv-interface.js";

export interface Program {
  vertex: Uint32Array;
  fragment: Uint32Array;
}

export interface Texture {
  description: ImageDescription;
  texels: Uint8Array;
  sampler: SamplerDescription;
}

/** RGBA floats, row by row from clip space's Y = -1. */
export interface Picture {
  width: number;
  height: number;
  pixels: Float32Array;
}

export interface Scene {
  program: Program;
  /** The contents of a uniform or storage block. */
  buffer(resource: Resource, element: number): Uint8Array;
  texture(resource: Resource, element: number): Texture;
  /** By location: four 32-bit components for each vertex. */
  attributes: ReadonlyMap<number, Uint8Array>;
  draw: DrawState;
  /** What the render target holds before the draw. */
  target: Picture;
}

export const ATTRIBUTE_BYTES = 16;

export function targetImage({ width, height, pixels }: Picture): ImageDescription & { bytes: Uint8Array } {
  return { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [width, height, 1], bytes: bytesOf(pixels) };
}

export function filledPicture(width: number, height: number, color: readonly number[]): Picture {
  const pixels = new Float32Array(4 * width * height);
  pixels.set(color);
  for (let filled = 4; filled < pixels.length; filled *= 2) pixels.copyWithin(filled, 0, filled);
  return { width, height, pixels };
}

/** Pads each vertex to four components, as the fetch hardware would: with 0, 0 and 1. */
export function floatAttribute(vertices: readonly (readonly number[])[]): Uint8Array {
  return new Uint8Array(Float32Array.from(vertices.flatMap(([x = 0, y = 0, z = 0, w = 1]) => [x, y, z, w])).buffer);
}

/** The corners of a rectangle, in the order of a triangle strip. */
export function rectangle(x: number, y: number, width: number, height: number): Uint8Array {
  return floatAttribute([
    [x, y],
    [x + width, y],
    [x, y + height],
    [x + width, y + height],
  ]);
}

/** The corners of the triangles of a square grid, in cells. */
export function grid(cells: number): [x: number, y: number][] {
  const cornersOf = (cell: number): [number, number][] =>
    [0, 1, 2, 2, 1, 3].map((corner) => [(cell % cells) + (corner & 1), Math.floor(cell / cells) + (corner >> 1)]);
  return Array.from({ length: cells * cells }, (_, cell) => cornersOf(cell)).flat();
}

/** What an 8-bit target would store. */
export function toByte(value: number): number {
  return value > 0 ? Math.round(Math.min(value, 1) * 255) : 0;
}

/** The share of pixels whose every channel is within 2 of 255 of the other picture's. */
export function agreement(a: Picture, b: Picture): number {
  let close = 0;
  for (let start = 0; start < a.pixels.length; start += 4) {
    let channel = start;
    while (channel < start + 4 && Math.abs(toByte(a.pixels[channel]!) - toByte(b.pixels[channel]!)) <= 2) channel++;
    if (channel === start + 4) close++;
  }
  return close / (a.width * a.height);
}

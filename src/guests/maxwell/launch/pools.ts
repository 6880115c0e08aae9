/** Pools of headers that describe a job's images and samplers, for shaders whose state has none. */

import type { Region } from "../../../formats/memory.js";
import type { Field } from "../../../host/descriptors.js";
import type { ImageShape } from "../../../host/reflection.js";
import { f32ToBits } from "../../../ir/bits.js";
import { COMPARES, type SamplerDescription } from "../../../jobs/descriptions.js";
import { layerCount } from "../../../jobs/image-layout.js";
import { descriptionOf, type Job, type JobImage } from "../../../jobs/job.js";
import { bytesOf } from "../../../support/bytes.js";
import { ADDRESS_SPACE } from "../../state.js";
import {
  HEADER_WORDS,
  LOD_ONE,
  NUMERICS,
  SAMPLE_COUNTS,
  SAMPLER,
  SHAPES,
  SOURCES,
  TEXTURE,
  TEXTURE_SLOT_BITS,
  WRAPS,
} from "../descriptors/headers.js";
import { HOSTS_LAYOUT, LAYOUTS } from "../descriptors/layouts.js";
import type { MaxwellState } from "../state.js";

const TEXTURE_SLOTS = 2 ** TEXTURE_SLOT_BITS;
const SAMPLER_SLOTS = 2 ** (32 - TEXTURE_SLOT_BITS);
/** They lie at the very end of the guest's address space. */
const TEXTURE_POOL = ADDRESS_SPACE - 4 * HEADER_WORDS * TEXTURE_SLOTS;
const SAMPLER_POOL = TEXTURE_POOL - 4 * HEADER_WORDS * SAMPLER_SLOTS;

export function poolsOf({ images = [], samplers = [{ slot: 0 }] }: Job): { state: MaxwellState; regions: Region[] } {
  if (images.length === 0) return { state: {}, regions: [] };
  // The host's own sampler counts texels, and the shader would scale them a second time.
  const normalized = samplers.filter(({ unnormalized }) => !unnormalized);
  return {
    state: { texturePool: TEXTURE_POOL, samplerPool: SAMPLER_POOL },
    regions: [
      pool(TEXTURE_POOL, TEXTURE_SLOTS, images, textureHeader),
      pool(SAMPLER_POOL, SAMPLER_SLOTS, normalized, samplerHeader),
    ],
  };
}

function pool<Item extends { slot?: number }>(
  address: number,
  slots: number,
  items: readonly Item[],
  headerOf: (item: Item) => number[],
): Region {
  const placed = items.filter(({ slot = slots }) => slot < slots);
  const words = new Uint32Array(HEADER_WORDS * (1 + Math.max(0, ...placed.map(({ slot }) => slot!))));
  for (const item of placed.reverse()) words.set(headerOf(item), HEADER_WORDS * item.slot!);
  return { address, bytes: bytesOf(words) };
}

function header<Name extends string>(fields: Record<Name, Field>, values: Partial<Record<Name, number>>): number[] {
  const words = new Array<number>(HEADER_WORDS).fill(0);
  for (const [name, value] of Object.entries(values) as [Name, number][]) {
    const [word, at, width] = fields[name];
    words[word] = words[word]! | ((value & (2 ** width - 1)) << at);
  }
  return words;
}

const inThrees = (values: number[]): number => values.reduce((bits, value, at) => bits | (value << (3 * at)), 0);

function textureHeader(image: JobImage): number[] {
  const { format, dimension, size, levels = 1, samples = 1, swizzle = "rgba" } = image;
  const numeric = /_([US](?:NORM|INT))/.exec(format)?.[1] ?? (format.includes("_SRGB") ? "UNORM" : "SFLOAT");
  const linear = format.replace("_SRGB", "_UNORM");
  const layout = Object.entries(LAYOUTS).find(([, [name]]) => name.replace("*", numeric) === linear)?.[0];
  const layers = layerCount(descriptionOf(image)) / (dimension.startsWith("cube") ? 6 : 1);
  return header(TEXTURE, {
    layout: Number(layout ?? HOSTS_LAYOUT),
    srgb: Number(linear !== format),
    numerics: 0o1111 * NUMERICS.indexOf(numeric as "UNORM"),
    swizzle: inThrees([...swizzle].map((source) => SOURCES.indexOf(source))),
    shape: SHAPES.indexOf(dimension as ImageShape),
    samples: SAMPLE_COUNTS.indexOf(samples),
    normalized: 1,
    lastX: size[0] - 1,
    pitch: (size[0] - 1) >>> 16,
    lastY: size[1] - 1,
    lastZ: (dimension === "3d" ? size[2] : layers) - 1,
    lastLevel: levels - 1,
    lastViewLevel: levels - 1,
  });
}

function samplerHeader(sampler: SamplerDescription): number[] {
  const { wrap, compare = "less-equal", lodBias = 0, minLod = 0, maxLod = Infinity, border } = sampler;
  const fixed = (lod: number, least = 0): number => Math.min(Math.round(Math.max(lod, least) * LOD_ONE), 0xfff);
  const words = header(SAMPLER, {
    wraps: inThrees([0, 1, 2].map((axis) => WRAPS.indexOf(wrap?.[axis] ?? "clamp-to-edge"))),
    compare: COMPARES.indexOf(compare),
    decodesSrgb: 1,
    mag: sampler.magFilter === "linear" ? 2 : 1,
    min: sampler.minFilter === "linear" ? 2 : 1,
    mip: sampler.mipFilter === "linear" ? 3 : 2,
    seamless: 1,
    lodBias: fixed(lodBias, -16),
    minLod: fixed(minLod),
    maxLod: fixed(maxLod),
  });
  const one = sampler.integerBorder ? 1 : f32ToBits(1);
  const color = border === "opaque-white" ? one : 0;
  return [...words.slice(0, 4), color, color, color, border?.startsWith("opaque") ? one : 0];
}

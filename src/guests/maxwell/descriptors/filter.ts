/** What the shader must know of a sampler and its texture to filter by itself, where a host cannot. */
import type { Builder } from "../../../ir/builder.js";
import type { FilteredImage, FilterSampler } from "../../../resources/images/described.js";
import { decodeSamplerHeader, read, SAMPLER } from "./headers.js";

const ANISOTROPIES = [1, 2, 4, 6, 8, 10, 12, 16];
/** The wraps, by their numbers, that do each thing. */
const WRAPS = { mirrors: [1, 5, 6, 7], repeats: [0, 1], border: [3, 6], halfBorder: [4, 7] };

export function describeSampler(b: Builder, words: readonly number[], countsTexels: boolean): FilterSampler {
  const sampler = decodeSamplerHeader(words);
  return {
    reduction: () => b.u32(read(words, SAMPLER.reduction)),
    countsTexels: () => b.bool(countsTexels),
    truncates: () => b.bool(true),
    hasCoarseWeights: () => b.bool(false),
    isLinear: (_, minifies) =>
      b.select(minifies, b.bool(sampler.minFilter === "linear"), b.bool(sampler.magFilter === "linear")),
    hasLevels: () => b.bool(read(words, SAMPLER.mip) > 1),
    blendsLevels: () => b.bool(sampler.mipFilter === "linear"),
    lodRange: () => ({ bias: b.f32(sampler.lodBias), least: b.f32(sampler.minLod), most: b.f32(sampler.maxLod) }),
    anisotropy: () => b.f32(ANISOTROPIES[read(words, SAMPLER.anisotropy)]!),
    wrap(axis) {
      const is = (wraps: number[]) => b.bool(wraps.includes(read(words, [0, 3 * axis, 3])));
      return {
        mirrors: is(WRAPS.mirrors),
        repeats: is(WRAPS.repeats),
        border: is(WRAPS.border),
        halfBorder: is(WRAPS.halfBorder),
      };
    },
    isSeamless: () => b.bool(read(words, SAMPLER.seamless) === 1),
    border: () => sampler.borderColor.map((word) => b.u32(word)),
    comparison: () => b.u32(read(words, SAMPLER.compare)),
  };
}

/** `swizzle` is four of `rgba01`. */
export function selectsOf(swizzle: string): number {
  return [...swizzle].reduce((all, source, at) => all | ("01..rgba".indexOf(source) << (3 * at)), 0);
}

export function describeTexture(b: Builder, swizzle: string, format: string | undefined): FilteredImage {
  return {
    selects: () => b.u32(selectsOf(swizzle)),
    orderBorder: (color) => color,
    hasMinLod: () => b.bool(false),
    minLod: () => b.f32(0),
    clampsReference: () => b.bool(!format?.includes("FLOAT")),
  };
}

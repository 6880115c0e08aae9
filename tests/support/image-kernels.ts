/** Compute shaders that read images, run as GLSL and recompiled from RDNA2. */
import { expect } from "vitest";
import { imageBytes } from "../../src/jobs/image-layout.js";
import { shareClose } from "../../tools/conformance/run/compare.js";
import { bothWays } from "./both-ways.js";
import { floatsOf } from "./toolchain.js";

export const LANES = 32;

/** Any bytes but those that would make a NaN or an infinity. */
export function noise(length, seed = 1) {
  return Uint8Array.from(
    { length },
    (_, index) => (Math.imul((index + seed * 977) ** 2 + 1, 0x9e3779b1) >>> 24) & 0xbb,
  );
}

export function imageOf(dimension, format, size, more = {}) {
  const description = { dimension, format, size, ...more };
  const length = imageBytes({ ...description, dimension: dimension === "buffer" ? "1d" : dimension });
  const depths = () => new Uint8Array(Float32Array.from(noise(length / 4), (byte) => byte / 190).buffer);
  return { ...description, bytes: format === "D32_SFLOAT" ? depths() : noise(length, more.seed) };
}

export const LINEAR = {
  magFilter: "linear",
  minFilter: "linear",
  mipFilter: "linear",
  wrap: ["repeat", "mirrored-repeat", "clamp-to-edge"],
};
export const RGBA8 = "R8G8B8A8_UNORM";
export const sampled = (dimension, size, more, format = RGBA8, sampler = LINEAR) => ({
  image: imageOf(dimension, format, size, more),
  sampler,
});
export const shadow = (dimension, more) => sampled(dimension, [8, 8, 1], more, "D32_SFLOAT", { compare: "less" });

/** Each invocation has `i`, and a point `p` whose components lie between -1 and 1. */
function kernel(declarations, results) {
  return `
    layout(local_size_x = ${LANES}) in;
    layout(binding = 0) buffer Results { vec4 results[]; };
    ${declarations.map((declaration, index) => `layout(binding = ${index + 1}) ${declaration};`).join("\n")}
    void main() {
      int i = int(gl_LocalInvocationIndex);
      vec4 p = vec4((ivec4(37, 59, 83, 101) * (i + 3)) % 127) / 64.0 - 0.99;
      ${results.map((result, index) => `results[${index * LANES} + i] = vec4(${result});`).join("\n")}
    }`;
}

export function compare(resources, results, options = {}) {
  const bindings = [
    { storageBuffer: { bytes: new Uint8Array(16 * LANES * results.length) } },
    ...resources.map(([, bound]) => bound),
  ];
  const run = bothWays(
    {
      comp: kernel(
        resources.map(([declaration]) => declaration),
        results,
      ),
    },
    { bindings, ...options },
  );
  const [found, wanted] = [floatsOf(run.found[0]), floatsOf(run.wanted[0])];
  const part = (floats, index) => floats.subarray(4 * LANES * index, 4 * LANES * (index + 1));
  const tolerance = options.tolerance ?? 1e-5;
  expect(
    results.filter((_, index) => shareClose(part(found, index), part(wanted, index), 1e-6, tolerance) < 1),
  ).toEqual([]);
  expect(results.filter((_, index) => part(wanted, index).every((value) => value === 0))).toEqual([]);
  expect(run.found.slice(1)).toEqual(run.wanted.slice(1));
  return run.shaders[0];
}

/** The compute shaders with which the gamescope compositor scales, sharpens, blurs and blends its layers. */
import { f32ToBits } from "../../src/ir/bits.js";
import type { ComputeInputs } from "./aco/bind.js";
import { packagePath } from "./cache.js";
import { embeddedSpirv } from "./embedded.js";
import type { Texture } from "./scenes/scene.js";
import { paint, patternTexture } from "./scenes/textures.js";
import { specialise } from "./spirv-tools.js";

/** The side of the patterns, and of the output. */
const [FROM, TO] = [128, 64];
const reals = (...values: number[]): number[] => values.map(f32ToBits);
const each = (count: number, words: (layer: number) => number[]): number[] =>
  Array.from({ length: count }, (_, layer) => words(layer)).flat();

/** Scales, offsets and opacities, then which layers have a black border, and the frame's number. */
function layers(placed: number): number[] {
  const [scales, offsets] = [
    each(placed, (at) => reals(1.75 - at / 4, 1.5 + at / 2)),
    each(placed, (at) => reals(2.5 - 5 * at, 3 * at)),
  ];
  return [...scales, ...offsets, ...each(6, (at) => reals(0.9 - at / 8)), 0b10, 7];
}

/** The output shows three quarters as many texels along each axis. */
const ZOOM = 0.75;
const TEXEL = 1 / FROM;
const EASU = [
  ZOOM,
  ZOOM,
  ZOOM / 2 - 0.5,
  ZOOM / 2 - 0.5,
  ...[1, 1, 1, -1, -1, 2, 1, 2, 0, 4, 0, 0].map((x) => x * TEXEL),
];
/** Edge detection, the strength and limit of sharpening, the scale, the texels' sizes, and two viewports. */
const NIS = [
  ...reals(
    2.2,
    0.0625,
    2,
    0.125,
    1,
    1 / 255,
    0.45,
    2.2,
    0.4,
    1.2,
    0.14,
    0.36,
    ZOOM,
    ZOOM,
    1 / TO,
    1 / TO,
    TEXEL,
    TEXEL,
  ),
  ...[0, 0, FROM, FROM, 0, 0, TO, TO, 0, 0],
];
const BLUR = [...layers(6), 9];

/** In the order of the file: the pixels of a workgroup, and the push constants. */
const SHADERS: Record<string, [tile: [number, number], push: number[]]> = {
  "nis-half": [[32, 24], NIS],
  nis: [[32, 24], NIS],
  "blur-first-pass": [[8, 8], BLUR],
  "easu-half": [[16, 16], reals(...EASU)],
  easu: [[16, 16], reals(...EASU)],
  rcas: [
    [16, 16],
    [3, 5, ...layers(5), ...reals(0.8)],
  ],
  "blur-where-covered": [[8, 8], BLUR],
  blur: [[8, 8], BLUR],
  composite: [[8, 8], layers(6)],
};

/** Three layers, of which the second is YCbCr and two are blurred. */
const CONSTANTS = { 0: 3, 1: 0b10, 3: 2 };
const LAYERS_BINDING = 1;
/** NVIDIA's scaler reads the weights of its two filters from these layers: six for each of 64 phases. */
const WEIGHT_LAYERS = [7, 8];

export const GAMESCOPE_NAMES = Object.keys(SHADERS);

function image(size: [number, number, 1], color: Parameters<typeof paint>[1]): Texture {
  return { description: { dimension: "2d", format: "R8G8B8A8_UNORM", size }, texels: paint(size, color), sampler: {} };
}

/** `target` is the storage image that it writes. */
export function gamescopeLaunch(name: string): {
  spirv: Uint32Array;
  inputs: Required<ComputeInputs>;
  target: Texture;
} {
  const module = embeddedSpirv(packagePath("gamescope", "usr/games/gamescope"), GAMESCOPE_NAMES)[name]!;
  const [[width, height], push] = SHADERS[name]!;
  const isScaler = /nis|easu/.test(name);
  const target = image([TO, TO, 1], () => [0.2, 0.4, 0.6, 0.8]);
  const weights = image([2, 64, 1], (x, phase) =>
    x ? [phase / 640, 0.04, 0, 0] : [0.03, 0.1, 0.7 - phase / 128, 0.1 + phase / 160],
  );
  const texture: ComputeInputs["texture"] = ({ kind, binding }, layer) => {
    if (kind === "storage-image") return target;
    if (isScaler && WEIGHT_LAYERS.includes(layer)) return weights;
    // The compositing shaders address their RGB layers in texels.
    const pattern = patternTexture(layer + binding);
    return { ...pattern, sampler: { ...pattern.sampler, unnormalized: !isScaler && binding === LAYERS_BINDING } };
  };
  const groups = [Math.ceil(TO / width), Math.ceil(TO / height), 1] as const;
  const pushConstants = Uint32Array.from({ length: 32 }, (_, at) => push[at] ?? 0);
  return { spirv: specialise(module, CONSTANTS), inputs: { groups, buffers: {}, texture, pushConstants }, target };
}

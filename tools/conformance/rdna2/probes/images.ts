/** A probe for each image opcode that a compute shader can run, on 2D images whose texels tell where they lie. */

import { encodeImage, encodeSampler } from "../../../../src/guests/amd/descriptors/layouts.js";
import { GCN, RDNA2 } from "../../../../src/guests/amd/generation.js";
import { type Opcode, Trait } from "../../../../src/guests/amd/isa/opcode.js";
import type { GuestImage } from "../../../../src/jobs/job.js";
import { bytesOf } from "../../../corpus/bytes.js";
import { ATOMICS, atomicSample } from "./memory.js";
import { bitsOf, floatOf } from "./numbers.js";
import { exactly, type Probe, registerRange, UNWRITTEN } from "./probe.js";

const SIZE = 8;
const LEVELS = 3;
const CHANNELS = [0, 1, 2, 3];

const colour = (x: number, y: number, level: number, channel: number): number => x + 8 * y + 64 * level + channel / 4;
const depth = (x: number, y: number, level: number): number => colour(x, y, level, 0) / 256;
const f32 = (value: number): number => Number(bitsOf(value, 32));

function mipChain(texel: (x: number, y: number, level: number) => number[]): Uint8Array {
  const levels = Array.from({ length: LEVELS }, (_, level) => {
    const size = SIZE >> level;
    return Array.from({ length: size * size }, (_, index) => texel(index % size, Math.floor(index / size), level));
  });
  return bytesOf(Float32Array.from(levels.flat(2)));
}

const SHAPE = { dimension: "2d", size: [SIZE, SIZE, 1], levels: LEVELS } as const;
export const COLOUR: GuestImage = {
  ...SHAPE,
  address: 0x4000_0000,
  format: "R32G32B32A32_SFLOAT",
  bytes: mipChain((x, y, level) => CHANNELS.map((channel) => colour(x, y, level, channel))),
};
const DEPTH: GuestImage = {
  ...SHAPE,
  address: 0x5000_0000,
  format: "D32_SFLOAT",
  bytes: mipChain((x, y, level) => [depth(x, y, level)]),
};
/** A texel for each lane of each probe. */
const STORAGE: GuestImage = { dimension: "2d", size: [32, 32, 1], address: 0x6000_0000, format: "R32_UINT" };

const MULTISAMPLED: GuestImage = { ...STORAGE, address: 0x7000_0000, samples: 4 };
const OWN_TEXEL = "v_and_b32 v32, 31, v1\n v_lshrrev_b32 v33, 5, v1";

export const IMAGES: readonly GuestImage[] = [COLOUR, DEPTH, STORAGE, MULTISAMPLED];

/** The image goes to s[32:39] and the sampler to s[40:43]. */
export function descriptors({ address, format, size, levels, samples }: GuestImage, traits = 0): string {
  const layouts = (traits & Trait.gfx7 ? GCN : RDNA2).descriptors;
  const sampler = encodeSampler(format === DEPTH.format ? { compare: "less" } : {});
  const words = [
    ...encodeImage({ address: address!, shape: samples ? "2d-ms" : "2d", format, size, levels, samples }, layouts),
    ...sampler,
  ];
  return words.map((word, index) => `s_mov_b32 s${32 + index}, ${word}`).join("\n");
}

/** The input starts with the address words, and ends with the texel and level that they lead to. */
function samplingProbe({ name, traits }: Opcode): Probe {
  const has = (...suffixes: string[]): boolean => suffixes.some((suffix) => name.split("_").includes(suffix));
  const gathers = has("gather4");
  const addresses = (x: number, y: number, level: number, reference: number): number[] => {
    const [dx, dy] = has("o") ? [-1, 1] : [0, 0];
    const [size, step] = [SIZE >> level, 2 ** level / SIZE];
    const half = Number(bitsOf(step, 16));
    return [
      ...(has("o") ? [(dx & 63) | (dy << 8)] : []),
      ...(has("b") ? [f32(-1)] : []),
      ...(has("c") ? [f32(reference)] : []),
      ...(has("d", "cd") ? (has("g16") ? [half, half << 16] : [step, 0, 0, step].map(f32)) : []),
      ...[x - dx, y - dy].map((texel) => f32((texel + (gathers ? 1 : 0.5)) / size)),
      ...(has("l") ? [f32(level)] : has("cl") ? [f32(has("d", "cd") ? 0 : level)] : []),
    ];
  };
  const dmask = has("c") ? 1 : gathers ? 2 : 15;
  const operands = `${registerRange("v", 24, gathers || dmask === 15 ? 4 : 1)}, ${registerRange("v", 8, addresses(0, 0, 0, 0).length)}`;
  return {
    opcodes: [name],
    code: `${descriptors(has("c") ? DEPTH : COLOUR, traits)}\n ${name} ${operands}, s[32:39], s[40:43] dmask:${dmask} dim:SQ_RSRC_IMG_2D`,
    input(_, random) {
      const level = has("l", "cl", "d", "cd") ? random.between(0, 1) : 0;
      const [x, y] = [random.between(0, (SIZE >> level) - 3), random.between(1, (SIZE >> level) - 2)];
      const reference = depth(x, y, level) + random.pick([-0.5, 0.5, 8.5]) / 256;
      const words = addresses(x, y, level, reference);
      return [...words, ...new Array<number>(12 - words.length).fill(0), x, y, level, f32(reference)];
    },
    fault: exactly((input) => {
      const [x, y, level, reference] = input.slice(12) as [number, number, number, number];
      const read = (dx: number, dy: number, channel: number): number =>
        f32(
          has("c")
            ? Number(floatOf(BigInt(reference), 32) < depth(x + dx, y + dy, level))
            : colour(x + dx, y + dy, level, channel),
        );
      if (gathers) return [read(0, 1, 1), read(1, 1, 1), read(1, 0, 1), read(0, 0, 1)];
      return has("c") ? [read(0, 0, 0), UNWRITTEN] : CHANNELS.map((channel) => read(0, 0, channel));
    }),
  };
}

function loadProbe({ name, traits }: Opcode): Probe {
  const isQuery = name === "image_get_resinfo";
  const address = isQuery ? "v10" : name.includes("mip") ? "v[8:10]" : "v[8:9]";
  return {
    opcodes: [name],
    code: `${descriptors(COLOUR, traits)}\n ${name} v[24:26], ${address}, s[32:39] dmask:11 dim:SQ_RSRC_IMG_2D`,
    input: (_, random) => [random.between(0, 1), random.between(0, 1), address === "v[8:9]" ? 0 : random.between(0, 2)],
    fault: exactly(([x, y, level]) =>
      isQuery
        ? [SIZE >> level!, SIZE >> level!, LEVELS]
        : [0, 1, 3].map((channel) => f32(colour(x!, y!, level!, channel))),
    ),
  };
}

/** The lane's own texel starts as input word 0, and ends in output word 1. */
function storageProbe({ name, results, traits }: Opcode): Probe {
  const kind = /atomic_(\w+)/.exec(name)?.[1];
  const words = kind?.includes("cmpswap") ? 2 : 1;
  const access = (opcode: string, data: string, dmask = 1): string =>
    `${opcode} ${data}, v[32:${opcode.includes("mip") ? 34 : 33}], s[32:39] dmask:${dmask} dim:SQ_RSRC_IMG_2D unorm glc`;
  return {
    opcodes: [name],
    code: `${descriptors(STORAGE, traits)}
      ${OWN_TEXEL}
      v_mov_b32 v34, 0
      ${access("image_store", "v8")}
      ${access(name, registerRange("v", 10, words), 2 ** words - 1)}
      v_mov_b32 v24, v10
      ${access("image_load", "v25")}`,
    input(_, random) {
      const [old, value, other] = [0, 1, 2].map(() => Number(atomicSample(kind ?? "swap", 32, random)));
      return [old!, 0, value!, random.pick([old!, other!])];
    },
    fault: exactly(([old, , value, second]) => {
      if (kind === undefined) return results.length > 0 ? [old!, old!] : [value!, value!];
      return [old!, Number(BigInt.asUintN(32, ATOMICS[kind]!(BigInt(old!), BigInt(value!), BigInt(second!), 32)))];
    }),
  };
}

/** Stores fill the four samples of the lane's own texel. */
export function samplesProbe(): Probe {
  const name = "image_msaa_load";
  const access = (opcode: string, data: string, dmask = 1): string =>
    `${opcode} ${data}, v[32:34], s[32:39] dmask:${dmask} dim:SQ_RSRC_IMG_2D_MSAA unorm`;
  const stores = [3, 2, 1, 0].map((sample) => `v_mov_b32 v34, ${sample}\n ${access("image_store", `v${8 + sample}`)}`);
  return {
    opcodes: [name],
    code: `${descriptors(MULTISAMPLED)}\n ${OWN_TEXEL}\n ${stores.join("\n")}\n ${access(name, "v[24:26]", 0b1101)}`,
    input: (_, random) => [...random.words(4)],
    fault: exactly((input) => [input[0]!, input[2]!, input[3]!, UNWRITTEN]),
  };
}

export function imageProbe(opcode: Opcode): Probe | undefined {
  if (/^image_(sample|gather4)(_|$)/.test(opcode.name)) return samplingProbe(opcode);
  if (/^image_(load|load_mip|get_resinfo)$/.test(opcode.name)) return loadProbe(opcode);
  return /^image_(load|store|atomic)/.test(opcode.name) ? storageProbe(opcode) : undefined;
}

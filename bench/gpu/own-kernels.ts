/** The kernels of bench/kernels, with their inputs. */
import { bytesOf } from "../../tools/corpus/bytes.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { Random } from "../../tools/corpus/random.js";
import type { Agreement, KernelSet } from "./cases.js";
import { kernelSource } from "./instanced-scene.js";
import type { Kernel } from "./kernel-cases.js";

/** Every kernel XORs its output with the key. */
const EXACT: Agreement = { binding: 2, key: 1592594996 };
const ALL_FLOATS: Agreement = { ...EXACT, tolerance: 0.001, floor: 1 };
/** Where a rounding can decide a branch, the guest's own arithmetic is a second witness. */
const MOST_FLOATS: Agreement = { ...EXACT, tolerance: 0.001, share: 0.98, interpretedWords: 128 };

type Shape = [groups: number, wordsOfEach: number, output: Agreement];

const HASHES: Shape = [2 ** 14, 128, EXACT];
const FLOATS: Shape = [2 ** 14, 128, MOST_FLOATS];

const PLAIN = { march: FLOATS, regs: HASHES, uber: FLOATS, exits: HASHES, skips: HASHES, big: HASHES, stream: FLOATS };
const WAVES = { reduction: HASHES, scan: HASHES, compaction: HASHES, "float-reduction": HASHES };
const GAME: Record<string, Shape> = {
  lights: [16_384, 256, ALL_FLOATS],
  mips: [24_576, 1365, EXACT],
  softmax: [16_384, 256, ALL_FLOATS],
  matmul: [2048, 4096, ALL_FLOATS],
  radix: [32_768, 256, EXACT],
  upscale: [49_152, 256, ALL_FLOATS],
};

/** One waits for memory, whatever its code is like. The other keeps an order of sums that its original may ignore. */
const ASIDE = ["stream", "float-reduction"];

const SMALL_GROUPS = 8;
const STREAMED_FLOATS = 16;

const random = new Random(1);
const [FRACTIONS, WORDS] = [bytesOf(random.fractions(65_536)), bytesOf(random.words(65_536))];

function withShuffle(source: string): string {
  return source
    .replace("\n", "\n#extension GL_KHR_shader_subgroup_shuffle : require\n")
    .replace("kernel(gl_GlobalInvocationID.x >> shift)", "subgroupShuffleXor($&, 1u)");
}

export function ownKernels(small: boolean): Kernel[] {
  const kernels = (set: KernelSet, shapes: Record<string, Shape>, text: (name: string) => string): Kernel[] =>
    Object.entries(shapes).map(([name, [count, wordsOfEach, output]]) => {
      const groups = small ? SMALL_GROUPS : count;
      const bytes = 4 * groups * wordsOfEach;
      const buffers = {
        0: { bytes: FRACTIONS.length, pattern: FRACTIONS },
        1: { bytes: WORDS.length, pattern: WORDS },
        2: { bytes },
        ...(name === "stream" && { 3: { bytes: STREAMED_FLOATS * bytes, pattern: FRACTIONS } }),
      };
      return {
        set,
        name,
        aside: ASIDE.includes(name),
        output,
        source: () => compileGlsl(text(name)),
        launch: () => ({
          groups: [groups, 1, 1],
          buffers: { 3: { bytes: 4 * STREAMED_FLOATS }, ...buffers },
          // `flags` and `shift`.
          pushConstants: Uint32Array.of(0x9e3779ba, 0),
        }),
      };
    });
  return [
    ...kernels("kernel", PLAIN, (name) => kernelSource(`${name}.comp`)),
    ...kernels("shuffled", PLAIN, (name) => withShuffle(kernelSource(`${name}.comp`))),
    ...kernels("waves", WAVES, (name) => kernelSource("waves/common.glsl") + kernelSource(`waves/${name}.glsl`)),
    ...kernels("game", GAME, (name) => kernelSource(`game/${name}.comp`)),
  ];
}

/** The ten heaviest of ggml's kernels, specialised as for conformance, on tensors that fill a GPU. */
import { chosenKernels, toleranceOf } from "../../tools/conformance/corpora/ggml.js";
import { ggmlBuffers } from "../../tools/corpus/ggml/buffers.js";
import { FAMILIES, familyOf, halves } from "../../tools/corpus/ggml/families.js";
import { ggmlModule } from "../../tools/corpus/ggml/modules.js";
import { binary, type GgmlLaunch, real, type Shape, strides, unary } from "../../tools/corpus/ggml/parameters.js";
import { specialise } from "../../tools/corpus/spirv-tools.js";
import type { Agreement, Fill } from "./cases.js";
import type { Kernel } from "./kernel-cases.js";

const COUNT = 10;
/** About how much of each buffer is carried. */
const PATTERN_BYTES = 100_000;

interface LargeLaunch extends Required<Pick<GgmlLaunch, "groups" | "push">>, Pick<GgmlLaunch, "words"> {
  /** By binding. Any other buffer is one pattern long. */
  bytes: Record<number, number>;
}

/** `n` is 64 for a GPU and 1 for a rehearsal. */
type Launcher = (n: number) => LargeLaunch;

/** The bytes of 256 weights. */
const [IQ1_S, IQ1_M, IQ2_S, Q3_K, Q2_0, Q8_1] = [50, 56, 82, 110, 72, 288];
const blocks = (elements: number, bytes: number): number => (elements / 256) * bytes;

const softMax: Launcher = (n) => {
  const [columns, rows, heads] = [1000, 8 * n, Math.ceil(n / 2)];
  const scales = [0.5, 8, 0.5, 0.7].map(real);
  const push = [columns, rows, columns, rows, heads, 1, 1, columns, 0, 0, ...scales, 1, rows * heads, 1];
  const all = 4 * columns * rows * heads;
  return { groups: [rows * heads, 1, 1], push, bytes: { 0: all, 1: 2 * columns * rows, 3: all } };
};

const attention: Launcher = (n) => {
  const [queries, keys, head] = [64 * n, 70 + 15 * n, 32];
  const shapes = [queries, keys, 1, queries, 1, 1, 1, 1, 1, 1, 1, queries, 1, 1];
  return {
    groups: [queries / 2, 1, 1],
    push: [...shapes, head, 0, 0, head, 0, 0, head, 0, 0, real(0.25), 0, 0, 0, 0, 0, 1, keys, 1],
    words: { 1: halves, 2: (at) => halves(~at) },
    bytes: { 0: 4 * queries * head, 3: 2 * queries * keys, 5: 4 * queries * head },
  };
};

const rmsNorm: Launcher = (n) => {
  const shape: Shape = [4100, n, n, 1];
  const all = 4 * shape[0] * n * n;
  return { groups: [n, n, 1], push: binary([shape, [shape[0], 1, 1, 1], shape]), bytes: { 0: all, 2: all } };
};

const matrixProduct: Launcher = (n) => {
  const [rows, columns, k] = [32 * n, n > 1 ? 256 : 32, 1024];
  return {
    groups: [rows / 32, columns / 32, 2],
    push: [rows, columns, k, k, k, rows, rows * k, columns * k, rows * columns, 0, 2, k, 2, 2, 1, 1],
    bytes: { 0: blocks(2 * rows * k, IQ2_S), 1: 8 * columns * k, 2: 8 * rows * columns },
  };
};

/** Each token uses both experts, in either order. */
const productByExperts: Launcher = (n) => {
  const [rows, tokens, k] = [32 * n, n > 1 ? 256 : 32, 1024];
  return {
    groups: [rows / 32, tokens / 32, 2],
    push: [rows, 2, k, k, k, rows, rows * k, 2 * k, 2 * rows, 2, tokens, 2, 2, 2, 0],
    words: { 3: (at) => (at + (at >> 2)) & 1, 4: () => tokens },
    bytes: { 0: blocks(2 * rows * k, IQ1_S), 1: 8 * tokens * k, 2: 8 * rows * tokens },
  };
};

function matrixByVector(weightBytes: number, vectorBytes: number, tail: number[]): Launcher {
  return (n) => {
    const [rows, k] = [4 * n * n, 4352];
    return {
      groups: [rows / 2, 2, 1],
      push: [k, k, k, rows, rows * k, k, rows, 1, ...tail],
      words: { 5: (at) => ~at & 1 },
      bytes: { 0: blocks(2 * rows * k, weightBytes), 1: blocks(2 * k, vectorBytes), 2: 8 * rows, 3: 8 * rows },
    };
  };
}

/** A thread makes a block of 64, and a workgroup has 32. */
const quantisingGroups = (elements: number): LargeLaunch["groups"] => [elements / 64 / 32, 1, 1];

const setRows: Launcher = (n) => {
  const [columns, rows] = [4096, 2 * n * n];
  const shape: Shape = [columns, rows, 1, 1];
  return {
    groups: quantisingGroups(columns * rows),
    push: binary([shape, [rows, 1, 1, 1], shape], [1, 1, 64]),
    words: { 1: (at) => (at & 1 ? 0 : ((5 * at) / 2) % rows) },
    bytes: { 0: 2 * columns * rows, 2: blocks(columns * rows, Q2_0) },
  };
};

const quantisedCopy: Launcher = (n) => {
  const elements = 8192 * n * n;
  const shape: Shape = [4096, 2 * n, n, 1];
  return {
    groups: quantisingGroups(elements),
    push: unary(shape, shape, undefined, [strides(shape), strides(shape, 64)]),
    bytes: { 0: 4 * elements, 1: blocks(elements, Q2_0) },
  };
};

/** A workgroup turns 32 blocks into halves. */
const dequantise: Launcher = (n) => {
  const [rows, k] = [2 * n * n, 4096];
  return {
    groups: [blocks(rows * k, 1) / 32, 1, 1],
    push: [rows, k, k, k, rows * k],
    bytes: { 0: blocks(rows * k, IQ2_S), 1: 2 * rows * k },
  };
};

/** By kernel: the binding of its output, and its launch. */
const LAUNCHES: Record<string, [output: number, launch: Launcher]> = {
  soft_max_f32_f16: [3, softMax],
  flash_attn_f32_f16: [5, attention],
  rms_norm_f32: [2, rmsNorm],
  matmul_id_subgroup_iq1_s_f32: [2, productByExperts],
  mul_mat_vec_id_q3_k_q8_1_f32_subgroup: [2, matrixByVector(Q3_K, Q8_1, [2, 2, 0, 2])],
  mul_mat_vec_iq1_m_f16_f32_subgroup: [2, matrixByVector(IQ1_M, 512, [0, 2, 2, 1, 1])],
  matmul_iq2_s_f32_fp32: [2, matrixProduct],
  set_rows_f16_q2_0_i64: [2, setRows],
  cpy_f32_q2_0: [1, quantisedCopy],
  dequant_iq2_s: [1, dequantise],
};

/** Of the kernels that conformance launches, the longest module of each family, and of those the longest. */
function heaviest(): string[] {
  const byLength = (a: string, b: string): number => ggmlModule(b).length - ggmlModule(a).length;
  const names = chosenKernels().sort(byLength);
  return FAMILIES.flatMap((family) => names.find((name) => familyOf(name) === family) ?? [])
    .sort(byLength)
    .slice(0, COUNT);
}

function agreement(name: string, binding: number): Agreement {
  // Vulkan's division is not exact, so a weight on the edge of two steps may take either.
  if (name.includes("q2_0")) return { binding, share: 0.999 };
  const halves = name.startsWith("dequant");
  return {
    binding,
    halves,
    tolerance: toleranceOf(name, { fractionBits: halves ? 10 : 23 }),
    floor: "root mean square",
  };
}

export function ggmlKernels(small: boolean): Kernel[] {
  return heaviest().map((name) => {
    const [output, launcher] = LAUNCHES[name]!;
    // A product's "warp" is only its tiling, and a wider one would make it another kernel than the original.
    const source = (lanes: number): Uint32Array =>
      specialise(
        ggmlModule(name),
        familyOf(name)[2](name, /^matmul/.test(name) ? Math.min(lanes, 32) : lanes).constants,
      );
    const launch: Kernel["launch"] = () => {
      const { groups, push, bytes, words } = launcher(small ? 1 : 64);
      const buffers = [...ggmlBuffers(name, source(32), { words })].map(([binding, buffer]): [number, Fill] => {
        const pattern = buffer.bytes.slice(0, 4 * buffer.stride * Math.ceil(PATTERN_BYTES / 4 / buffer.stride));
        return [
          binding,
          { bytes: bytes[binding] ?? pattern.length, pattern: binding === output ? undefined : pattern },
        ];
      });
      const pushConstants = Uint32Array.from({ length: 32 }, (_, at) => push[at] ?? 0);
      return { groups, pushConstants, buffers: Object.fromEntries(buffers) };
    };
    return { set: "game", name, output: agreement(name, output), source, launch };
  });
}

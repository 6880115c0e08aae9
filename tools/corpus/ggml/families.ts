/**
 * How to specialise and launch each family of ggml's kernels, as its host code would for small tensors. Lengths are
 * ragged where the kernel allows it, and long enough for its loops to turn. Constants and push constants are nameless
 * in the modules, and stand in the order of the kernel's source, in llama.cpp's ggml-vulkan/vulkan-shaders.
 */
import { Random } from "../random.js";
import {
  binary,
  blockLength,
  byRows,
  count,
  divider,
  dividers,
  type GgmlLaunch,
  generic,
  real,
  type Shape,
  strides,
  unary,
} from "./parameters.js";

/** `lanes` is the subgroup's size, which some kernels are specialised for. It changes only the order of their sums. */
type Launcher = (name: string, lanes: number) => GgmlLaunch;

/** `runs` is how many of its kernels are run, spread evenly over their names. */
export type Family = readonly [names: RegExp, runs: number, launch: Launcher];

const SMALL: Shape = [37, 5, 3, 2];
const ROW: Shape = [37, 1, 3, 1];
const BLOCKS: Shape = [256, 3, 2, 1];
const LONG: Shape = [1300, 2, 2, 1];
const WIDTH = { 0: 64 };

const row = (groups: number, push: number[], constants?: GgmlLaunch["constants"]): GgmlLaunch => ({
  groups: [groups, 1, 1],
  push,
  constants,
});
const positive = (index: number): number => real(0.125 + 2 * new Random(index).fraction());
/** Pairs of halves, of a size from 0.125 to 2. */
export const halves = (index: number): number => (new Random(index).word() & 0x8fff_8fff) | 0x3000_3000;
const positiveHalves = (index: number): number => halves(index) & 0x7fff_7fff;

function matrixProduct(name: string, lanes: number): GgmlLaunch {
  // Two warps share a tile of 32 by 32, and the products of integers take a whole row of blocks at each step.
  const isInteger = name.includes("q8_1");
  const depth = isInteger || blockLength(name) > 1 ? 32 : 16;
  const constants = { 0: 2 * lanes, 1: 32, 2: 32, 3: depth, 4: 32, 5: 16, 6: 2, 7: 2, 8: 2, 10: lanes };
  const [m, n, k] = [40, 19, 512];
  const common = [m, n, k, k, k, m, m * k, n * k, m * n];
  if (!name.includes("_id_")) return { constants, groups: [2, 1, 2], push: [...common, 0, 2, k, 2, 2, 1, 1] };
  // Each of 19 tokens uses both experts, in either order.
  const push = [m, 2, k, k, k, m, m * k, 2 * k, 2 * m, 2, n, 2, 2, 2, 0];
  return { constants, groups: [2, 1, 2], push, words: { 3: (at) => (at + (at >> 2)) & 1, 4: () => n } };
}

function matrixByVector(name: string, lanes: number): GgmlLaunch {
  const isOneSubgroup = name.endsWith("no_shmem");
  const constants = { 0: isOneSubgroup ? lanes : 128, 1: 2, 2: 1 };
  const [m, k] = [5, blockLength(name) > 1 ? 2304 : 1100];
  const common = [k, k, k, m, m * k, k, m, 1];
  const push = name.includes("_id_") ? [...common, 2, 2, 0, 2] : [...common, 0, 2, 2, 1, 1];
  return { constants, groups: [3, 2, 1], push, words: { 5: (at) => ~at & 1 } };
}

function attention(name: string, lanes: number): GgmlLaunch {
  const [queries, keys, head, halfFloats, withMask] = [3, 70, 32, 1, 2];
  const tile = { 0: 64, 1: 2, 2: 32, 3: head, 4: head, 5: 1, 6: 4, 7: 1, 8: lanes, 10: withMask };
  const types = name.includes("int8")
    ? { 12: 8, 13: 8, 14: 34, 15: 34 }
    : { 12: halfFloats, 13: halfFloats, 14: 2, 15: 2 };
  const shapes = [queries, keys, 1, queries, 1, 1, 1, 1, 1, 1, 1, queries, 1, 1];
  const push = [...shapes, head, 0, 0, head, 0, 0, head, 0, 0, real(0.25), 0, 0, 0, 0, 0, 1, keys, 1];
  return { constants: { ...tile, ...types }, groups: [2, 1, 1], push, words: { 1: halves, 2: (at) => halves(~at) } };
}

function convolution(name: string, lanes: number): GgmlLaunch {
  const [filters, channels, side] = [10, 4, 7];
  const tile = { 0: 64, 1: 16, 2: Math.min(lanes, 16), 3: 32, 4: 4, 9: 1, 10: 1, 13: 3, 14: 3 };
  const kernel = strides(name.includes("transpose") ? [3, 3, filters, channels] : [3, 3, channels, filters]);
  const steps = [kernel, strides([side, side, channels, 1]), strides([side, side, filters, 1])].flatMap((all) =>
    all.slice(1),
  );
  const push = [filters, channels, 1, side, side, side, side, ...steps, ...divider(side), ...divider(side * side)];
  return { constants: tile, groups: [1, 2, 1], push };
}

function rope(): GgmlLaunch {
  const shape: Shape = [48, 3, 4, 1];
  const yarn = [0.5, 10000, 0.25, 1, 2, 9, 0.7].map(real);
  const steps = strides(shape).slice(1);
  const push = [0, 12, 24, 0, ...yarn, 0, 4, 3, 3, 2, 0, 0, 0, 48, 3, 4, ...steps, ...steps, 0, 0];
  // Vulkan bounds the error of a sine only up to π.
  return { groups: [12, 1, 1], push, words: { 1: (at) => (at + 1) % 4 } };
}

const softMax = (columns: number): number[] => [
  columns,
  3,
  columns,
  3,
  2,
  1,
  1,
  columns,
  0,
  0,
  ...[0.5, 8, 0.5, 0.7].map(real),
  1,
  6,
  1,
];

function rowsByIndex(name: string): GgmlLaunch {
  const [block, indexes, table]: [number, Shape, Shape] = [blockLength(name), [3, 2, 1, 1], [256, 5, 2, 1]];
  // A row is named once in each plane. An index of 64 bits has an upper half.
  const words = { 1: (at: number) => (name.endsWith("i64") ? (at & 1 ? 0 : at % 5) : (2 * at) % 5) };
  if (name.startsWith("get"))
    return { groups: [1, 2, 1], push: binary([table, indexes, BLOCKS], [block, 1, 1]), words };
  return { groups: [3, 1, 1], push: binary([BLOCKS, indexes, table], [1, 1, block]), words };
}

function quantisedCopy(name: string): GgmlLaunch {
  const [plain, blocks] = [strides(BLOCKS), strides(BLOCKS, blockLength(name))];
  if (name.startsWith("cpy_f32")) return row(2, unary(BLOCKS, BLOCKS, undefined, [plain, blocks]));
  return row(count(BLOCKS) / blockLength(name), unary(BLOCKS, BLOCKS, undefined, [blocks, plain]));
}

function gated(): GgmlLaunch {
  const steps = strides(SMALL);
  const head = [count(SMALL), SMALL[0], SMALL[0], 2, real(1.7), real(1.5)];
  return row(3, [...head, ...steps, ...steps, ...steps, SMALL[1], SMALL[2], 0, ...dividers(SMALL).flat()]);
}

function transposition(): GgmlLaunch {
  const shape: Shape = [40, 35, 2, 1];
  const byColumns = [35, 1, 1400, 2800];
  return row(1, unary(shape, shape, undefined, [byColumns, strides(shape)]));
}

function outerProduct(): GgmlLaunch {
  const matrix = (columns: number, rows: number): Shape => [columns, rows, 1, 1];
  return row(1, binary([matrix(13, 9), matrix(11, 9), matrix(13, 11)], undefined, 13 * 11));
}

const only =
  (constants: GgmlLaunch["constants"]): Launcher =>
  () => ({ constants });

/** The first that matches is a kernel's family. */
export const FAMILIES: readonly Family[] = [
  [/^matmul_id_/, 10, matrixProduct],
  [/^matmul_/, 14, matrixProduct],
  [/^mul_mat_vec_nc/, 1, () => ({ groups: [1, 5, 2], push: [300, 5, 300, 1500, 300, 1, 2, 0, 0, 0, 0, 0, 0] })],
  [
    /^mul_mat_vec_p021/,
    2,
    (_, lanes) => ({ constants: { 0: lanes, 1: 1 }, groups: [1, 5, 2], push: [300, 5, 2, 2, 0, 0, 0] }),
  ],
  // These give a block to 16 threads of one subgroup, and the reference's has 8.
  [/^mul_mat_vec.*(iq\d_[msx]|_k_|tq2).*no_shmem/, 0, matrixByVector],
  [/^mul_mat_vec_id_/, 8, matrixByVector],
  [/^mul_mat_vec_/, 22, matrixByVector],
  [/^flash_attn.*int8/, 0, attention],
  [/^flash_attn/, 4, attention],
  [
    /^fa_split_k_reduce/,
    1,
    () => ({ constants: { 0: 32 }, groups: [3, 2, 1], push: [40, 3, 1, 1, 35, 0], words: { 0: positive } }),
  ],
  [/^fa_mask_opt/, 0, (_, lanes) => ({ constants: { 0: 128, 1: 128 / lanes } })],
  [/^split_k_reduce/, 1, () => row(2, [1101, 3])],
  [/^conv(2d|_transpose_2d)_f/, 4, convolution],
  [/^conv3d/, 0, only({ 0: 64, 1: 16, 3: 32, 4: 4, 15: 3, 16: 3, 17: 3 })],
  [/^conv2d_dw/, 4, () => row(1, [378, 2, 3, 9, 7, 9, 7, 3, 3, 1, 1, 1, 1, 1, 1])],
  [/^conv_transpose_1d/, 1, () => row(3, [3, 4, 3, 150, 301, 3, 9, 150, 301, 2])],
  [
    /^im2col_f32(_f16)?$/,
    2,
    () => ({
      constants: WIDTH,
      groups: [1, 7, 3],
      push: [0, 0, 189, 63, 3, 9, 7, 9, 7, 3, 3, 7, 27, 1, 1, 1, 1, 1, 1, 3],
    }),
  ],
  [/^im2col|^count_equal/, 0, only(WIDTH)],
  [/^pool1d/, 1, () => row(1, [41, 20, 3, 60, 1, 3, 2, 0])],
  [/^pool2d/, 1, () => row(1, [9, 7, 5, 4, 3, 60, 0, 3, 3, 2, 2, 1, 1])],
  [
    /^upscale/,
    1,
    () => row(1, [420, 0, 0, 7, 5, 1, 7, 35, 105, 14, 10, 3, 1, ...[2, 2, 1, 1, 0.5].map(real)], { 0: 1 }),
  ],
  [/^soft_max_f32/, 2, () => row(6, softMax(300), WIDTH)],
  [/^soft_max_large1/, 2, () => ({ constants: WIDTH, groups: [3, 6, 1], push: softMax(700) })],
  [/^soft_max_large/, 0, only(WIDTH)],
  [/^(argmax|soft_max_back|cross_entropy)/, 4, () => row(3, generic(300, 3, 0.5), WIDTH)],
  [/^rms_norm_f32/, 1, () => ({ constants: { 1: true }, groups: [2, 2, 1], push: binary([LONG, LONG, LONG]) })],
  [/^rms_norm_back/, 1, () => row(3, generic(1300, 3, 1e-3))],
  [/^group_norm/, 1, () => row(3, generic(1300, 3, 1e-3))],
  [/^(l2_)?norm_/, 2, () => ({ groups: [2, 2, 1], push: unary(LONG, LONG, [1e-3, 0, 0, 0]) })],
  [/^sum_rows/, 1, () => row(4, byRows(LONG, 1), WIDTH)],
  [
    /^cumsum_(f32|multipass1)/,
    2,
    (name, lanes) => ({
      constants: { 0: 128, 1: lanes },
      groups: name.includes("multi") ? [11, 4, 1] : [4, 1, 1],
      push: byRows(LONG, LONG[0]),
    }),
  ],
  [/^cumsum/, 0, (_, lanes) => ({ constants: { 0: 128, 1: lanes } })],
  [
    /^argsort_f32/,
    1,
    () => ({ constants: { 0: 128, 1: 7 }, groups: [1, 2, 1], push: [100, 128, 7, 3, 0, 0, 0, 0, 0] }),
  ],
  [/^topk_argsort/, 1, () => ({ constants: { 0: 128, 1: 7 }, groups: [1, 2, 1], push: [100, 100, 9, 9, 3, 1, 1] })],
  [/^topk_nary/, 0, (_, lanes) => ({ constants: { 0: 128, 1: lanes, 2: Math.log2(lanes) } })],
  [/^topk_moe/, 1, (_, lanes) => row(2, [7, 128, 5, real(0), real(9), 0, 0, 1, real(1), 0], { 0: lanes, 1: 128 })],
  [/^argsort|^topk/, 0, only({ 0: 256 })],
  [/^fwht/, 2, (_, lanes) => row(2, [11, 0, 0, real(0.125)], { 0: lanes, 1: 128 })],
  [/^gated_linear/, 1, () => row(2, [1, 3, 128, 2, real(0.5)])],
  [/^gated_delta/, 0, (_, lanes) => ({ constants: { 0: lanes, 2: lanes, 3: lanes } })],
  [/^lightning/, 0, (_, lanes) => ({ constants: { 2: lanes } })],
  [/^ssm_scan/, 0, (_, lanes) => ({ constants: { 0: 128, 1: lanes } })],
  [
    /^ssm_conv/,
    1,
    () => ({ constants: { 0: 32, 1: 4 }, groups: [2, 2, 1], push: [36, 1440, 20, 4, 160, 800, 5, 9, 40, 5, 1] }),
  ],
  [/^solve_tri/, 0, only({ 1: 16, 2: 8, 3: 16, 4: 32 })],
  [/^rope_(norm|neox|multi|vision)/, 8, rope],
  [/^timestep/, 1, () => ({ groups: [1, 3, 1], push: [66, 66, 10000] })],
  [/^quantize_q8_1/, 4, (_, lanes) => row(3, [1536, 1536 / (4 * lanes)], { 0: lanes })],
  [/^dequant_(?!.*transpose)/, 25, () => row(2, [8, 512, 512, 512, 4096])],
  [/^(get_rows_(?!back)|set_rows)/, 20, rowsByIndex],
  [/^cpy_.*q\d/, 12, quantisedCopy],
  [/^cpy_transpose_\d+$/, 2, transposition],
  [/^contig_cpy|^scale/, 6, () => row(1, unary([45, 5, 2, 1]))],
  [/^cpy_(?!transpose)/, 5, () => row(3, unary(SMALL))],
  [/^repeat_back/, 1, () => row(1, unary(SMALL, ROW))],
  [/^repeat/, 2, () => row(3, unary(ROW, SMALL))],
  [/^(add|sub|mul|div)_f\d+_/, 12, () => row(3, binary([SMALL, ROW, SMALL]))],
  [/^add1/, 2, () => row(3, binary([SMALL, ROW, SMALL]))],
  [/^concat/, 4, () => row(3, binary([SMALL, SMALL, [37, 10, 3, 2]], undefined, 1500, 1))],
  [/^out_prod/, 1, outerProduct],
  [/^add_id/, 1, () => ({ groups: [2, 3, 1], push: [600, 2, 600, 1200, 600, 2], words: { 2: (at) => at % 3 } })],
  [/^diag_mask/, 1, () => row(12, [40, 6, 30])],
  [/^(ge|re|swi)glu/, 7, gated],
  [/^(silu_back|arange)/, 2, () => row(3, generic(1110, 1, 0.5, 0.25))],
  [
    /^(log|sqrt)_/,
    4,
    (name) => ({ ...row(3, unary(SMALL)), words: { 0: name.endsWith("16") ? positiveHalves : positive } }),
  ],
  [
    /^(abs|ceil|clamp|cos|elu|exp|floor|gelu|hard|leaky|neg|relu|round|sgn|si[gln]|softplus|sqr|step|tanh|trunc|xielu)/,
    27,
    () => row(3, unary(SMALL)),
  ],
  [/./, 0, only({})],
];

export const familyOf = (name: string): Family => FAMILIES.find(([names]) => names.test(name))!;

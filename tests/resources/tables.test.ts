/** Descriptors that keep their origin, or their table, through what a compiler and the waves pass do to them. */
import { describe, expect, test } from "vitest";
import { encodeImage } from "../../src/guests/amd/descriptors/layouts.js";
import { resolveBindings } from "../../src/index.js";
import { bufferDescriptor, eachLane, INPUT, pointer, runAssembly, TABLE } from "../support/guest-memory.js";
import { bytesOf } from "../support/toolchain.js";

/** The nth image holds 100 n, 100 n + 1, and so on. */
const WORDS = Uint32Array.from({ length: 256 }, (_, index) => 100 * (index >> 6) + (index & 63));
const image = (n) => encodeImage({ address: INPUT + 256 * n, shape: "2d", format: "R32_UINT", size: [8, 1, 1] });
const LOAD = "v_and_b32 v2, 7, v0\nv_mov_b32 v3, 0\nimage_load v1, v[2:3], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm";

/** A buffer's descriptor comes first. v5 is 2 in the first lane, which the code cannot know. */
function run(source, { first = 32, stride = 64, count = 4, hole = [0, 0], ...job } = {}) {
  const table = new Uint32Array((first + count * stride) / 4 + 8);
  table.set(bufferDescriptor(INPUT, 1024));
  for (let slot = 0; slot < count; slot++) table.set(image(slot & 3), (first + slot * stride) / 4);
  table.fill(0, ...hole.map((slot) => (first + slot * stride) / 4));
  const index =
    "s_load_dwordx4 s[16:19], s[4:5], 0\nv_lshlrev_b32 v5, 2, v0\nbuffer_load_dword v5, v5, s[16:19], 0 offen offset:8";
  const found = runAssembly(`${index}\n${source}`, {
    userData: pointer(TABLE),
    memory: [
      [INPUT, WORDS],
      [TABLE, bytesOf(table)],
    ],
    on: "interpreter",
    ...job,
  });
  return { ...found, binding: found.reflection.separate_images[0] };
}

describe.each(["interpreter", "no subgroups"])("on the %s", (on) => {
  const FETCH = "v_readfirstlane_b32 s6, v5\ns_load_dwordx8 s[8:15], s[4:5], s6";

  test.each([
    ["a shift and a sum", "v_and_b32 v5, 3, v5\nv_lshl_add_u32 v5, v5, 6, 32", 32, 64],
    ["a shift and an or", "v_and_b32 v5, 3, v5\nv_lshl_or_b32 v5, v5, 6, 32", 32, 64],
    ["a mask after the shift", "v_lshlrev_b32 v5, 6, v5\nv_and_b32 v5, 0xc0, v5\nv_add_nc_u32 v5, 0xa0, v5", 160, 64],
    ["a product", "v_min_u32 v5, 3, v5\nv_mad_u32_u24 v5, v5, 36, 20", 20, 36],
  ])("a table behind a broadcast of %s", (_, offset, first, stride) => {
    const { lanes, binding } = run(`${offset}\n${FETCH}\n${LOAD}`, { first, stride, on });
    expect(lanes).toEqual(eachLane((lane) => 200 + lane));
    expect(binding).toMatchObject({ array: [4], source: { offset: first, stride } });
  });

  test("a table whose words are broadcast", () => {
    const words = [0, 1, 2, 3, 4, 5, 6, 7].map((word) => `v_readfirstlane_b32 s${8 + word}, v${8 + word}`).join("\n");
    const fetch =
      "global_load_dwordx4 v[8:11], v5, s[4:5] offset:32\nglobal_load_dwordx4 v[12:15], v5, s[4:5] offset:48";
    const { lanes, binding } = run(`v_and_b32 v5, 3, v5\nv_lshlrev_b32 v5, 6, v5\n${fetch}\n${words}\n${LOAD}`, { on });
    expect(lanes).toEqual(eachLane((lane) => 200 + lane));
    expect(binding.source).toMatchObject({ kind: "table", offset: 32, stride: 64 });
  });

  test.each([
    ["words", "s_load_dwordx8 s[8:15], s[4:5], 0xa0"],
    ["table", `v_and_b32 v5, 3, v5\nv_lshl_add_u32 v5, v5, 6, 32\n${FETCH}`],
  ])("%s before a loop whose barriers waves reach apart", (kind, fetch) => {
    const source = `
      ${fetch}
      v_mov_b32 v6, 0
      v_lshrrev_b32 v7, 5, v0
      v_readfirstlane_b32 s7, v7
      s_mov_b32 s20, 2
      top:
      s_cmp_eq_u32 s7, 0
      s_cbranch_scc1 other
      s_barrier
      s_branch join
      other:
      ds_write_b32 v6, v0
      s_barrier
      ds_read_b32 v7, v6
      join:
      ${LOAD}
      v_add_nc_u32 v4, v1, v1
      s_sub_u32 s20, s20, 1
      s_cmp_lg_u32 s20, 0
      s_cbranch_scc1 top`;
    const { lanes, binding, reflection } = run(source, { on, state: { workgroupSize: [64, 1, 1], sharedBytes: 16 } });
    expect(lanes).toEqual(eachLane((lane) => 200 + lane));
    expect([binding.source.kind, reflection.needs.pointers]).toEqual([kind, undefined]);
  });
});

test("a loop that steps through a table shows its stride", () => {
  const loop = `
    v_readfirstlane_b32 s7, v5
    s_mov_b32 s6, 20
    top:
    s_load_dwordx8 s[8:15], s[4:5], s6
    ${LOAD}
    s_add_u32 s6, s6, 36
    s_sub_u32 s7, s7, 1
    s_cmp_lg_u32 s7, 0
    s_cbranch_scc1 top`;
  const { lanes, binding } = run(loop, { first: 20, stride: 36 });
  expect(lanes).toEqual(eachLane((lane) => 100 + lane));
  expect(binding.source).toMatchObject({ offset: 20, stride: 36 });
});

test("a slot keeps what the code changes in it", () => {
  const fetch = "v_readfirstlane_b32 s6, v5\ns_lshl_b32 s6, s6, 6\ns_load_dwordx8 s[8:15], s[4:5], s6 offset:32";
  const selectOne = "s_and_b32 s11, s11, -8\ns_or_b32 s11, s11, 1";
  expect(run(`${fetch}\n${selectOne}\n${LOAD}`).lanes).toEqual(eachLane(() => 1));
});

describe("an index with no bound", () => {
  /** The slot is twice the factor, and holds the third image. */
  const fetch = (factor) =>
    `v_readfirstlane_b32 s6, v5\ns_mul_i32 s6, s6, ${factor}\ns_lshl_b32 s6, s6, 5\ns_load_dwordx8 s[8:15], s[4:5], s6 offset:32`;

  test.each([[[0, 0]], [[1023, 1900]]])("has an array as long as the state's table, with the hole %j", (hole) => {
    const { lanes } = run(`${fetch(951)}\n${LOAD}`, { stride: 32, count: 2000, hole });
    expect(lanes).toEqual(eachLane((lane) => 200 + lane));
  });

  test("is stale once an image lies past a hole", () => {
    const { reflection } = run(`${fetch(1)}\n${LOAD}`, { stride: 32 });
    const staleWith = (slot) => {
      const table = new Uint32Array(8 * 2048);
      table.set(image(0), 8 * slot);
      const readMemory = (address, length) => bytesOf(table).subarray(address - TABLE, address - TABLE + length);
      const userData = [...bufferDescriptor(INPUT, 32), ...pointer(TABLE)];
      return resolveBindings(reflection, { userData, readMemory }).stale.filter((why) => /slots/.test(why));
    };
    expect([1023, 2047].map(staleWith)).toEqual([[], [expect.stringMatching(/more than 1024 slots/)]]);
  });

  test.each([1551, -1])("reads 0 and writes nothing past the array, at twice %i", (factor) => {
    const store = LOAD.replace("image_load v1", "image_store v0");
    const table = { stride: 32, count: 3200, hole: [1023, 3000] };
    expect(run(`${fetch(factor)}\n${LOAD}`, table).lanes).toEqual(eachLane(() => 0));
    expect(run(`${fetch(factor)}\n${store}`, table).memory[0]).toEqual(bytesOf(WORDS));
  });
});

test.each([
  ["an image", "s_load_dwordx8 s[8:15], s[4:5], 0xa0\ns_and_b32 s6, s6, 0xff\ns_xor_b32 s14, s14, s6", LOAD, 200],
  [
    "a buffer",
    "s_and_b32 s6, s6, 3\ns_lshl_b32 s6, s6, 25\ns_or_b32 s19, s19, s6",
    "v_lshlrev_b32 v1, 2, v0\nbuffer_load_dword v1, v1, s[16:19], 0 offen",
    0,
  ],
])("%s whose unused bits vary keeps its origin", (_, patch, use, wanted) => {
  const { lanes, reflection } = run(`v_readfirstlane_b32 s6, v5\n${patch}\n${use}`);
  expect(lanes).toEqual(eachLane((lane) => wanted + lane));
  expect([reflection.waveMode, reflection.needs.pointers]).toEqual(["lane", undefined]);
});

test("a buffer that is only known at run time may be swizzled", () => {
  const swizzled = bufferDescriptor(INPUT, 8, { stride: 8, rangeCheck: 1, swizzle: 0 });
  const source = `
    s_load_dwordx4 s[16:19], s[4:5], 0
    v_mov_b32 v5, 0
    buffer_load_dword v5, v5, s[16:19], 0 offen
    v_readfirstlane_b32 s6, v5
    s_load_dwordx4 s[8:11], s[4:5], s6 offset:16
    buffer_load_dword v1, v0, s[8:11], 0 idxen offset:4`;
  const memory = [
    [INPUT, WORDS],
    [TABLE, Uint32Array.of(...bufferDescriptor(INPUT, 4), ...swizzled)],
  ];
  expect(runAssembly(source, { userData: pointer(TABLE), memory }).lanes).toEqual(eachLane((lane) => 8 + lane));
});

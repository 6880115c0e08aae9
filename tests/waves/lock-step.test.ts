/** Random memory traffic with no barrier: the output gives what a wave in true lock step gives, on any host. */
import { describe, expect, test } from "vitest";
import { Random } from "../../tools/corpus/random.js";
import { runAssembly } from "./assembly.js";

/** Leaves in v3 the address of a word in the wave's own part of memory. No two lanes get the same. */
function address(random) {
  const lane = random.pick([
    "v_mov_b32 v3, v0",
    `v_xor_b32 v3, ${random.between(1, 63)}, v0`,
    `v_add_nc_u32 v3, ${random.between(1, 63)}, v0`,
    "v_add_nc_u32 v3, s5, v0",
    "v_xor_b32 v3, s5, v0",
  ]);
  return `${lane}
    v_bfi_b32 v3, 63, v3, v0
    v_lshlrev_b32 v3, 2, v3`;
}

/** Each takes its address from v3, and one of two arrays by an offset of 0 or 512. */
const SHARED = {
  store: (offset) => `ds_write_b32 v3, v2 offset:${offset}`,
  add: (offset) => `ds_add_u32 v3, v2 offset:${offset}`,
  load: (offset) => `ds_read_b32 v4, v3 offset:${offset}`,
};
const SHARED_ATOMICS = {
  store: (offset) => `ds_xor_b32 v3, v2 offset:${offset}`,
  add: SHARED.add,
  load: (offset) => `ds_add_rtn_u32 v4, v3, v2 offset:${offset}`,
};
const BUFFER = {
  store: (offset) => `buffer_store_dword v2, v3, s[0:3], 0 offen offset:${1024 + offset}`,
  add: (offset) => `buffer_atomic_add v2, v3, s[0:3], 0 offen offset:${1024 + offset}`,
  load: (offset) => `buffer_load_dword v4, v3, s[0:3], 0 offen offset:${1024 + offset}`,
};

function statements(random, memory, depth, labels) {
  const saved = `s[${10 + 2 * depth}:${11 + 2 * depth}]`;
  const half = () => random.pick([0, 512]);
  const inner = () => statements(random, memory, depth + 1, labels);
  const test = () =>
    random.pick([
      `v_cmp_gt_u32 vcc, ${random.between(1, 63)}, v0`,
      `v_cmp_gt_i32 vcc, 0, v2`,
      "v_cmp_gt_u32 vcc, s5, v0",
    ]);
  const branch = (label = labels.next++) => `${test()}
    s_and_saveexec_b64 ${saved}, vcc
    s_cbranch_execz else${label}
    ${inner()}
    else${label}:
    s_andn2_b64 exec, ${saved}, exec
    ${random.chance(0.5) ? inner() : ""}
    s_mov_b64 exec, ${saved}`;
  const loop = (label = labels.next++) => `s_mov_b64 ${saved}, exec
    ${random.pick([`v_and_b32 v${6 + depth}, 3, v2`, `v_mov_b32 v${6 + depth}, 2`])}
    loop${label}:
    ${inner()}
    v_subrev_nc_u32 v${6 + depth}, 1, v${6 + depth}
    v_cmpx_lt_i32 0, v${6 + depth}
    s_cbranch_execnz loop${label}
    s_mov_b64 exec, ${saved}`;
  const statement = () =>
    random.choose([
      [3, () => `${address(random)}\n${memory.store(half())}`],
      [1, () => `${address(random)}\n${memory.add(half())}`],
      [4, () => `${address(random)}\n${memory.load(half())}\nv_xor_b32 v2, v2, v4\nv_mul_lo_u32 v2, v2, 0x9e3779b1`],
      [depth < 2 ? 2 : 0, branch],
      [depth < 2 ? 1 : 0, loop],
    ]);
  return Array.from({ length: random.between(depth === 0 ? 3 : 1, depth === 0 ? 6 : 3) }, statement).join("\n");
}

const seeds = Array.from({ length: Number(process.env.PROGRAMS ?? 12) }, (_, seed) => seed);

function program(seed, memory) {
  return `s_add_u32 s5, s2, 21
    s_and_b32 s5, s5, 63
    v_mul_lo_u32 v2, v0, 0x2545f491
    ds_write_b32 v1, v2
    ds_write_b32 v1, v0 offset:512
    ${memory === SHARED ? "" : "s_barrier"}
    ${statements(new Random(seed), memory, 0, { next: 0 })}
    v_mov_b32 v3, v1
    ${[0, 512].map((offset) => `${memory.load(offset)}\nv_add_nc_u32 v2, v2, v4`).join("\n")}`;
}

const sizeFor = (seed) => (seed % 2 === 0 ? 64 : 128);
const inLockStep = (body, size) => runAssembly(body, { size, subgroupSize: 64, keepMasks: true }).words;
const inEitherOrder = (body, settings) =>
  [false, true].map((reversed) => runAssembly(body, { subgroupSize: 4, reversed, ...settings }));

describe.each(Object.entries({ "shared memory": SHARED, "shared atomics": SHARED_ATOMICS, "a buffer": BUFFER }))(
  "accesses to %s keep their order",
  (_, memory) => {
    test.each(seeds)("seed %i", (seed) => {
      const [body, size] = [program(seed, memory), sizeFor(seed)];
      const words = inLockStep(body, size);
      for (const subgroupSize of [8, 16, 32, 64]) {
        const found = runAssembly(body, { size, subgroupSize, reversed: subgroupSize === 16 });
        expect(found.words, `on ${subgroupSize} lanes`).toEqual(words);
      }
    });
  },
);

/** Leaves in v3 a number below 64, or a little more, that some rule knows about. v6 counts the turns of a loop. */
function nearIndex(random) {
  const few = random.between(1, 5);
  return random.pick([
    "v_mov_b32 v3, 0",
    `v_mov_b32 v3, ${few}`,
    `v_and_b32 v3, ${few}, v2`,
    "v_mov_b32 v3, v6",
    `v_mul_u32_u24 v3, ${random.pick([64, 63, 32, 256])}, v6`,
    "v_mov_b32 v3, s5",
    `v_mul_hi_u32 v3, ${random.pick(["0xaaaaaaab", "0xaaaaaaac"])}, v2
     v_lshrrev_b32 v3, 1, v3
     v_mul_lo_u32 v3, v3, 3
     v_sub_nc_u32 v3, v2, v3`,
    `v_cmp_gt_i32 vcc, 0, v2
     v_cndmask_b32 v3, 0, ${few}, vcc`,
  ]);
}

/** Threads keep to records of their own, or just fail to. Writes are additions, so lanes may meet in one instruction. */
function nearProgram(random) {
  const stride = random.pick([1, 2, 3, 4, 8]);
  const access = (label) => `${random.pick(["", "", `v_cmpx_gt_u32 ${random.pick(["s5", 1, 21, 32])}, v0`])}
    s_cbranch_execz skip${label}
    ${nearIndex(random)}
    v_mad_u32_u24 v3, v0, ${random.chance(0.9) ? stride : 0}, v3
    ${random.pick(["", "", "", "v_and_b32 v3, 255, v3", "v_and_b32 v3, 127, v3"])}
    v_lshlrev_b32 v3, 2, v3
    ${random.pick([SHARED.add, (offset) => `${SHARED.load(offset)}\nv_mad_u32_u24 v2, v2, 31, v4`])(random.pick([0, 0, 4, 256]))}
    skip${label}:
    s_mov_b64 exec, -1`;
  const clear = Array.from({ length: 16 }, (_, row) => `ds_write_b32 v1, v0 offset:${256 * row}`);
  return `${clear.join("\n")}
    s_barrier
    s_lshr_b32 s5, s2, 7
    s_and_b32 s5, s5, 31
    v_mul_lo_u32 v2, v0, 0x2545f491
    s_mov_b32 s8, 0
    loop:
    v_mov_b32 v6, s8
    ${access(0)}
    ${access(1)}
    ${random.chance(0.5) ? "s_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 3\ns_cbranch_scc1 loop" : ""}`;
}

test("accesses that nearly keep apart keep their order, and those that do get none", () => {
  const random = new Random(1);
  const unordered = Array.from({ length: 5 * seeds.length }, () => nearProgram(random)).filter((body) => {
    const settings = { size: 64, sharedBytes: 4096 };
    const { words } = runAssembly(body, { ...settings, subgroupSize: 64, keepMasks: true });
    let barriers = 0;
    const afterPass = (pass, _, print) => {
      if (pass === "waves") barriers = print().split("controlBarrier").length - 1;
    };
    for (const found of inEitherOrder(body, { ...settings, afterPass })) expect(found.words, body).toEqual(words);
    return barriers === 1;
  });
  expect(unordered.length).toBeGreaterThan(seeds.length);
});

describe("in a workgroup of two waves", () => {
  const eachThread = (value) => Array.from({ length: 128 }, (_, thread) => value(thread));
  // 4 × 63, which the recompiler cannot know.
  const MIRROR = "s_sub_u32 s8, s2, 3072 - 4 * 63\nv_xor_b32 v3, s8, v1";
  const swapThrough = (descriptor, partner) => `buffer_store_dword v0, v1, s[0:3], 0 offen offset:1024
    ${partner}
    buffer_load_dword v2, v3, ${descriptor}, 0 offen offset:1024`;

  test.each([
    ["a known lane", "v_xor_b32 v3, 4 * 63, v1"],
    ["an unknown lane", MIRROR],
  ])("a load from a buffer sees the store of %s", (_, partner) => {
    for (const { words } of inEitherOrder(swapThrough("s[0:3]", partner))) {
      expect(words).toEqual(eachThread((i) => i ^ 63));
    }
  });

  test("a race through two descriptors of one buffer is ordered", () => {
    const body = swapThrough("s[20:23]", MIRROR);
    for (const { words } of inEitherOrder(body)) expect(words).toEqual(eachThread((i) => i ^ 63));
  });

  test("a store over its own earlier turns is ordered", () => {
    // Every lane stores to its own word, and then the low half of each wave stores over the high half's.
    const body = `${MIRROR}
      v_mov_b32 v4, v1
      v_bfe_u32 v5, v0, 5, 1
      s_mov_b64 s[10:11], exec
      loop:
      ds_write_b32 v4, v0
      v_xor_b32 v4, s8, v4
      v_add_nc_u32 v5, 1, v5
      v_cmpx_gt_u32 2, v5
      s_cbranch_execnz loop
      s_mov_b64 exec, s[10:11]
      s_barrier
      ds_read_b32 v2, v1`;
    for (const { words } of inEitherOrder(body)) expect(words).toEqual(eachThread((i) => (i & 32 ? i ^ 63 : i)));
  });

  test("threads that keep to their own elements, and counters that nobody reads back, need no subgroup", () => {
    const body = `buffer_load_dword v2, v1, s[0:3], 0 offen
      v_mov_b32 v3, 0
      ds_add_u32 v3, v0
      ds_add_u32 v3, v1
      v_add_nc_u32 v2, v0, v2`;
    expect(runAssembly(body, { subgroupSize: 64 })).toEqual({ words: eachThread((i) => i), mode: "lane" });
  });
});

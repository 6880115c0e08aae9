/** Traps, ordered counts, paired LDS writes and descriptors that add the lane's id. */
import { describe, expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { bufferDescriptor } from "../support/guest-memory.js";
import { runAssembly, WAVE_STATE } from "../support/rdna2.js";
import { assemble, bytesOf, wordsOf } from "../support/toolchain.js";

const range = (length, value = (index) => index) => Array.from({ length }, (_, index) => value(index));
const STORE = "v_lshlrev_b32 v1, 2, v0\n buffer_store_dword v2, v1, s[0:3], 0 offen";

describe("debug code", () => {
  const wordAfter = (line, state) =>
    runAssembly(`v_mov_b32 v2, 1\n ${line}\n ${STORE}\n s_endpgm`, [0], { state }).words[0];

  test.each([
    ["s_trap 2", 1],
    ["s_sethalt 1", 1],
    ["s_sendmsghalt sendmsg(MSG_INTERRUPT)", 1],
    ["s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS), 0\n s_setreg_b32 hwreg(HW_REG_STATUS), s4", 1],
    ["s_setkill 1", 0],
    ["halt: s_sethalt 1\n s_branch halt", 0],
    ["s_endpgm_saved", 0],
    ["s_getreg_b32 s9, hwreg(HW_REG_HW_ID1)\n v_add_nc_u32 v2, s9, 5", 5],
    ["s_mov_b64 vcc, 0\n s_cmp_eq_u32 0, 0\n s_getreg_b32 s9, hwreg(HW_REG_STATUS)\n v_mov_b32 v2, s9", 0x10401],
  ])("%s", (line, word) => expect(wordAfter(line)).toBe(word));

  test("a trap handler returns from a breakpoint, but not from an abort", () => {
    expect(["s_trap 3", "s_trap 2\n .long 0"].map((line) => wordAfter(line, { rsrc2: 0xd0 }))).toEqual([1, 0]);
  });
});

const RUNS = [
  ["wave64 on lavapipe", 64, lavapipe, undefined],
  ["wave32, emulated", 32, () => interpreter(8), "emulated"],
  ["wave64 on subgroups", 64, () => interpreter(64), "subgroup"],
];

/** Two waves. The second region is behind s[4:7], and is also the GDS. */
function run([, waveSize, device, waveMode], source, descriptor, words) {
  const memory = [range(2 * waveSize, () => 0), words].map((each, index) => ({
    address: 0x10000 << index,
    bytes: bytesOf(Uint32Array.from(each)),
  }));
  const userData = [...bufferDescriptor(0x10000, 8 * waveSize), ...descriptor];
  const state = { ...WAVE_STATE, waveSize, workgroupSize: [2 * waveSize, 1, 1], userData, gdsAddress: 0x20000 };
  const shaders = [{ code: assemble(`${source}\n ${STORE}\n s_endpgm`, { waveSize }), state }];
  const { contents } = runJob({ shaders, groups: [1, 1, 1], memory }, device(), { waveMode, verifyEach: true });
  return memory.map((region) => [...wordsOf(contents.get(region))]);
}

describe.each(RUNS)("%s", (...settings) => {
  const lanes = settings[1];
  const gds = range(16384, (index) => (index < 8 ? 100 * index : 0));
  const counted = (source) => run(settings, `s_mov_b32 m0, 0x80001\n ${source}`, [0, 0, 0, 0], gds);

  test("ordered counts go in the order of the waves, though the first is slower", () => {
    const [found, counters] = counted(`v_readfirstlane_b32 s9, v0\n s_sub_u32 s9, ${lanes}, s9
      wait: s_sub_u32 s9, s9, 1\n s_cbranch_scc0 wait
      v_add_nc_u32 v3, 7, v0\n ds_ordered_count v2, v3 offset:0x304 gds`);
    expect(found).toEqual(range(2 * lanes, (lane) => (lane < lanes ? 300 : 307)));
    expect(counters.slice(2, 5)).toEqual([200, 314 + lanes, 400]);
  });

  const skipping = (test) =>
    `s_barrier\n ${test}\n s_cbranch_scc1 past\n v_add_nc_u32 v3, 7, v0
    ds_ordered_count v2, v3 offset:0x304 gds\n past: s_barrier`;

  test("an ordered count among barriers is exact where the waves skip it together, and else refused", () => {
    expect(counted(skipping("s_cmp_eq_u32 s4, 1"))[0]).toEqual(range(2 * lanes, (lane) => (lane < lanes ? 300 : 307)));
    expect(() => counted(skipping("v_readfirstlane_b32 s9, v0\n s_cmp_eq_u32 s9, 0"))).toThrow("may skip or repeat");
  });

  test("an ordered swap of two counters, between barriers", () => {
    const [found, counters] = counted("s_barrier\n ds_ordered_count v2, v0 offset:0x5300 gds\n s_barrier");
    expect([0, 1, lanes, lanes + 1].map((lane) => found[lane])).toEqual([200, 300, 0, 1]);
    expect(counters.slice(1, 5)).toEqual([100, lanes, lanes + 1, 400]);
  });

  const addingIds = (records, fields) => {
    const words = bufferDescriptor(0x20000, records, { rangeCheck: 1, ...fields });
    return [...words.slice(0, 3), words[3] | (1 << 23)];
  };

  test("ADD_TID adds to a load's index, before its range check", () => {
    const source = "v_mov_b32 v3, 3\n buffer_load_dword v2, v3, s[4:7], 0 idxen offset:4";
    const [found] = run(settings, source, addingIds(20, { stride: 8 }), range(256));
    expect(found).toEqual(range(2 * lanes, (id) => (id % lanes < 17 ? 2 * ((id % lanes) + 3) + 1 : 0)));
  });

  test("lanes that ADD_TID sets apart do not count as sharing an address", () => {
    const source = "buffer_load_dword v3, off, s[4:7], 0\n v_readlane_b32 s9, v3, 5\n v_mov_b32 v2, s9";
    expect(run(settings, source, addingIds(64, { stride: 4 }), range(64))[0]).toEqual(range(2 * lanes, () => 5));
  });

  test("a swizzled buffer with ADD_TID is memory that the waves share", () => {
    const source = "v_mov_b32 v2, 1\n buffer_atomic_add v2, off, s[4:7], 0 offset:4";
    const [, words] = run(
      settings,
      source,
      addingIds(64, { stride: 8, swizzle: 1 }),
      range(128, () => 0),
    );
    expect(words).toEqual(range(128, (word) => (word & 16 && word < 2 * lanes ? 2 : 0)));
  });
});

test("workgroups reach an ordered counter in turn, though the first are slower", () => {
  const source = `s_sub_u32 s9, 5, s8\n s_lshl_b32 s9, s9, 13\n v_mov_b32 v3, s8
    wait: s_sub_u32 s9, s9, 1\n s_cbranch_scc0 wait
    s_mov_b32 m0, 0\n ds_ordered_count v2, v3 offset:0x1300 gds
    s_lshl_b32 s9, s8, 2\n buffer_store_dword v2, off, s[0:3], s9\n s_endpgm`;
  const memory = [{ address: 0x20000, bytes: new Uint8Array(0x10000).fill(9, 0, 1) }];
  const options = { state: { gdsAddress: 0x20000 }, memory, groups: 6, device: lavapipe() };
  const { words, reflection } = runAssembly(source, range(6), options);
  expect([words, reflection.needs.groupsInTurn]).toEqual([[9, 0, 1, 2, 3, 4], true]);
});

test("a descriptor that the shader computes may have ADD_TID", () => {
  const source = `s_buffer_load_dword s9, s[0:3], 0\n s_mul_i32 s9, s9, s8\n s_or_b32 s3, s3, s9\n s_bitset1_b32 s1, 18
    v_add_nc_u32 v2, 1, v0\n s_cmp_eq_u32 s8, 1\n s_cbranch_scc0 end\n buffer_store_dword v2, off, s[0:3], 0 offset:4\n end: s_endpgm`;
  expect(runAssembly(source, [1 << 23, 0, 0, 0], { groups: 2 }).words).toEqual([1 << 23, 1, 2, 3]);
});

test.each([
  ["ds_write2st64_b32 v4, v6, v8 offset0:1 offset1:1\n ds_read_b32 v2, v4 offset:256", 6],
  ["ds_write2_b64 v4, v[6:7], v[8:9] offset0:1 offset1:1\n ds_read_b32 v2, v4 offset:12", 7],
  ["ds_wrxchg2_rtn_b32 v[10:11], v4, v6, v8\n ds_read_b32 v2, v4\n v_lshl_add_u32 v2, v10, 4, v2", 0x96],
])("equal offsets write the first data: %s", (source, word) => {
  const data = [6, 7, 8, 9].map((value) => `v_mov_b32 v${value}, ${value}`).join("\n");
  const whole = `v_lshlrev_b32 v4, 4, v0\n ${data}\n ds_write_b32 v4, v9\n ${source}\n ${STORE}\n s_endpgm`;
  expect(runAssembly(whole, [0, 0], { state: { sharedBytes: 2048 } }).words).toEqual([word, word]);
});

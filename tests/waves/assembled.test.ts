/** Barriers and shared memory in assembled code, for what no compiler emits. */
import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { assemble } from "../support/toolchain.js";
import { runAssembly } from "./assembly.js";

const eachThread = (value) => Array.from({ length: 128 }, (_, thread) => value(thread));

test.each([false, true])("a lane that has left a loop waits out its wave's barriers (reversed: %s)", (reversed) => {
  // Lane 5 turns three times and the others once. Each turn counts itself in the word that all read afterwards.
  const { words, mode } = runAssembly(
    `v_mov_b32 v5, 0
    v_mov_b32 v6, 1
    ds_write_b32 v5, v5
    s_barrier
    v_and_b32 v3, 63, v0
    v_cmp_eq_u32 vcc, 5, v3
    v_cndmask_b32 v3, 1, 3, vcc
    s_mov_b64 s[8:9], exec
    loop:
    ds_add_u32 v5, v6
    s_barrier
    v_subrev_nc_u32 v3, 1, v3
    v_cmpx_ne_u32 0, v3
    s_cbranch_execnz loop
    s_mov_b64 exec, s[8:9]
    ds_read_b32 v2, v5`,
    { reversed },
  );
  expect({ words, mode }).toEqual({ words: eachThread(() => 128 + 2 * 2), mode: "lane" });
});

test.each([{}, { waveMode: "emulated" }, { waveMode: "subgroup", subgroupSize: 64 }])(
  "invocations beyond the job's threads pass the barriers, and do nothing else (%j)",
  (options) => {
    const body = `ds_write_b32 v1, v0
      s_barrier
      v_sub_nc_u32 v3, 4 * 69, v1
      ds_read_b32 v2, v3
      s_barrier
      v_add_nc_u32 v2, 1, v2`;
    expect(runAssembly(body, { threads: 70, ...options }).words).toEqual(eachThread((i) => (i < 70 ? 70 - i : 0)));
  },
);

test("one wave's lock step does not put it out of step with the other, on lavapipe", () => {
  const swap = (bits) => `v_xor_b32 v3, 4 * ${bits}, v1\nds_read_b32 v2, v3`;
  const body = `ds_write_b32 v1, v0
    s_barrier
    v_readfirstlane_b32 s9, v0
    s_cmp_eq_u32 s9, 64
    s_cbranch_scc0 past
    ${swap(1)}
    ds_write_b32 v1, v2
    ${swap(2)}
    ds_write_b32 v1, v2
    past:
    s_barrier
    ${swap(64)}`;
  expect(runAssembly(body, { device: lavapipe() }).words).toEqual(eachThread((i) => (i < 64 ? i ^ 67 : i ^ 64)));
});

test.each([1024, 49152])("lanes read any other, with %i bytes of shared memory on the host", (sharedBytes) => {
  const body = "v_mul_lo_u32 v3, v1, 5\nds_bpermute_b32 v2, v3, v0\nds_bpermute_b32 v2, v3, v2\nds_write_b32 v1, v2";
  const { words } = runAssembly(body, { host: { profile: { sharedBytes } } });
  expect(words).toEqual(eachThread((i) => (i & ~31) | ((25 * i) & 31)));
});

test.each([4, 32, 64])("a wave passes values through shared memory with no barrier, on %i lanes", (subgroupSize) => {
  const body = `ds_write_b32 v1, v0
    v_xor_b32 v3, 4 * 63, v1
    ds_read_b32 v2, v3
    ds_write_b32 v1, v2
    v_xor_b32 v3, 4 * 33, v1
    ds_read_b32 v2, v3`;
  expect(runAssembly(body, { subgroupSize })).toEqual({ words: eachThread((i) => i ^ 63 ^ 33), mode: "lane" });
});

test.each([
  ["its own word", "", (i) => (i < 64 ? i : i + 1)],
  ["what the other reads", "ds_write_b32 v1, v0 offset:256", (i) => (i < 64 ? i : i - 63)],
])("a wave that ends before a barrier writes %s", (_, store, expected) => {
  const body = `v_mov_b32 v2, v0
    ds_write_b32 v1, v0
    s_barrier
    v_cmp_gt_u32 vcc, 64, v0
    s_cbranch_vccz waits
    ${store}
    s_branch past
    waits:
    s_barrier
    ds_read_b32 v2, v1
    v_add_nc_u32 v2, 1, v2
    past:`;
  for (const reversed of [false, true]) expect(runAssembly(body, { reversed }).words).toEqual(eachThread(expected));
});

test("many barriers that waves may skip keep each thread's values, in code that grows in step", () => {
  const steps = (count) =>
    Array.from(
      { length: count },
      (_, step) => `v_cmp_gt_u32 vcc, ${step % 3 ? 128 : 64}, v0
      s_cbranch_vccz past${step}
      ds_write_b32 v1, v2
      s_barrier
      ds_read_b32 v3, v1
      v_mad_u32_u24 v2, v3, 3, ${step % 64}
      past${step}:`,
    ).join("\n");
  const expected = (thread) => {
    let value = thread;
    for (let step = 0; step < 90; step++) if (step % 3 || thread < 64) value = (value & 0xffffff) * 3 + (step % 64);
    return value;
  };
  expect(runAssembly(`v_mov_b32 v2, v0\n ${steps(90)}`).words).toEqual(eachThread(expected));
  const state = { isa: "rdna2", waveSize: 64, workgroupSize: [128, 1, 1], rsrc2: (2 << 15) | (8 << 1) };
  const wordsFor = (count) => {
    const source = `v_lshlrev_b32 v1, 2, v0\n buffer_load_dword v0, v1, s[0:3], 0 offen\n ${steps(count)}
      buffer_store_dword v2, v1, s[0:3], 0 offen\n s_endpgm`;
    return compile(assemble(source, { waveSize: 64 }), { state }).spirv.length;
  };
  expect(wordsFor(180) / wordsFor(90)).toBeLessThan(2.2);
});

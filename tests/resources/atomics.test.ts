/** RDNA2's atomics on shared memory, global memory and buffers. */
import { expect, test } from "vitest";
import { needing } from "../support/failures.js";
import { bufferDescriptor, countingBytes, eachLane, INPUT, pointer, runAssembly } from "../support/guest-memory.js";
import { wordsOf } from "../support/toolchain.js";

const memory = [[INPUT, countingBytes(256)]];
const userData = pointer(INPUT);

const float = (value) => wordsOf(Float32Array.of(value))[0];

/** Memory before, the two operands, and memory after one lane's atomic, as AMD's manual gives them. */
test.each([
  ["ds_rsub_rtn_u32 v1, v2, v3", 3, 10, 0, 7],
  ["ds_dec_rtn_u32 v1, v2, v3", 0, 9, 0, 9],
  ["ds_dec_rtn_u32 v1, v2, v3", 12, 9, 0, 9],
  ["ds_dec_rtn_u32 v1, v2, v3", 9, 9, 0, 8],
  ["ds_min_rtn_i32 v1, v2, v3", 5, -2 >>> 0, 0, -2 >>> 0],
  ["ds_mskor_rtn_b32 v1, v2, v3, v4", 0xff, 0x0f, 0x102, 0x1f2],
  ["ds_cmpst_rtn_b32 v1, v2, v3, v4", 5, 5, 8, 8],
  ["ds_cmpst_rtn_b32 v1, v2, v3, v4", 5, 8, 5, 5],
  ["ds_cmpst_rtn_f32 v1, v2, v3, v4", float(-0), float(0), 8, 8],
  ["ds_wrap_rtn_b32 v1, v2, v3, v4", 3, 4, 10, 13],
  ["ds_add_rtn_f32 v1, v2, v3", float(1.5), float(2), 0, float(3.5)],
  ["ds_max_rtn_f32 v1, v2, v3", float(-3), float(-2), 0, float(-2)],
  ["global_atomic_csub v1, v2, v3, s[4:5] glc", 3, 4, 0, 0],
  ["global_atomic_cmpswap v1, v2, v[3:4], s[4:5] glc", 5, 8, 5, 8],
  ["global_atomic_fmin v1, v2, v3, s[4:5] glc", float(-2), float(-3), 0, float(-3)],
])("%s takes %i with %i and %i to %i", (atomic, before, first, second, after) => {
  const [store, load] = atomic.startsWith("ds")
    ? ["ds_write_b32 v2, v1", "ds_read_b32 v2, v2"]
    : ["global_store_dword v2, v1, s[4:5]", "global_load_dword v2, v2, s[4:5] glc"];
  const source = [
    "v_lshlrev_b32 v2, 2, v0",
    "v_mov_b32 v1, s6",
    "v_mov_b32 v3, s7",
    "v_mov_b32 v4, s8",
    store,
    atomic,
    load,
  ];
  const given = { userData: [...userData, before, first, second], memory, state: { sharedBytes: 64 }, results: 2 };
  expect(runAssembly(source.join("\n"), given).lanes).toEqual(eachLane(() => [before, after]));
});

test("64-bit and 32-bit atomics meet in shared memory", () => {
  const source = `
    v_mov_b32 v4, 0
    v_mov_b32 v5, 0
    ds_write_b64 v4, v[4:5]
    ds_write_b64 v4, v[4:5] offset:8
    s_barrier
    v_mov_b32 v2, 0xc0000000
    v_mov_b32 v3, 1
    ds_add_u64 v4, v[2:3]
    ds_add_u32 v4, v0 offset:12
    s_barrier
    ds_read_b128 v[1:4], v4`;
  needing("no 64-bit atomics", () =>
    expect(runAssembly(source, { state: { sharedBytes: 16 }, results: 4 }).lanes[7]).toEqual([0, 14, 0, 28]),
  );
});

test("the wave makes a scalar atomic once", () => {
  const source = "s_mov_b32 s8, 5\ns_buffer_atomic_add s8, s[4:7], 4 glc\nv_mov_b32 v1, s8";
  const run = runAssembly(source, {
    userData: bufferDescriptor(INPUT, 8),
    memory: [[INPUT, Uint32Array.of(1, 2)]],
    cpu: "gfx1013",
  });
  expect(run.lanes).toEqual(eachLane(() => 2));
  expect([...wordsOf(run.memory[0])]).toEqual([1, 7]);
});

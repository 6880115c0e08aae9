import { describe, expect, test } from "vitest";
import {
  bufferDescriptor,
  countingBytes,
  eachLane,
  HOSTS,
  INPUT,
  runAssembly,
  wordAt,
} from "../support/guest-memory.js";
import { disassembleSpirv, wordsOf } from "../support/toolchain.js";

const DATA = countingBytes(512);
const memory = [[INPUT, DATA]];

describe.each(Object.keys(HOSTS))("buffers on %s", (on) => {
  test.each([48, 40, 42])("each word of a wide load is checked against a size of %i bytes", (size) => {
    const { lanes } = runAssembly("v_lshlrev_b32 v1, 4, v0\nbuffer_load_dwordx4 v[1:4], v1, s[4:7], 0 offen", {
      userData: bufferDescriptor(INPUT, size),
      memory,
      results: 4,
      on,
    });
    const word = (offset) => (offset + 4 <= size ? wordAt(DATA, offset) : 0);
    expect(lanes).toEqual(eachLane((lane) => [0, 4, 8, 12].map((offset) => word(16 * lane + offset))));
  });

  test.each([4, 1, 22])("a buffer may start %i bytes past an aligned address", (skew) => {
    const source = "v_lshlrev_b32 v1, 3, v0\nv_add_nc_u32 v1, -8, v1\nbuffer_load_dwordx2 v[1:2], v1, s[4:7], 0 offen";
    const { lanes } = runAssembly(source, { userData: bufferDescriptor(INPUT + skew, 44), memory, results: 2, on });
    const word = (offset) => (offset >= 0 && offset < 44 ? wordAt(DATA, skew + offset) : 0);
    expect(lanes).toEqual(eachLane((lane) => [word(8 * lane - 8), word(8 * lane - 4)]));
  });

  test("stores of bytes, halves and unaligned words leave their neighbours alone, and stop at the end", () => {
    const source = `
      v_mov_b32 v2, 0xa1b2c3d4
      buffer_store_byte v2, v0, s[4:7], 0 offen offset:1
      v_mul_u32_u24 v1, 3, v0
      buffer_store_short_d16_hi v2, v1, s[4:7], 0 offen offset:16
      v_mul_u32_u24 v1, 5, v0
      buffer_store_dword v2, v1, s[4:7], 0 offen offset:48`;
    const run = runAssembly(source, { userData: bufferDescriptor(INPUT, 72), memory, on });
    const wanted = DATA.slice();
    eachLane((lane) => {
      wanted[1 + lane] = 0xd4;
      wanted.set([0xb2, 0xa1], 16 + 3 * lane);
      if (48 + 5 * lane + 4 <= 72) wanted.set([0xd4, 0xc3, 0xb2, 0xa1], 48 + 5 * lane);
    });
    expect(run.memory[0]).toEqual(wanted);
  });

  test.each([
    ["index and offset", 0, (index, offset) => index < 5 && offset < 12],
    ["index", 1, (index) => index < 5],
    ["nothing but emptiness", 2, () => true],
  ])("records are checked by %s", (_, rangeCheck, inRange) => {
    const userData = bufferDescriptor(INPUT, 5, { stride: 12, rangeCheck });
    const { lanes } = runAssembly("buffer_load_dwordx2 v[1:2], v0, s[4:7], 0 idxen offset:8", {
      userData,
      memory,
      results: 2,
      on,
    });
    const word = (index, offset) => (inRange(index, offset) ? wordAt(DATA, 12 * index + offset) : 0);
    expect(lanes).toEqual(eachLane((lane) => [word(lane, 8), word(lane, 12)]));
  });

  test("a swizzled buffer interleaves the words of eight records", () => {
    const userData = bufferDescriptor(INPUT, 11, { stride: 16, rangeCheck: 0, swizzle: 0 });
    const source = "v_add_nc_u32 v1, 4, v0\nbuffer_load_dwordx2 v[1:2], v1, s[4:7], 0 idxen offset:4";
    const word = (index, element) =>
      index < 11 ? wordAt(DATA, 128 * (index >> 3) + 32 * element + 4 * (index & 7)) : 0;
    expect(runAssembly(source, { userData, memory, results: 2, on }).lanes).toEqual(
      eachLane((lane) => [word(lane + 4, 1), word(lane + 4, 2)]),
    );
  });

  test("a store through one descriptor is seen through another", () => {
    const source = `
      v_lshlrev_b32 v2, 2, v0
      buffer_load_dword v3, v2, s[8:11], 0 offen
      v_not_b32 v3, v3
      buffer_store_dword v3, v2, s[4:7], 0 offen offset:16
      buffer_load_dword v1, v2, s[8:11], 0 offen`;
    const userData = [...bufferDescriptor(INPUT, 64), ...bufferDescriptor(INPUT + 16, 32)];
    const { lanes, reflection } = runAssembly(source, { userData, memory, on });
    expect(lanes).toEqual(eachLane((lane) => ~wordAt(DATA, 16 + 4 * lane) >>> 0));
    expect(reflection.ssbos.slice(0, 2).map(({ aliased }) => aliased)).toEqual([true, true]);
  });

  test("a scalar load past the end gives zeros", () => {
    const source = "s_buffer_load_dwordx2 s[8:9], s[4:7], 16\nv_mov_b32 v1, s8\nv_mov_b32 v2, s9";
    const { lanes } = runAssembly(source, { userData: bufferDescriptor(INPUT, 20), memory, results: 2, on });
    expect(lanes[0]).toEqual([wordAt(DATA, 16), 0]);
  });

  test("an atomic out of range gives 0 and changes nothing", () => {
    const source = "v_lshlrev_b32 v2, 2, v0\nv_mov_b32 v1, 10\nbuffer_atomic_inc v1, v2, s[4:7], 0 offen glc";
    const counters = Uint32Array.of(1, 9, 10, 11, 5, 6, 7, 8);
    const run = runAssembly(source, { userData: bufferDescriptor(INPUT, 16), memory: [[INPUT, counters]], on });
    expect(run.lanes).toEqual([1, 9, 10, 11, 0, 0, 0, 0]);
    expect([...wordsOf(run.memory[0])]).toEqual([2, 10, 0, 0, 5, 6, 7, 8]);
  });

  test("halves of formatted data are selected, converted and packed", () => {
    const bgra = 6 | (5 << 3) | (4 << 6) | (1 << 9);
    const userData = bufferDescriptor(INPUT, 8, { stride: 4, rangeCheck: 1, format: 56, selects: bgra });
    const texels = Uint8Array.from(eachLane(() => [255, 51, 0, 7]).flat());
    const { lanes } = runAssembly("buffer_load_format_d16_xyzw v[1:2], v0, s[4:7], 0 idxen", {
      userData,
      memory: [[INPUT, texels]],
      results: 2,
      on,
    });
    // 0, 0.2, 1 and 1.
    expect(lanes[3]).toEqual([0x3266_0000, 0x3c00_3c00]);
  });
});

test("an aligned access through a traced descriptor is one load, with no check", () => {
  const source = "v_lshlrev_b32 v1, 4, v0\nbuffer_load_dwordx4 v[1:4], v1, s[4:7], 0 offen";
  const text = disassembleSpirv(
    runAssembly(source, { userData: bufferDescriptor(INPUT, 128), memory, results: 4, on: "interpreter" }).spirv,
  );
  expect(text.match(/OpLoad %v4uint/g)).toHaveLength(1);
  expect(text).toContain("NonWritable");
  expect(text).not.toMatch(/OpSelect|OpBranchConditional|PushConstant/);
});

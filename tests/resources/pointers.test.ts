import { describe, expect, test } from "vitest";
import { compileLoaded } from "../../src/api/compile.js";
import { loadShader } from "../../src/driver/load.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import {
  countingBytes,
  eachLane,
  HOSTS,
  INPUT,
  LANES,
  pointer,
  runAssembly,
  TABLE,
  wordAt,
} from "../support/guest-memory.js";
import { assemble, compileOpenCl, disassembleSpirv, wordsOf } from "../support/toolchain.js";

const DATA = countingBytes(256);
const memory = [[INPUT, DATA]];
const userData = pointer(INPUT);

test.each([
  [8, true],
  [9, false],
])("a pointer that a scalar load fetched is taken as aligned only where it is: offset %d", (offset, isAligned) => {
  const source = `
    s_load_dwordx2 s[8:9], s[4:5], 0
    v_lshlrev_b32 v5, 2, v0
    global_load_dword v1, v5, s[8:9]`;
  const table = [TABLE, Uint32Array.from(pointer(INPUT + offset))];
  const { lanes, spirv } = runAssembly(source, { userData: pointer(TABLE), memory: [...memory, table] });
  expect(lanes).toEqual(eachLane((lane) => wordAt(DATA, offset + 4 * lane)));
  expect(disassembleSpirv(spirv).match(/OpLoad %uint .* Aligned/g)).toHaveLength(isAligned ? 1 : 2);
});

test("with no arguments given, a kernel's pointers are reported as aligned, and its byte counts are not taken to be", () => {
  const built = (address) => {
    const source = `kernel void k(global uchar *p, global uint *out, int n) { out[get_local_id(0)] = as_uint(vload4(get_local_id(0), ${address})); }`;
    const { spirv, assumptions } = compileLoaded(loadShader(compileOpenCl(source).bytes));
    expect(assumptions.map(({ value }) => value)).toContain("aligned addresses");
    return disassembleSpirv(spirv).match(/OpLoad %uint .* Aligned/g).length;
  };
  expect([built("p"), built("p + n")]).toEqual([1, 2]);
});

describe.each(Object.keys(HOSTS))("on %s", (on) => {
  test("global memory is copied between any two alignments", () => {
    const source = `
      v_mul_u32_u24 v5, 13, v0
      global_load_dwordx3 v[1:3], v5, s[4:5]
      global_store_dwordx3 v5, v[1:3], s[4:5] offset:129
      global_load_sshort v1, v5, s[4:5] offset:18`;
    const run = runAssembly(source, { userData, memory, on });
    const wanted = DATA.slice();
    eachLane((lane) => wanted.set(DATA.subarray(13 * lane, 13 * lane + 12), 129 + 13 * lane));
    expect(run.memory[0]).toEqual(wanted);
    expect(run.lanes).toEqual(eachLane((lane) => ((wordAt(DATA, 13 * lane + 18) << 16) >> 16) >>> 0));
  });

  test("offsets from a pointer may be negative", () => {
    const source = `
      v_mul_i32_i24 v6, -4, v0
      v_ashrrev_i32 v7, 31, v6
      v_add_co_u32 v6, vcc_lo, s4, v6
      v_add_co_ci_u32 v7, vcc_lo, s5, v7, vcc_lo
      global_load_dword v1, v[6:7], off
      v_lshlrev_b32 v5, 2, v0
      global_load_dword v2, v5, s[4:5] offset:-16
      s_load_dword s8, s[4:5], -8
      s_mov_b32 s9, 4
      s_load_dword s10, s[4:5], s9 offset:-24
      v_mov_b32 v3, s8
      v_mov_b32 v4, s10`;
    const { lanes } = runAssembly(source, { userData: pointer(INPUT + 64), memory, results: 4, on });
    expect(lanes).toEqual(eachLane((lane) => [64 - 4 * lane, 48 + 4 * lane, 56, 44].map((at) => wordAt(DATA, at))));
  });

  test("scratch memory drops the words of a store that lie past its end, and reads zeros there", () => {
    const source = `
      v_mov_b32 v5, 0
      v_mov_b32 v6, 1
      v_mov_b32 v7, 2
      scratch_store_dwordx2 v5, v[6:7], off
      v_lshlrev_b32 v4, 2, v0
      v_mov_b32 v6, 3
      v_mov_b32 v7, 4
      scratch_store_dwordx2 v4, v[6:7], off
      scratch_load_dwordx2 v[1:2], v5, off
      scratch_load_dword v3, v4, off`;
    const { lanes } = runAssembly(source, { results: 3, state: { scratchBytes: 8 }, on });
    expect(lanes).toEqual(
      eachLane(
        (lane) =>
          [
            [3, 4, 3],
            [1, 3, 3],
          ][lane] ?? [1, 2, 0],
      ),
    );
  });

  test("a flat address reaches global, shared and scratch memory", () => {
    const source = `
      v_lshlrev_b32 v4, 2, v0
      v_add_nc_u32 v1, 100, v0
      ds_write_b32 v4, v1
      v_add_nc_u32 v1, 200, v0
      scratch_store_dword v4, v1, off
      s_mov_b64 s[8:9], src_shared_base
      s_mov_b64 s[10:11], src_private_base
      v_mov_b32 v5, s9
      v_cmp_gt_u32 vcc_lo, 5, v0
      v_cndmask_b32 v5, s11, v5
      v_cmp_le_u32 vcc_lo, 2, v0
      v_cndmask_b32 v5, s5, v5
      v_add_nc_u32 v6, s4, v4
      v_cndmask_b32 v4, v6, v4
      flat_load_dword v1, v[4:5]`;
    const { lanes } = runAssembly(source, { userData, memory, state: { sharedBytes: 64, scratchBytes: 64 }, on });
    expect(lanes).toEqual([wordAt(DATA, 0), wordAt(DATA, 4), 102, 103, 104, 205, 206, 207]);
  });

  test("bytes that lanes write into one shared word all arrive, and reads past the end give 0", () => {
    const source = `
      v_add_nc_u32 v2, 1, v0
      ds_write_b8 v0, v2
      s_barrier
      v_lshlrev_b32 v3, 2, v0
      ds_read_b32 v1, v3`;
    expect(runAssembly(source, { state: { sharedBytes: 8 }, on }).lanes).toEqual([
      0x04030201, 0x08070605, 0, 0, 0, 0, 0, 0,
    ]);
  });

  test("a table after the code is built into the output", () => {
    const source = `
      s_getpc_b64 s[4:5]
      s_add_u32 s4, s4, 56 ; from here to the table
      s_addc_u32 s5, s5, 0
      v_lshlrev_b32 v2, 2, v0
      global_load_dword v1, v2, s[4:5]
      s_load_dword s8, s[4:5], 4
      s_mov_b32 s6, 12
      s_mov_b32 s7, 0x31016fac
      buffer_load_dword v2, v2, s[4:7], 0 offen
      v_mov_b32 v3, s8
      s_branch done
      table: .long 10, 11, 12, 13, 14, 15, 16, 17
      done:`;
    const { lanes, reflection } = runAssembly(source, { results: 3, on });
    expect(lanes).toEqual(eachLane((lane) => [10 + lane, lane < 3 ? 10 + lane : 0, 11]));
    expect(reflection.needs.pointers).toBeUndefined();
    expect(reflection.needs.codeInMemory).toBeUndefined();
  });

  test("lanes append to a counter in the global data share", () => {
    const source = "s_mov_b32 m0, 0x00040008\nds_append v1 offset:4 gds";
    const run = runAssembly(source, {
      memory: [[TABLE, Uint32Array.of(1, 2, 30, 4)]],
      state: { gdsAddress: TABLE },
      on,
    });
    expect(run.lanes).toEqual(eachLane(() => 30));
    expect([...wordsOf(run.memory[0])]).toEqual([1, 2, 30 + LANES, 4]);
  });
});

test("a swizzled descriptor that adds the lane's id is scratch memory", () => {
  const scratch = [...pointer(TABLE).map((word, index) => (word | (index << 31)) >>> 0), -1 >>> 0, 0x31c16000];
  const source = `
    v_add_nc_u32 v2, 70, v0
    s_mov_b32 s8, 0x100
    buffer_store_dword v2, off, s[4:7], s8 offset:4
    v_mov_b32 v3, 12
    buffer_load_dword v1, v3, s[4:7], 0 offen`;
  expect(runAssembly(source, { userData: scratch, state: { scratchBytes: 16 } }).lanes).toEqual(
    eachLane((lane) => 70 + lane),
  );
});

test.each(["none", "offset"])("pointers are translated by %s", (kind) => {
  const code = assemble("v_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v0, s[0:1]\ns_endpgm", { waveSize: 32 });
  const state = { isa: "rdna2", stage: "compute", waveSize: 32, workgroupSize: [LANES, 1, 1], rsrc2: 2 << 1 };
  const { spirv, reflection } = compileLoaded(loadShader(code, "k.bin", { state }), {
    host: { translation: { kind } },
  });
  const device = lavapipe();
  const buffer = device.createBuffer(4 * LANES);
  const address = kind === "none" ? Number(buffer.address) : INPUT;
  const inputs = { userData: pointer(address), translationBase: buffer.address - BigInt(INPUT) };
  const { pushConstants, stale } = resolveBindings(reflection, inputs);
  device
    .prepareDispatch({
      shader: { stage: "compute", spirv },
      groups: [1, 1, 1],
      bindings: [],
      pushConstants: pushConstants.bytes,
    })
    .run();
  expect(stale).toEqual([]);
  expect([...wordsOf(buffer.read())]).toEqual(eachLane((lane) => lane));
  expect(reflection.needs).toMatchObject({
    pointers: { written: true },
    features: ["bufferDeviceAddress", "shaderInt64"],
  });
});

/** Shared memory: its regions and their types, the checks that ranges remove, and what goes to a buffer. */
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { runOnDawn } from "../../tools/conformance/run/dawn.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { buffersOf, runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { dispatchJob, recompiledDispatch, regionsOf } from "../../tools/conformance/run/recompiled.js";
import { nakDispatch } from "../../tools/corpus/nak/bind.js";
import { Random } from "../../tools/corpus/random.js";
import { acoCompute, assemble, bindCompute, compileGlsl, validateSpirv, wordsOf } from "../support/toolchain.js";
import { runAssembly } from "../waves/assembly.js";

const views = (on) => ({
  workgroupMemoryExplicitLayout: on,
  workgroupMemoryExplicitLayout8BitAccess: on,
  workgroupMemoryExplicitLayout16BitAccess: on,
});
const HOSTS = {
  "arrays of one type": { features: views(false) },
  "aliased views": { features: views(true) },
  "words alone": { features: { ...views(false), shaderInt8: false, shaderInt16: false } },
  "a buffer": { features: views(false), sharedBytes: 256 },
};

describe("random arrays, read by other threads in other widths and past the end", () => {
  const THREADS = 64;
  const WIDTHS = {
    1: ["b8", "u8"],
    2: ["b16", "u16"],
    4: ["b32", "b32"],
    8: ["b64", "b64"],
    12: ["b96", "b96"],
    16: ["b128", "b128"],
  };
  const registers = (bytes) => (bytes <= 4 ? "v4" : `v[4:${3 + bytes / 4}]`);
  const dataOf = (thread, array, word) => Math.imul(thread + 1, 0x9e3779b1 + 8 * array + 2 * word) >>> 0;
  /** Each leaves an element's number in v3. v9 holds a 0 that was loaded, and so could be anything. */
  const INDEXES = [
    ["v_xor_b32 v3, 21, v0", (thread) => thread ^ 21],
    ["v_sub_nc_u32 v3, 63, v0", (thread) => 63 - thread],
    ["v_lshrrev_b32 v3, 2, v0", (thread) => thread >> 2],
    ["v_mov_b32 v3, 7", () => 7],
    ["v_add_nc_u32 v3, v9, v0", (thread) => thread],
  ];
  const PAST_THE_END = [
    ["v_add_nc_u32 v3, 9, v0", (thread) => thread + 9],
    ["v_mad_u32_u24 v3, v0, 77, v9", (thread) => 77 * thread],
  ];

  function program(seed) {
    const random = new Random(seed);
    const lines = ["buffer_load_dword v9, off, s[0:3], 0 offset:2048", "v_add_nc_u32 v8, 1, v0", "v_mov_b32 v2, 0"];
    const memory = new Uint8Array(1 << 17);
    let end = 0;
    const arrays = Array.from({ length: random.between(1, 3) }, (_, array) => {
      const bytes = random.pick([1, 2, 4, 8, 12, 16, 16]);
      const stride = bytes + random.pick([0, 0, 0, 4, 16 - bytes, random.chance(0.3) ? 1 : 0]);
      const base = end + random.pick([0, 0, 4, 8, 12, 16 - (end % 16), 2, 1]);
      end = base + stride * THREADS;
      for (let word = 0; word < 4; word++) lines.push(`v_mul_lo_u32 v${4 + word}, v8, ${dataOf(0, array, word)}`);
      lines.push(
        `v_mul_u32_u24 v3, ${stride}, v0`,
        `ds_write_${WIDTHS[bytes][0]} v3, ${registers(bytes)} offset:${base}`,
      );
      for (let thread = 0; thread < THREADS; thread++) {
        const words = Uint32Array.from([0, 1, 2, 3], (word) => dataOf(thread, array, word));
        memory.set(new Uint8Array(words.buffer, 0, bytes), base + stride * thread);
      }
      return { bytes, stride, base };
    });
    const sharedBytes = Math.ceil(end / 4) * 4;
    if (sharedBytes > end)
      lines.push(
        "v_mov_b32 v3, 0",
        ...Array.from({ length: sharedBytes - end }, (_, at) => `ds_write_b8 v3, v3 offset:${end + at}`),
      );
    lines.push("s_barrier");
    const expected = new Array(THREADS).fill(0);
    for (let count = 0; count < 4; count++) {
      const array = random.pick(arrays);
      const bytes = random.pick([1, 2, 4, 8, 12, 16].filter((each) => each <= array.bytes).slice(-3));
      const offset = array.base + random.pick([0, array.bytes - bytes, random.between(0, array.bytes - bytes)]);
      const [code, indexOf] = random.pick(array === arrays.at(-1) && random.chance(0.3) ? PAST_THE_END : INDEXES);
      lines.push(
        code,
        `v_mul_lo_u32 v3, v3, ${array.stride}`,
        `ds_read_${WIDTHS[bytes][1]} ${registers(bytes)}, v3 offset:${offset}`,
      );
      for (let word = 0; word < bytes / 4; word++) {
        lines.push("v_mul_lo_u32 v2, v2, 31", `v_add_nc_u32 v2, v2, v${4 + word}`);
        for (let thread = 0; thread < THREADS; thread++) {
          const at = offset + array.stride * indexOf(thread);
          const loaded = new Uint8Array(16);
          if (at + bytes <= sharedBytes) loaded.set(memory.subarray(at, at + bytes));
          expected[thread] = (Math.imul(expected[thread], 31) + wordsOf(loaded)[word]) >>> 0;
        }
      }
    }
    return { body: lines.join("\n"), sharedBytes, expected };
  }

  test.each(Object.keys(HOSTS))("with %s", (name) => {
    for (let seed = 0; seed < Number(process.env.PROGRAMS ?? 12); seed++) {
      const { body, sharedBytes, expected } = program(seed);
      // lavapipe has no explicit layout.
      const device = seed % 6 === 0 && name !== "aliased views" ? lavapipe() : undefined;
      const { words } = runAssembly(body, {
        size: THREADS,
        sharedBytes,
        host: { profile: HOSTS[name] },
        ...(device && { device }),
      });
      expect(words, `seed ${seed}`).toEqual(expected);
    }
  });
});

describe("a tiled kernel", () => {
  const source = compileGlsl(`#version 460
    #extension GL_EXT_control_flow_attributes : require
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0) buffer Data { uvec4 data[]; };
    shared uvec4 tile[8][9];
    shared uint count, sums[64];
    void main() {
      uvec2 own = gl_LocalInvocationID.xy;
      uint thread = gl_LocalInvocationIndex, at = 64u * (gl_WorkGroupID.x + 3u * gl_WorkGroupID.y) + thread;
      if (thread == 0u) count = 0u;
      tile[own.y][own.x] = data[at];
      barrier();
      uvec4 sum = tile[uint(float(own.x) * 0.75 + 0.5)][own.y];
      [[dont_unroll]] for (int i = 0; i < 8; i += 2) sum = sum * 3u + tile[own.x][i] + tile[i + 1][own.y];
      atomicAdd(count, sum.x);
      sums[thread] = sum.y;
      barrier();
      [[dont_unroll]] for (uint stride = 32u; stride > 0u; stride >>= 1) {
        if (thread < stride) sums[thread] += sums[thread + stride];
        barrier();
      }
      data[at] = sum + uvec4(count, sums[0], 0u, 0u);
    }`);
  const inputs = { groups: [3, 2, 1], buffers: { 0: new Random(1).words(6 * 64 * 4) } };
  const BUILDS = { ACO: () => bindCompute(acoCompute(source), inputs), NAK: () => nakDispatch(source, inputs) };
  const wanted = () => runOnce(originalDispatch(lavapipe(), source, inputs));

  test.each(Object.keys(BUILDS))("from %s gives its source's words on every host", async (compiler) => {
    const guest = BUILDS[compiler]();
    for (const [name, profile] of Object.entries(HOSTS)) {
      const device = name === "aliased views" ? interpreter(8) : lavapipe();
      const launch = recompiledDispatch(device, guest, { host: { profile } });
      const [{ spirv, reflection }] = launch.compiled;
      validateSpirv(spirv);
      expect(runOnce(launch), name).toEqual(wanted());
      expect(reflection.ssbos.some(({ source }) => source.kind === "shared")).toBe(name === "a buffer");
    }
    for (const profile of [{}, { sharedBytes: 256 }]) {
      expect(buffersOf(regionsOf(guest), await runOnDawn(dispatchJob(guest), { host: { profile } }))).toEqual(wanted());
    }
  });

  test.each(Object.keys(BUILDS))("from %s keeps its vectors, and checks no index", (compiler) => {
    let ir = "";
    const afterPass = (pass, _, print) => {
      if (pass === "cleanup") ir = print();
    };
    recompiledDispatch(interpreter(32), BUILDS[compiler](), { afterPass }).destroy();
    expect(ir).toMatch(/array<u32x4, 7\d>/);
    expect(ir.match(/.*= (umin|ule|select) .*/g)).toBeNull();
  });
});

test("`needs` has explicit layout only where one type does not serve", () => {
  const featuresFor = (load) =>
    compile(
      assemble(
        `v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\ns_barrier\n${load}\nglobal_store_dwordx4 v[0:1], v[4:7], off\ns_endpgm`,
      ),
      {
        state: { isa: "rdna2", stage: "compute", workgroupSize: [64, 1, 1], sharedBytes: 1024 },
        host: { profile: HOSTS["aliased views"] },
      },
    ).reflection.needs.features;
  expect(featuresFor("v_and_b32 v1, 0xf0, v1\nds_read_b128 v[4:7], v1")).toContain("workgroupMemoryExplicitLayout");
  expect(featuresFor("ds_read_b32 v4, v1")).not.toContain("workgroupMemoryExplicitLayout");
});

/** Memory order. A CPU keeps more order than Vulkan promises, so each test also reads what the output asks for. */
import { describe, expect, test } from "vitest";
import { compile, compileToWgsl } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { NAK, radv } from "../../tools/conformance/compilers.js";
import { requireAcceptedWgsl } from "../../tools/conformance/run/dawn.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { runAssembly, WAVE_STATE } from "../support/rdna2.js";
import {
  assemble,
  bytesOf,
  compileGlsl,
  compileOpenCl,
  disassembleSpirv,
  validateSpirv,
  wordsOf,
} from "../support/toolchain.js";

const GLSL_MODEL = { profile: { features: { vulkanMemoryModel: false } } };
const ASKS = /MemoryModel \w+ Vulkan|Coherent|Volatile|NonPrivate|OpAtomicLoad|OpAtomicStore|OpMemoryBarrier/;

function textOf({ spirv }) {
  validateSpirv(spirv);
  return disassembleSpirv(spirv);
}

/** The accesses to buffers and the device's fences, in the order of the code. */
function eventsOf(result) {
  const patterns = {
    read: /OpAtomicLoad/,
    load: /OpLoad .*MakePointerVisible/,
    write: /OpAtomicStore/,
    store: /OpStore .*MakePointerAvailable/,
    fence: /OpMemoryBarrier %uint_1 /,
  };
  const lines = textOf(result).split("\n");
  return lines.flatMap((line) => Object.keys(patterns).filter((name) => patterns[name].test(line))).join(" ");
}

describe("a chain of workgroups, each of which waits for the one before it", () => {
  const GROUPS = 6;
  const SUMS = [0, 1, 3, 6, 10, 15, 21];
  const start = () => Uint32Array.from({ length: 20 }, (_, index) => Number(index === 1));
  const glsl = (qualifier, body) => `#version 460
    #extension GL_KHR_memory_scope_semantics : enable
    #define BUFFERS gl_ScopeDevice, gl_StorageSemanticsBuffer
    layout(binding = 0) ${qualifier} buffer B { uint ticket, flags[9], sums[]; };
    void main() { uint me = atomicAdd(ticket, 1); ${body} }`;
  const SOURCES = {
    "acquire and release": glsl(
      "coherent",
      `while (atomicLoad(flags[me], BUFFERS, gl_SemanticsAcquire) == 0) {}
       sums[me + 1] = sums[me] + me + 1;
       atomicStore(flags[me + 1], 1u, BUFFERS, gl_SemanticsRelease);`,
    ),
    fences: glsl(
      "volatile",
      `while (flags[me] == 0) {} memoryBarrierBuffer();
       sums[me + 1] = sums[me] + me + 1; memoryBarrierBuffer(); flags[me + 1] = 1;`,
    ),
  };
  const byMesa = (compiler, source) => {
    const { code, state, addresses, ...job } = compiler.bind(compileGlsl(source), {
      groups: [GROUPS, 1, 1],
      buffers: { 0: start() },
    });
    const data = job.memory.find(({ address }) => address === addresses[0]);
    return { job: { ...job, shaders: [{ code, state }] }, data };
  };
  const byClang = () => {
    const code = compileOpenCl(`kernel void k(global uint *ticket) {
      global uint *flags = ticket + 1, *sums = ticket + 10;
      uint me = atomic_inc(ticket);
      while (__atomic_load_n(flags + me, __ATOMIC_ACQUIRE) == 0) {}
      sums[me + 1] = sums[me] + me + 1;
      __atomic_store_n(flags + me + 1, 1, __ATOMIC_RELEASE);
    }`).bytes;
    const data = { kind: "buffer", bytes: bytesOf(start()) };
    return { job: { shaders: [{ code }], groups: [GROUPS, 1, 1], workgroupSize: [1, 1, 1], args: [data] }, data };
  };
  const run = ({ job, data }, device, host) => {
    const { contents, shaders } = runJob(job, device, { host, verifyEach: true });
    return { sums: [...wordsOf(contents.get(data))].slice(10, 11 + GROUPS), shader: shaders[0] };
  };

  test.each([
    ["clang", byClang],
    ...Object.entries(SOURCES).flatMap(([name, source]) => [
      [`ACO, with ${name}`, () => byMesa(radv(), source)],
      [`NAK, with ${name}`, () => byMesa(NAK, source)],
    ]),
  ])("by %s", (_, build) => {
    const built = build();
    const { sums, shader } = run(built, lavapipe(), { profile: { features: { vulkanMemoryModel: true } } });
    expect(sums).toEqual(SUMS);
    expect(run(built, interpreter(64)).sums).toEqual(SUMS);
    expect(eventsOf(shader)).toMatch(/read.* fence.* (read|load).* (write|store).* fence.* write/);
    expect(shader.reflection.needs.features).toContain("vulkanMemoryModel");

    const older = run(built, lavapipe(), GLSL_MODEL);
    expect(older.sums).toEqual(SUMS);
    expect(textOf(older.shader)).toMatch(/GLSL450.*(Coherent|Volatile)/s);
    const [{ code, state }] = built.job.shaders;
    // The kernel's fences lie at the barriers that stand for its wave's lock step.
    if (build === byClang) expect(compileToWgsl(code).wgsl).toMatch(/atomicLoad.*storageBarrier.*atomicStore/s);
    else expect(() => compileToWgsl(code, { state })).toThrow("WebGPU has no fences between atomics");
  });

  test.each([
    ["ACO", radv()],
    ["NAK", NAK],
  ])("a look back by %s, whose flag and value share a word, needs no fence", (_, compiler) => {
    const source = glsl(
      "volatile",
      `flags[me + 1] = (me + 1) << 2 | 2; uint sum = me + 1;
       for (uint at = me; ; ) { uint word = flags[at]; if (word != 0) { sum += word >> 2; at--; } if ((word & 1) != 0) break; }
       flags[me + 1] = sum << 2 | 1; sums[me + 1] = sum;`,
    );
    const { sums, shader } = run(byMesa(compiler, source), lavapipe());
    expect(sums).toEqual(SUMS);
    expect(eventsOf(shader)).toMatch(/write.* read.* write/);
  });
});

describe("RDNA2", () => {
  const BUFFER = [0x10000, 0, 4096, 0x31016fac];
  const IMAGE = [0x200, 20 << 20, 0, 0x90000fac, 0, 0, 0, 0];
  const state = { ...WAVE_STATE, rsrc2: 32, userData: [...BUFFER, 0x20000, 0, 4096, 0x31016fac, ...IMAGE] };
  const STORE = "s_waitcnt 0\n buffer_store_dword v1, v0, s[4:7], 0 offen";
  const code = (source) => assemble(`v_lshlrev_b32 v0, 2, v0\n ${source}\n ${STORE}\n s_endpgm`);
  const compiled = (source, host) => compile(code(source), { state, host, verifyEach: true });
  const TO_VGPR = "\n s_waitcnt 0\n v_mov_b32 v1, s20";

  test.each([
    "buffer_load_dword v1, v0, s[0:3], 0 offen glc",
    "buffer_load_dword v1, v0, s[0:3], 0 offen dlc",
    "buffer_load_ubyte v1, v0, s[0:3], 0 offen glc",
    "buffer_gl1_inv\n buffer_gl0_inv\n buffer_load_dword v1, v0, s[0:3], 0 offen",
    "global_load_dword v1, v0, s[0:1] glc dlc",
    "buffer_gl1_inv\n global_load_dword v1, v0, s[0:1]",
    `s_buffer_load_dword s20, s[0:3], 8 glc ${TO_VGPR}`,
    `s_load_dword s20, s[0:1], 8 glc ${TO_VGPR}`,
    `s_dcache_inv\n s_buffer_load_dword s20, s[0:3], 8 ${TO_VGPR}`,
    `s_dcache_inv\n s_load_dwordx2 s[20:21], s[0:1], s1 ${TO_VGPR}`,
  ])("a load is fresh: %s", (source) => {
    for (const pointers of ["device-address", "arena"]) {
      expect(eventsOf(compiled(source, { pointers }))).toMatch(/read|load/);
      expect(textOf(compiled(source, { pointers, ...GLSL_MODEL }))).toMatch(/Coherent|OpLoad .*Volatile|OpAtomicLoad/);
    }
    expect(compiled(source).reflection.ubos).toEqual([]);
  });

  test("a descriptor that may have changed is not read by the host", () => {
    const origins = (bits) =>
      compile(
        code(`s_load_dwordx4 s[20:23], s[0:1], 0 ${bits}\n s_waitcnt 0\n buffer_load_dword v1, v0, s[20:23], 0 offen`),
        {
          state: { ...state, userData: undefined },
        },
      ).reflection.origins.map(({ op }) => op);
    expect(origins("")).toContain("load");
    expect(origins("glc")).not.toContain("load");
  });

  test.each(["s_buffer_load_dwordx2 s[20:21], s[0:3], 4", "s_load_dwordx2 s[20:21], s[0:1], 4"])(
    "%s glc sees the wave's own store",
    (load) => {
      const source = `v_mov_b32 v1, 7\n buffer_store_dword v1, off, s[0:3], 0 offset:8\n s_waitcnt_vscnt null, 0
        ${load} glc\n s_waitcnt 0\n s_add_u32 s20, s20, s21\n v_mov_b32 v1, s20\n buffer_store_dword v1, off, s[0:3], 0\n s_endpgm`;
      for (const device of [interpreter(64), lavapipe()]) {
        expect(runAssembly(source, [0, 30, 0], { device, state: { workgroupSize: [1, 1, 1] } }).words).toEqual([
          37, 30, 7,
        ]);
      }
    },
  );

  test("a release with nothing else publishes the stores on both sides of it", () => {
    const source =
      "v_mov_b32 v1, 1\n buffer_store_dword v1, v0, s[0:3], 0 offen\n s_waitcnt vmcnt(0)\n s_waitcnt_vscnt null, 0";
    expect(eventsOf(compiled(source))).toBe("store fence write");
  });

  test("an image's loads and stores are coherent", () => {
    const source = `v_mov_b32 v1, 0\n image_load v1, v[0:1], s[8:15] dmask:1 dim:2D unorm glc dlc\n s_waitcnt 0
      image_store v1, v[0:1], s[8:15] dmask:1 dim:2D unorm glc`;
    expect(textOf(compiled(source))).toMatch(
      /OpImageRead .*MakeTexelVisible.*OpMemoryBarrier.*OpImageWrite .*MakeTexelAvailable/s,
    );
    expect(textOf(compiled(source, GLSL_MODEL))).toMatch(/OpDecorate %image0 Coherent/);
  });

  test("what a workgroup passes through a buffer is ordered by its barrier, at no cost in WGSL", () => {
    const source = `v_mov_b32 v1, 1\n buffer_store_dword v1, v0, s[0:3], 0 offen\n s_waitcnt_vscnt null, 0\n s_barrier\n buffer_gl0_inv
      buffer_load_dword v1, v0, s[0:3], 0 offen offset:4`;
    const text = textOf(compiled(source));
    expect(text).toMatch(/OpStore .*NonPrivatePointer.*OpControlBarrier.*OpLoad [^\n]*NonPrivatePointer/s);
    expect(text).not.toMatch(/MakePointer|OpMemoryBarrier/);
    expect(textOf(compiled(source, GLSL_MODEL))).toContain("Coherent");
    expect(compileToWgsl(code(source), { state }).wgsl).not.toContain("atomic");
  });

  test("in WGSL, nothing can change a buffer that the shader only reads", () =>
    requireAcceptedWgsl(compileToWgsl(code("buffer_load_dword v1, v0, s[0:3], 0 offen glc"), { state }).wgsl));

  test("WGSL reads a flag with an atomic", () => {
    const spin =
      "again: buffer_load_dword v1, off, s[4:7], 0 glc dlc\n s_waitcnt 0\n v_cmp_eq_u32 vcc, 0, v1\n s_cbranch_vccnz again";
    const { wgsl } = compileToWgsl(code(spin), { state: { ...state, workgroupSize: [1, 1, 1] } });
    expect(wgsl).toMatch(/atomicLoad.*atomicStore/s);
    return requireAcceptedWgsl(wgsl);
  });

  test.each([
    "buffer_load_dword v1, v0, s[0:3], 0 offen",
    "buffer_load_dword v1, v0, s[0:3], 0 offen slc",
    "v_mov_b32 v1, 1\n buffer_store_dword v1, v0, s[0:3], 0 offen glc",
    "v_mov_b32 v1, 1\n buffer_atomic_add v1, v0, s[0:3], 0 offen glc",
    "s_waitcnt_vscnt null, 0\n s_barrier\n buffer_gl0_inv\n buffer_load_dword v1, v0, s[0:3], 0 offen",
  ])("no order is asked for: %s", (source) => {
    const text = textOf(compiled(source));
    expect(text).not.toMatch(ASKS);
    expect(text.includes("Nontemporal")).toBe(source.includes("slc"));
  });
});

describe("Maxwell", () => {
  const compiled = (source, threads = 1) =>
    compile(
      assembleMaxwell(`MOV R2, c[0][0], 0xf; MOV R3, c[0][4], 0xf; MOV R0, RZ, 0xf; MOV R1, RZ, 0xf\n${source}\nEXIT`),
      {
        state: { isa: "maxwell", stage: "compute", workgroupSize: [threads, 1, 1] },
      },
    );

  test.each([
    ["LDG.E.CG R0, [R2]; STG.E [R2+0x4], R0", "read store"],
    ["LDG.E.CV R0, [R2]; STG.E.WT [R2+0x4], R0", "read write"],
    ["LDG.E R0, [R2]; STG.E.CG [R2+0x4], R0", "store"],
    ...["MEMBAR.GL", "MEMBAR.SYS", "MEMBAR.VC", "CCTL.IVALL [RZ]"].map((fence) => [
      `LDG.E R0, [R2]; ${fence}; STG.E [R2+0x4], R0`,
      "read fence write",
    ]),
    ["LDG.E.CI R0, [R2]; MEMBAR.GL; STG.E [R2+0x4], R0", "fence write"],
  ])("%s", (source, events) => expect(eventsOf(compiled(source))).toBe(events));

  test("a workgroup's fence orders no more than the workgroup", () => {
    const text = textOf(compiled("STG.E [R2], R0; MEMBAR.CTA; LDG.E R0, [R2+0x4]; STG.E [R2+0x8], R0", 64));
    expect(text).toMatch(/NonPrivatePointer.*OpMemoryBarrier %uint_2 .*NonPrivatePointer/s);
    expect(text).not.toContain("MakePointer");
  });

  test.each([
    "for (uint i = 0; i < words[0]; i++) x += words[i + 1];",
    "for (x = words[0]; x != 0; x = words[x]) {}",
    "uint end = words[0]; while (x < end) { uint middle = (x + end) / 2; if (words[middle] < 9) x = middle + 1; else end = middle; }",
  ])("a loop that does not wait asks for no order: %s", (loop) => {
    const source = `#version 460\nlayout(binding = 0) buffer B { uint words[]; };\nvoid main() { uint x = 0; ${loop} words[1] = x; }`;
    const [{ code, state }] = NAK.stages(compileGlsl(source));
    expect(textOf(compile(code, { state }))).not.toMatch(ASKS);
  });
});

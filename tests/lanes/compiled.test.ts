import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { decompile } from "../../src/api/decompile.js";
import { ROWS } from "../../tools/conformance/rows.js";
import { requireSameWords } from "../../tools/conformance/run/compare.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { runAssembly } from "../support/rdna2.js";
import {
  acoCompute,
  assemble,
  bindCompute,
  compileGlsl,
  compileOpenCl,
  disassembleSpirv,
  wordsOf,
} from "../support/toolchain.js";

const shader = (body) => `#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint total, words[]; };
void main() {
  uint id = gl_GlobalInvocationID.x, x = words[id];
  ${body}
  words[id] = x;
}`;

const inputs = { groups: [2, 1, 1], buffers: { 0: Uint32Array.from({ length: 129 }, (_, at) => (at * 37) % 11) } };

function expectPerThread({ spirv, stats }) {
  expect(stats.waveMode).toBe("lane");
  expect(disassembleSpirv(spirv)).not.toMatch(/GroupNonUniform|Subgroup/);
}

/** The words that the recompiled shader leaves, and those that the original does. */
function runBoth(body, waveSize) {
  const original = compileGlsl(shader(body));
  const guest = bindCompute(acoCompute(original, { waveSize }), inputs);
  const result = compile(guest.code, { state: guest.state, verifyEach: true });
  expectPerThread(result);
  const [got, wanted] = [recompiledDispatch(lavapipe(), guest, {}), originalDispatch(lavapipe(), original, inputs)];
  return { result, got: runOnce(got)[0], wanted: runOnce(wanted)[0] };
}

test.each([64, 32])("ACO's ifs and loops for %i lanes come back with no select on EXEC", (waveSize) => {
  const body = `
    for (uint i = 0u; i < x; i++) {
      if (words[id] == 3u) break;
      if (i == 2u) { words[id] += 1u; continue; }
      if (x > 7u) words[id] *= 5u; else atomicOr(words[id], 64u << i);
    }
    x += words[id];`;
  const { result, got, wanted } = runBoth(body, waveSize);
  requireSameWords(got, wanted);
  expect(disassembleSpirv(result.spirv)).not.toMatch(/OpSelect /);
});

test("lanes that take turns at memory through a broadcast keep their turns", () => {
  const source = shader(`
    for (;;) {
      if (subgroupBroadcastFirst(id) == id) { x = total; total = x + 1u; break; }
    }`)
    .replace("\n", "\n#extension GL_KHR_shader_subgroup_ballot : require\n")
    .replace("buffer Data", "coherent buffer Data");
  const guest = bindCompute(acoCompute(compileGlsl(source)), {
    groups: [1, 1, 1],
    buffers: { 0: new Uint32Array(65) },
  });
  const words = wordsOf(runOnce(recompiledDispatch(interpreter(16), guest, {}))[0]);
  expect([...words]).toEqual([64, ...Array.from({ length: 64 }, (_, lane) => lane)]);
});

test.each(["atomicAdd(total, x)", "atomicAdd(total, 3u)", "atomicMax(total, x)", "atomicXor(total, x)"])(
  "ACO's aggregated %s is one atomic for each thread",
  (atomic) => {
    const { got, wanted } = runBoth(`if (x > 3u) ${atomic};`, 64);
    requireSameWords(got, wanted);
  },
);

test("the threads of an aggregated counter each get a number of their own", () => {
  const { got } = runBoth("x = x > 3u ? atomicAdd(total, 1u) + 1u : 0u;", 64);
  const [total, ...numbers] = new Uint32Array(got.buffer, got.byteOffset, 129);
  const taken = numbers.filter(Boolean).sort((a, b) => a - b);
  expect(total).toBe(inputs.buffers[0].filter((word) => word > 3).length);
  expect(taken).toEqual(Array.from({ length: total }, (_, index) => index + 1));
});

test.each(["x = atomic_add(a, k)", "x = atomic_add(a, x)", "x = atomic_min(a, k)", "atomic_max(a, x)"])(
  "LLVM's aggregated %s needs no subgroup",
  (atomic) => {
    const source = `kernel void k(global uint *a, uint k) {
      uint i = get_local_id(0), x = a[i + 8];
      if (x > 3) ${atomic};
      a[i + 8] = x;
    }`;
    expectPerThread(compile(compileOpenCl(source, { waveSize: 64 }).bytes, { verifyEach: true }));
  },
);

const state = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x08 };
const SERVE_EQUAL_LANES = `
    v_readfirstlane_b32 s4, v0
    v_cmp_eq_u32 vcc, s4, v0
    s_and_saveexec_b64 s[6:7], vcc
    s_lshl_b32 s5, s4, 2
    buffer_store_dword v0, off, s[0:3], s5`;

test("a waterfall loop goes", () => {
  const code = assemble(`top: ${SERVE_EQUAL_LANES}\ns_xor_b64 exec, exec, s[6:7]\ns_cbranch_execnz top\ns_endpgm`);
  expectPerThread(compile(code, { state }));
  expect(decompile(code, { state })).not.toMatch(/while|loop|for \(/);
});

test("the same steps without the loop serve only the first lane, and stay a broadcast", () => {
  const { stats, reflection } = compile(assemble(`${SERVE_EQUAL_LANES}\ns_endpgm`), { state });
  expect(stats.waveMode).not.toBe("lane");
  expect(reflection.waveModeReason).toMatch(/broadcast/);
});

test.each([
  ["LLVM's loop over the lanes, from an EXEC that was restored", "clang", 12, 18],
  ["a register that is garbage where a condition's opposite holds", "clang", 12, 28],
  ["an aggregated atomic whose operand only the elected lane loads", "clang", 12, 20],
  ["a loop over the lanes whose registers later start a mask", "clang", 30, 11],
  ["a vote on a scalar that feeds a select", "ACO", 30, 10],
  ["a broadcast of a scalar's reciprocal in a divergent loop", "ACO", 100, 2],
])("%s is per-thread code, and right", async (_, compiler, size, seed) => {
  const [name, only] = [`${size} statements, seed ${seed}`, new RegExp(compiler)];
  const results = [
    ...(await ROWS["long-programs"].suite.run(name, only)),
    ...(await ROWS["lane-mode"].suite.run(`long: ${name}`)),
  ];
  const own = results.filter(({ variant }) => only.test(variant));
  expect(own.map(({ outcome, cause }) => cause ?? outcome)).toEqual(["passed", "passed"]);
});

test.each([
  ["with no branch", ""],
  ["each with its own end", "s_cbranch_execnz 1\n s_endpgm"],
])("a chain of 3,500 early exits, %s", (_, ending) => {
  const exits = 3500;
  const source = `v_lshlrev_b32 v1, 2, v0\n buffer_load_dword v2, v1, s[0:3], 0 offen\n v_mov_b32 v3, 0
    .rept ${exits}\n v_add_nc_u32 v3, 1, v3\n v_cmpx_ne_u32 v2, v3\n ${ending}\n .endr
    ${ending ? "" : "s_mov_b64 exec, -1"}\n buffer_store_dword v3, v1, s[0:3], 0 offen\n s_endpgm`;
  const limits = Array.from({ length: 64 }, (_, lane) => 1 + 100 * lane);
  const { words, stats } = runAssembly(source, limits);
  expect(stats.waveMode).toBe("lane");
  expect(words).toEqual(limits.map((limit) => Math.min(limit, exits)));
});

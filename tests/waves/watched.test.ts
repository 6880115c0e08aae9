/** Buffers and pointers are taken to lie apart only while `stale` watches that they do. */
import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { bufferDescriptor } from "../../tools/corpus/aco/bind.js";
import { assemble, disassembleSpirv } from "../support/toolchain.js";

const STATE = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [128, 1, 1], rsrc2: 16 << 1 };
const shaderOf = (body) => assemble(`v_lshlrev_b32 v1, 2, v0\n ${body}\n s_endpgm`, { waveSize: 64 });
const padded = (words) => [...words, ...new Array(16 - words.length).fill(0)];
const barriersIn = ({ spirv }) => disassembleSpirv(spirv).split("OpControlBarrier").length - 1;
const compiled = (code, draw, host) => compile(code, { state: { ...STATE, ...draw }, host });
const staleFor = ({ reflection }, draw) => resolveBindings(JSON.parse(JSON.stringify(reflection)), draw).stale;

const PAGE = 0x10000;
const allocationAt = (address) => ({ address: address - (address % PAGE), size: PAGE });

describe.each([
  [
    "descriptors",
    "buffer_load_dword v2, v1, s[0:3], 0 offen\n buffer_store_dword v2, v1, s[4:7], 0 offen",
    (second) => ({ userData: padded([...bufferDescriptor(PAGE, 512), ...bufferDescriptor(second, 512)]) }),
  ],
  [
    "pointers",
    "global_load_dword v2, v1, s[0:1]\n global_store_dword v1, v2, s[2:3]",
    (second) => ({ userData: padded([PAGE, 0, second, 0]), allocationAt }),
  ],
])("a copy between two %s", (_, body, drawAt) => {
  const code = shaderOf(body);
  const [apart, overlapping] = [drawAt(2 * PAGE), drawAt(PAGE + 64)];

  test("has no barrier, until a draw's overlap", () => {
    const shader = compiled(code, apart);
    expect([barriersIn(shader), staleFor(shader, apart), staleFor(shader, drawAt(7 * PAGE))]).toEqual([0, [], []]);
    expect(staleFor(shader, overlapping)).toHaveLength(1);
  });

  test("is ordered for such a draw, and for any placement", () => {
    for (const shader of [compiled(code, overlapping), compiled(code, apart, { bufferPlacement: "any" })]) {
      expect([barriersIn(shader), staleFor(shader, overlapping)]).toEqual([1, []]);
    }
  });
});

test("pointers whose allocations the host does not give may overlap", () => {
  const code = shaderOf("global_load_dword v2, v1, s[0:1]\n global_store_dword v1, v2, s[2:3]");
  const draw = { userData: padded([PAGE, 0, 2 * PAGE, 0]) };
  expect(staleFor(compiled(code, {}), draw)).toEqual(["s0 and s2 may lead to the same memory"]);
  const shader = compiled(code, draw);
  expect([barriersIn(shader), staleFor(shader, draw)]).toEqual([1, []]);
});

test("a buffer that is aliased with one is still watched against another", () => {
  const loads = "buffer_load_dword v2, v1, s[0:3], 0 offen";
  const code = shaderOf(`buffer_store_dword v0, v1, s[4:7], 0 offen
    s_barrier
    ${loads}
    buffer_store_dword v2, v1, s[8:11], 0 offen`);
  const drawAt = (third) => ({
    userData: padded([PAGE, PAGE + 512, third].flatMap((at, index) => bufferDescriptor(at, index ? 512 : 1024))),
  });
  const shader = compiled(code, drawAt(2 * PAGE));
  expect([staleFor(shader, drawAt(3 * PAGE)), staleFor(shader, drawAt(PAGE))]).toEqual([
    [],
    [expect.stringContaining("same memory")],
  ]);
});

test("records are apart while the stride holds what is accessed of them", () => {
  const code = shaderOf(
    "buffer_load_dword v2, v0, s[0:3], 0 idxen offset:8\n buffer_store_dword v2, v0, s[0:3], 0 idxen",
  );
  const drawAt = (stride) => ({
    userData: padded([PAGE, stride << 16, 128, (bufferDescriptor(0, 0)[3] & ~(2 << 28)) >>> 0]),
  });
  const shader = compiled(code, drawAt(12));
  expect([barriersIn(shader), staleFor(shader, drawAt(20)).length, staleFor(shader, drawAt(8)).length]).toEqual([
    0, 0, 1,
  ]);
  expect(barriersIn(compiled(code, drawAt(8)))).toBe(1);
});

test("an offset that grows with the workgroup stays clear of a header, below the groups that the reflection states", () => {
  const code = shaderOf(`buffer_load_dword v2, off, s[0:3], 0
    s_lshl_b32 s4, s16, 9
    v_add_nc_u32 v1, s4, v1
    buffer_store_dword v2, v1, s[0:3], 0 offen offset:4`);
  const draw = { userData: padded(bufferDescriptor(PAGE, 4096)), rsrc2: STATE.rsrc2 | 0x80 };
  const shader = compiled(code, draw);
  expect([barriersIn(shader), shader.reflection.needs.maxGroups]).toEqual([0, 2 ** 20]);
  expect(barriersIn(compiled(code, draw, { maxGroups: 2 ** 32 }))).toBe(1);
});

test.each([
  [8, 0],
  [4, 1],
])("a counter in the second word, and an array from byte %i at any index, need %i barriers", (start, barriers) => {
  const code = shaderOf(`v_mov_b32 v4, 0
    global_load_dword v2, v4, s[0:1] offset:4 glc
    v_mov_b32 v3, 0
    v_xor_b32 v2, v2, v0
    v_lshlrev_b64 v[2:3], 2, v[2:3]
    v_add_co_u32 v2, vcc, s0, v2
    v_add_co_ci_u32 v3, vcc, s1, v3, vcc
    global_store_dword v[2:3], v0, off offset:${start}`);
  expect(barriersIn(compiled(code, { userData: padded([PAGE, 0]), allocationAt }))).toBe(barriers);
});

test("a barrier between stores in two arms orders device memory", () => {
  const code = shaderOf(`v_cmp_lt_u32 vcc, s8, v0
    s_and_saveexec_b64 s[20:21], vcc
    buffer_store_dword v0, v1, s[0:3], 0 offen offset:4
    s_andn2_b64 exec, s[20:21], exec
    buffer_store_dword v1, v1, s[0:3], 0 offen`);
  const text = disassembleSpirv(compile(code, { state: STATE, waveMode: "lane" }).spirv);
  const UNIFORM_MEMORY = 0x40;
  const semantics = [...text.matchAll(/OpControlBarrier \S+ \S+ %uint_(\d+)/g)].map(
    ([, bits]) => bits & UNIFORM_MEMORY,
  );
  expect(semantics).toEqual([UNIFORM_MEMORY]);
});

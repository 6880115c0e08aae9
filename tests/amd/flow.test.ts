import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { readProgram } from "../../src/guests/amd/lift/program.js";
import { runJob } from "../../src/runtime/job/run.js";
import { LIMITS } from "../../src/support/limits.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { expectFailure } from "../support/failures.js";
import { runAssembly, WAVE_STATE } from "../support/rdna2.js";
import { assemble, bytesOf, compileOpenCl, wordsOf } from "../support/toolchain.js";

const LANES = Array.from({ length: 64 }, (_, lane) => lane);
const LOAD = "v_lshlrev_b32 v1, 2, v0\n buffer_load_dword v2, v1, s[0:3], 0 offen";
const STORE = "buffer_store_dword v2, v1, s[0:3], 0 offen";

const compiled = (code, state = WAVE_STATE) => compile(typeof code === "string" ? assemble(code) : code, { state });
const programOf = (source, state = WAVE_STATE, waveSize = 64) =>
  readProgram(assemble(source, { waveSize }), { name: "main", offset: 0, state, assumptions: [] });

describe("bad code", () => {
  test.each([
    ["a literal that is cut off", assemble("v_nop\n v_mov_b32 v0, 1000").slice(0, 8), 1, /middle of an instruction/, 4],
    ["no end", "v_nop\n v_nop", 1, /ends before the program does/, 8],
    ["an unknown opcode", "v_nop\n .long 0xfc000000\n s_endpgm", 1, /unknown opcode/, 4],
    ["a word of zeros", "v_nop\n .long 0\n s_endpgm", 1, /unknown opcode/, 4],
    ["a branch ahead into a literal", "s_cbranch_scc0 1\n v_mov_b32 v0, 1000\n s_endpgm", 1, /in the middle/, 4],
    ["a jump ahead into a literal", "s_branch 1\n v_mov_b32 v0, 0x12345678\n s_endpgm", 1, /in the middle/, 4],
    ["a branch back into a literal", "v_mov_b32 v0, 1000\n s_cbranch_scc0 -2\n s_endpgm", 1, /in the middle/, 0],
    ["a branch before the start", "v_nop\n s_branch -5", 1, /where there is no code/, 4],
    ["registers past the last", "v_nop\n .long 0xd56400ff, 0x00020100\n s_endpgm", 1, /past v255/, 4],
    [
      "recursion",
      "s_call_b64 s[10:11], f\n s_endpgm\n f: s_call_b64 s[12:13], f\n s_setpc_b64 s[10:11]",
      3,
      /recursive/,
      8,
    ],
    ["a jump to who knows where", "v_nop\n s_setpc_b64 s[4:5]", 3, /not known until the shader runs/, 4],
    ["the end of a trap handler", "v_nop\n s_rfe_b64 s[0:1]\n s_endpgm", 3, /trap handler/, 4],
  ])("%s", (_, code, exitCode, message, offset) => {
    expect(expectFailure(() => compiled(code), exitCode, message).details.offset).toBe(offset);
  });

  test("calls that double at each level pass the limit", () => {
    const level = (n) => `f${n}: s_call_b64 s[${12 + 2 * n}:${13 + 2 * n}], f${n + 1}`;
    const back = (n) => `s_setpc_b64 s[${10 + 2 * n}:${11 + 2 * n}]`;
    const levels = Array.from(
      { length: 12 },
      (_, n) => `${level(n)}\n ${level(n).split(":").slice(1).join(":")}\n ${back(n)}`,
    );
    const source = `s_call_b64 s[10:11], f0\n s_endpgm\n ${levels.join("\n")}\n f12: .rept 500\n v_nop\n .endr\n ${back(12)}`;
    expectFailure(() => compiled(source), 4, new RegExp(`more than ${LIMITS.instructions} instructions`));
  });
});

test("a branch past the last instruction ends the program", () => {
  const source = `${LOAD}\n v_add_nc_u32 v2, 1, v2\n ${STORE}\n s_cmp_eq_u32 s8, 0\n s_cbranch_scc1 100\n v_mov_b32 v2, 0\n ${STORE}\n s_endpgm`;
  expect(runAssembly(source, LANES).words).toEqual(LANES.map((lane) => lane + 1));
});

describe("calls to code that the host supplies", () => {
  const callee = (address, line) => ({ address, bytes: assemble(`${line}\n s_setpc_b64 s[10:11]`) });
  const memory = [callee(0x7000, "v_add_nc_u32 v2, 7, v2"), callee(0x8000, "v_lshlrev_b32 v2, 1, v2")];

  test("through user data", () => {
    const source = `${LOAD}\n s_swappc_b64 s[10:11], s[4:5]\n ${STORE}\n s_endpgm`;
    const { words } = runAssembly(source, LANES, { memory, state: { userData: [0x7000, 0, 0, 0] } });
    expect(words).toEqual(LANES.map((lane) => lane + 7));
  });

  test.each([[[0x7000]], [[0x7000, 0x8000]], [[0x1_0000_7000, 0x7000]]])(
    "to none but the listed targets: %j",
    (indirectTargets) => {
      const source = `s_lshl_b32 s20, s8, 3\n s_buffer_load_dwordx2 s[12:13], s[0:3], s20\n v_mov_b32 v2, 1
      s_swappc_b64 s[10:11], s[12:13]\n buffer_store_dword v2, off, s[0:3], s20\n s_endpgm`;
      const pointers = [0x7000, 0, 0x7004, 0, 0x7000, 2, 1, 1];
      const all = [...memory, callee(0x1_0000_7000, "s_nop 0")];
      const { words } = runAssembly(source, pointers, { memory: all, groups: 4, state: { indirectTargets } });
      expect(words).toEqual([8, ...pointers.slice(1)]);
    },
  );

  test("through a pointer in each lane, to listed targets", () => {
    const source = `${LOAD}
      v_mov_b32 v3, v2
      v_mov_b32 v2, v0
      s_mov_b64 s[16:17], exec
      next: v_readfirstlane_b32 s12, v3
      s_mov_b32 s13, 0
      v_cmp_eq_u32 vcc, s12, v3
      s_and_saveexec_b64 s[14:15], vcc
      s_swappc_b64 s[10:11], s[12:13]
      s_xor_b64 exec, exec, s[14:15]
      s_cbranch_execnz next
      s_mov_b64 exec, s[16:17]
      ${STORE}
      s_endpgm`;
    const pointers = LANES.map((lane) => (lane % 3 ? 0x7000 : 0x8000));
    const { words } = runAssembly(source, pointers, { memory, state: { indirectTargets: [0x7000, 0x8000] } });
    expect(words).toEqual(LANES.map((lane) => (lane % 3 ? lane + 7 : lane * 2)));
  });
});

test.each([32, 64])("nested calls that spill return addresses cross no lanes, in wave%i", (waveSize) => {
  const source = `
    __attribute__((noinline)) uint inner(uint x) { return x & 1 ? x * 3 + 1 : x / 2; }
    __attribute__((noinline)) uint middle(uint x) { return inner(inner(x)) + x; }
    __attribute__((noinline)) uint outer(uint x) { uint n = 0; while (x > 8) { n += middle(x); x /= 4; } return n; }
    kernel void k(global uint *a) { uint i = get_global_id(0); a[i] = outer(a[i]) + middle(i); }`;
  const inner = (x) => (x & 1 ? x * 3 + 1 : x / 2);
  const middle = (x) => inner(inner(x)) + x;
  const outer = (x) => (x > 8 ? middle(x) + outer(x >> 2) : 0);
  const data = { bytes: bytesOf(Uint32Array.from(LANES, (lane) => lane * lane)) };
  const job = {
    shaders: [{ code: compileOpenCl(source, { waveSize }).bytes }],
    groups: [1, 1, 1],
    workgroupSize: [64, 1, 1],
    args: [data],
  };
  const { contents, shaders } = runJob(job, interpreter(8));
  expect([...wordsOf(contents.get(data))]).toEqual(LANES.map((lane) => outer(lane * lane) + middle(lane)));
  expect(shaders[0].stats.waveMode).toBe("lane");
});

test("a spilled lane that a vector write may have changed is really read", () => {
  const source = `${LOAD}
    v_writelane_b32 v3, 40, 5
    v_writelane_b32 v3, 41, 6
    v_cmpx_eq_u32 5, v2
    v_mov_b32 v3, 9
    s_mov_b64 exec, -1
    v_readlane_b32 s10, v3, 5
    v_readlane_b32 s11, v3, 6
    v_mad_u32_u24 v2, s10, 64, s11
    ${STORE}
    s_endpgm`;
  expect(runAssembly(source, LANES).words).toEqual(LANES.map(() => 9 * 64 + 41));
});

describe("tail duplication", () => {
  const count = ({ nodes }, name) => nodes.flatMap(({ steps }) => steps).filter((step) => step.name === name).length;

  test("a join that was copied into its predecessor is one again", () => {
    const join = `s_or_b64 exec, exec, s[10:11]\n ${STORE}`;
    const source = `${LOAD}
      v_cmp_lt_u32 vcc, 9, v2
      s_and_saveexec_b64 s[10:11], vcc
      s_cbranch_execnz body
      ${join}
      s_endpgm
      body: v_mov_b32 v2, 9
      s_waitcnt 0
      ${join}
      s_endpgm`;
    expect(count(programOf(source), "buffer_store_dword")).toBe(1);
    const { words, stats } = runAssembly(source, LANES);
    expect(words).toEqual(LANES.map((lane) => Math.min(lane, 9)));
    expect(stats.waveMode).toBe("lane");
  });

  test("the way into a loop and the way round it stay apart", () => {
    const onward = "s_mov_b64 exec, s[12:13]\n s_mov_b64 s[10:11], exec";
    const source = `s_mov_b64 s[12:13], exec\n ${onward}
      top: s_add_u32 s9, s9, 1\n s_cmp_gt_u32 s9, 5\n s_cbranch_scc1 end\n ${onward}\n s_branch top
      end: s_endpgm`;
    expect(count(programOf(source), "s_mov_b64")).toBe(5);
  });

  test("scalar arms that only happen to end alike stay apart", () => {
    const arm = (value) => `v_mov_b32 v2, ${value}\n ${STORE}`;
    const source = `s_cbranch_scc0 other\n ${arm(1)}\n s_branch end\n other: ${arm(2)}\n end: v_mov_b32 v2, 3\n s_endpgm`;
    expect(count(programOf(source), "buffer_store_dword")).toBe(2);
  });
});

describe("without a state", () => {
  const inferred = (source, waveSize) =>
    Object.fromEntries(programOf(source, {}, waveSize).assumptions.map(({ field, value }) => [field, value]));

  test("the workgroup id is the input after the descriptors", () => {
    const { stage, waveSize, workgroupSize, rsrc2 } = inferred(`v_lshl_add_u32 v1, s4, 6, v0\n ${STORE}\n s_endpgm`);
    expect([stage, waveSize, workgroupSize, (rsrc2 >> 1) & 31]).toEqual(["compute", 64, [64, 1, 1], 4]);
  });

  test("two local ids mean two workgroup ids, and a 32-bit saveexec means wave32", () => {
    const source = `v_add3_u32 v1, s5, v1, s6\n v_add_nc_u32 v2, s4, v0\n s_and_saveexec_b32 s9, s4\n ${STORE}\n s_endpgm`;
    const { waveSize, workgroupSize, rsrc2 } = inferred(source, 32);
    expect([waveSize, workgroupSize, (rsrc2 >> 1) & 31]).toEqual([32, [8, 8, 1], 5]);
  });

  test.each([
    ["exp pos0 v0, v0, v0, v0 done", "vertex"],
    ["exp mrt0 v0, v0, v0, v0 done vm", "fragment"],
  ])("%s belongs to a %s shader", (line, stage) => {
    expect(inferred(`${line}\n s_endpgm`).stage).toBe(stage);
  });
});

test("both halves of a wave of 64 see one shared VGPR", () => {
  const source = `${LOAD}\n v_mov_b32 v4, v2 quad_perm:[0,1,2,3] row_mask:0x9\n v_mov_b32 v2, v4\n ${STORE}\n s_endpgm`;
  const { words } = runAssembly(source, LANES, { state: { rsrc1: 0, rsrc3: 1 } });
  expect(words).toEqual(LANES.map((lane) => (lane & 16 ? lane | 32 : lane & 31)));
});

test.each([
  ["flushes", 0xc0, [0, 0x8000_0000]],
  ["keeps", 0xf0, [64, 0x8000_0003]],
])("a float mode that %s denormals does so in constants and in 1 × x", (_, mode, expected) => {
  const source = `${LOAD}\n v_mul_f32 v2, 1.0, v2\n v_cmp_eq_u32 vcc, 0, v0\n v_add_f32 v3, 64, v2\n v_cndmask_b32 v2, v2, v3, vcc\n ${STORE}\n s_endpgm`;
  expect(runAssembly(source, [0, 0x8000_0003], { state: { rsrc1: (mode << 12) | 1 } }).words).toEqual(expected);
});

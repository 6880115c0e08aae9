/** Pixel shaders in assembly that use LDS or their wave, but whose pixels do not depend on one another. */
import { describe, expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { assemble, floatsOf } from "../support/toolchain.js";

const SIDE = 4;
const TRIANGLE = `v_cmp_eq_u32 vcc, 1, v0
  v_cndmask_b32 v1, -1.0, 4.0, vcc
  v_cmp_eq_u32 vcc, 2, v0
  v_cndmask_b32 v2, -1.0, 4.0, vcc
  v_mov_b32 v3, 0
  v_mov_b32 v4, 1.0
  exp pos0 v1, v2, v3, v4 done
  s_endpgm`;

/** The body finds its pixel's number in v4, its lane's in v5 and a word of user data in s0. It leaves an integer in v10. */
function draw(body, { waveSize = 64, word = 0 } = {}) {
  const code = assemble(
    `v_cvt_u32_f32 v4, v2
    v_cvt_u32_f32 v5, v3
    v_mad_u32_u24 v4, v5, ${SIDE}, v4
    v_mbcnt_lo_u32_b32 v5, -1, 0
    ${waveSize === 64 ? "v_mbcnt_hi_u32_b32 v5, -1, v5" : ""}
    ${body}
    v_cvt_f32_u32 v10, v10
    exp mrt0 v10, off, off, off done vm
    s_endpgm`,
    { waveSize },
  );
  const state = {
    isa: "rdna2",
    stage: "fragment",
    waveSize,
    rsrc2: 2,
    userData: [word],
    psInputEna: 0x302,
    psInputAddr: 0x302,
    colorExportFormat: 1,
  };
  const target = { size: [SIDE, SIDE, 1], dimension: "2d", format: "R32_SFLOAT" };
  const vertex = { code: assemble(TRIANGLE), state: { isa: "rdna2", stage: "vertex", waveSize: 64, ngg: false } };
  const job = { shaders: [vertex, { code, state }], draw: { count: 3, targets: [target] } };
  const { contents, shaders } = runJob(job, lavapipe(), { verifyEach: true });
  return { pixels: [...floatsOf(contents.get(target))], ...shaders[1].reflection };
}

const eachPixel = (value) => Array.from({ length: SIDE * SIDE }, (_, pixel) => value(pixel));

describe("LDS", () => {
  const FILL_FOUR = (stride) =>
    [0, 1, 2, 3].map((at) => `v_add_nc_u32 v7, ${100 * at}, v4\nds_write_b32 v6, v7 offset:${stride * at}`).join("\n");

  test.each([
    [
      "spills",
      "v_lshlrev_b32 v6, 2, v5\nds_write2st64_b32 v6, v2, v4 offset1:1\nds_read_b32 v10, v6 offset:256",
      (n) => n,
    ],
    [
      "addtid from a base in M0",
      "s_mov_b32 m0, s0\nds_write_addtid_b32 v4 offset:512\nds_write_addtid_b32 v2\nds_read_addtid_b32 v10 offset:512",
      (n) => n,
    ],
    [
      "a record for each lane, indexed",
      `v_mul_u32_u24 v6, 20, v5\n${FILL_FOUR(4)}\nv_and_b32 v7, 3, v4\nv_lshl_add_u32 v6, v7, 2, v6\nds_read_b32 v10, v6`,
      (n) => n + 100 * (n & 3),
    ],
    [
      "rows, indexed",
      `v_lshlrev_b32 v6, 2, v5\n${FILL_FOUR(256)}\nv_and_b32 v7, 3, v4\nv_lshl_add_u32 v6, v7, 8, v6\nds_read_b32 v10, v6`,
      (n) => n + 100 * (n & 3),
    ],
    [
      "an atomic and a byte",
      "v_lshlrev_b32 v6, 2, v5\nds_write_b32 v6, v4\nds_add_u32 v6, v4\nds_write_b8 v6, v4 offset:1\nds_read_b32 v10, v6",
      (n) => 258 * n,
    ],
  ])("that holds %s is each pixel's own", (_, body, value) => {
    for (const waveSize of [32, 64]) {
      expect(draw(body, { waveSize, word: 1024 })).toMatchObject({ pixels: eachPixel(value), waveMode: "lane" });
    }
  });

  const NEIGHBOUR =
    "v_lshlrev_b32 v6, 2, v5\nds_write_b32 v6, v4\nds_write_b32 v6, v4 offset:256\nds_read_b32 v10, v6 offset:4";

  test.each([
    ["the next lane's word", NEIGHBOUR],
    [
      "rows that overlap",
      "v_lshlrev_b32 v6, 2, v5\nds_write_b32 v6, v4\nds_write_b32 v6, v5 offset:128\nds_read_b32 v10, v6",
    ],
    ["one word for all", "v_mov_b32 v6, 0\nds_write_b32 v6, v4\nds_read_b32 v10, v6"],
    [
      "an index with no bound",
      "v_lshlrev_b32 v6, 2, v5\nds_write_b32 v6, v4\nv_lshl_add_u32 v6, v4, 8, v6\nds_read_b32 v10, v6",
    ],
    ["what it did not write", "v_lshlrev_b32 v6, 2, v5\nds_read_b32 v10, v6"],
  ])("is refused for %s", (_, body) => {
    expect(() => draw(body)).toThrow("lanes may pass data through LDS");
  });

  test("that the draw goes round is specialised away", () => {
    const body = `v_mov_b32 v10, v4\ns_cmp_eq_u32 s0, 0\ns_cbranch_scc1 past\n${NEIGHBOUR}\npast:`;
    expect(draw(body)).toMatchObject({ pixels: eachPixel((n) => n), specialized: [{ field: "branch" }] });
    expect(() => draw(body, { word: 1 })).toThrow("lanes may pass data through LDS");
  });
});

describe("a waterfall loop goes", () => {
  const LEAST = `s_orn2_saveexec_b64 s[20:21], exec
    v_cndmask_b32 v12, -1, v4, s[20:21]
    ${[1, 2, 4, 8].map((by) => `v_min_u32 v12, v12, v12 row_shr:${by} row_mask:0xf bank_mask:0xf`).join("\n")}
    v_permlanex16_b32 v13, v12, -1, -1
    v_min_u32 v12, v12, v13
    s_mov_b64 exec, s[20:21]
    v_readlane_b32 s22, v12, 31
    v_readlane_b32 s23, v12, 63
    s_min_u32 s8, s22, s23`;
  const SERVE = "s_mul_i32 s9, s8, s8\nv_mov_b32 v10, s9";
  const BY_EXEC = `s_mov_b64 s[12:13], exec\nv_cmpx_eq_u32 s8, v4\n${SERVE}\ns_andn2_b64 exec, s[12:13], exec\ns_cbranch_execnz top`;
  const BY_SAVEEXEC = `v_cmp_eq_u32 vcc, s8, v4\ns_and_saveexec_b64 s[12:13], vcc\n${SERVE}\ns_xor_b64 exec, exec, s[12:13]\ns_cbranch_execnz top`;
  const BY_WREXEC = `s_mov_b64 s[12:13], exec\nv_cmpx_eq_u32 s8, v4\n${SERVE}\ns_andn2_wrexec_b64 s[12:13], s[12:13]\ns_cbranch_execnz top`;
  const BY_MASK = `v_cmp_eq_u32 vcc, s8, v4\ns_and_saveexec_b64 s[12:13], vcc\n${SERVE}\ns_mov_b64 exec, s[12:13]\ns_andn2_b64 s[14:15], s[14:15], vcc\ns_cbranch_scc1 top`;

  test.each([
    ["v_readfirstlane and s_and_saveexec", "v_readfirstlane_b32 s8, v4", BY_SAVEEXEC],
    ["v_readfirstlane and s_andn2_wrexec", "v_readfirstlane_b32 s8, v4", BY_WREXEC],
    ["s_ff1 of EXEC", "s_ff1_i32_b64 s9, exec\nv_readlane_b32 s8, v4, s9", BY_EXEC],
    ["the wave's least value", LEAST, BY_SAVEEXEC],
    ["s_ff1 of the lanes that are left", "s_ff1_i32_b64 s9, s[14:15]\nv_readlane_b32 s8, v4, s9", BY_MASK],
  ])("that is spelled with %s", (_, pick, rest) => {
    const body = `s_mov_b64 s[10:11], exec\ns_mov_b64 s[14:15], exec\ntop:\n${pick}\n${rest}\ns_mov_b64 exec, s[10:11]`;
    expect(draw(body)).toMatchObject({
      pixels: eachPixel((n) => n * n),
      waveMode: rest === BY_MASK ? "subgroup" : "lane",
    });
  });
});

/** What PS5 headers and PAL's metadata say of a shader, and the stages that must not pass for others. */
import { encode } from "@msgpack/msgpack";
import { describe, expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { compile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { ps5Header, ps5Package } from "../../tools/corpus/containers.js";
import { execute } from "../../tools/corpus/programs.js";
import { expectFailure } from "../support/failures.js";
import { assemble, floatsOf } from "../support/toolchain.js";

describe("a PS5 header", () => {
  const code = assemble("s_endpgm");
  const stateOf = (shader) => loadShader(code, "", { ps5Header: ps5Header({ code, ...shader }) }).entries[0].state;
  const stages = (bits) => [0, 0, 0x2d5, bits, 0];

  test.each([
    [
      { type: 0, specials: [0, 0, 0, 0, 0x8000], sh: { 552: 2 } },
      { waveSize: 32, rsrc3: 2 },
    ],
    [
      { type: 2, specials: stages(0x2402000) },
      { stage: "vertex", waveSize: 32 },
    ],
    [
      { type: 2, specials: stages(0x2002000), sh: { 139: 0x1000_0000 } },
      { waveSize: 64, rsrc3: 1 },
    ],
    [{ type: 2, specials: stages(0x210d) }, { stage: "tess-evaluation" }],
    [{ type: 2, specials: stages(0x2030) }, { stage: "geometry" }],
    [{ type: 1, inputs: [15, 0x40_0011, 0x100_0010] }, { psInputCntl: [0, 0x402, 0x421] }],
    [{ type: 1, inputs: [1, 2] }, { psInputCntl: [0, 1] }],
  ])("%j", (shader, state) => expect(stateOf(shader)).toMatchObject(state));

  test("pairs varyings by their ids, and places the pixel and the colours", () => {
    const packaged = (source, shader) => {
      const code = assemble(source);
      return { code: ps5Package(ps5Header({ code, ...shader }), code) };
    };
    const vertex = packaged(
      `v_and_b32 v0, 1, v5\n v_lshrrev_b32 v1, 1, v5\n v_cvt_f32_u32 v0, v0\n v_cvt_f32_u32 v1, v1
       v_fma_f32 v0, v0, 4.0, -1.0\n v_fma_f32 v1, v1, 4.0, -1.0\n v_mov_b32 v2, 1.0\n v_mov_b32 v3, 2.0\n v_mov_b32 v4, 4.0
       exp pos0 v0, v1, v2, v2 done\n ${[0, 1, 2].map((n) => `exp param${n} ${Array(4).fill(`v${n + 2}`)}`).join("\n")}\n s_endpgm`,
      { type: 2, specials: stages(0x2002000), outputs: [0x011, 0x10f, 0x210] },
    );
    const pixel = packaged(
      "v_interp_mov_f32 v0, p0, attr0.x\n v_interp_mov_f32 v1, p0, attr1.x\n exp mrt0 v0, v1, v2, v3 done vm\n s_endpgm",
      { type: 1, inputs: [0x40_0010, 0x40_0011], context: { 143: 0xf0, 435: 0x1102, 440: 0x110_0000, 453: 9 } },
    );
    const targets = [0, 1].map(() => ({
      dimension: "2d",
      format: "R32G32B32A32_SFLOAT",
      size: [2, 1, 1],
      clear: [0, 0, 0, 0],
    }));
    const { contents } = runJob({ shaders: [vertex, pixel], draw: { count: 3, targets } }, lavapipe());
    expect([...floatsOf(contents.get(targets[1])).slice(4, 7)]).toEqual([4, 1, 1]);
  });
});

describe("version 3 of PAL's metadata", () => {
  const dotted = (value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).map(([key, each]) => [`.${key}`, dotted(each)]))
      : (value.map?.(dotted) ?? value);

  /** LLVM adds the stage's own fields to what a front end gives it. */
  function stateOf(source, pipeline) {
    const note = encode({ "amdpal.version": [3, 0], "amdpal.pipelines": [dotted(pipeline)] });
    const escaped = [...note].map((byte) => `\\${byte.toString(16).padStart(2, "0")}`).join("");
    const input = `${source}\n!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!"${escaped}"}`;
    const flags = ["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx1030", "-filetype=obj"];
    return loadShader(execute("llc-19", flags, { input })).entries[0].state;
  }

  test("compute", () => {
    const cs = { user_sgprs: 3, float_mode: 0xf0, threadgroup_dimensions: [8, 4, 2], wavefront_size: 32 };
    const state = stateOf(
      `@lds = addrspace(3) global [256 x i32] undef
       define amdgpu_cs void @main() { store volatile i32 1, ptr addrspace(3) @lds\n ret void }`,
      { hardware_stages: { cs }, compute_registers: { tgid_x_en: true, tgid_z_en: true, tidig_comp_cnt: 2 } },
    );
    expect(state).toMatchObject({ workgroupSize: [8, 4, 2], waveSize: 32, sharedBytes: 1024, rsrc2: 0x1286 });
    expect(state.rsrc1 >>> 12).toBe(0x2f0);
  });

  test("a pixel shader", () => {
    const graphics_registers = {
      spi_ps_input_cntl: [{ offset: 2, flat_shade: true }],
      spi_baryc_cntl: { front_face_all_bits: true, pos_float_location: 2 },
      spi_shader_col_format: { col_0_export_format: 4, col_1_export_format: 9 },
      db_shader_control: { depth_before_shader: 1, stencil_op_val_export_enable: true, mask_export_enable: true },
      spi_shader_z_format: 7,
    };
    const source = `define amdgpu_ps float @main(i32 inreg %mask, <2 x float> %sample, <2 x float> %centre) {
      %i = extractelement <2 x float> %centre, i32 0\n ret float %i }`;
    expect(stateOf(source, { graphics_registers, hardware_stages: { ps: { user_sgprs: 32 } } })).toMatchObject({
      psInputEna: 2,
      psInputCntl: [0x402],
      barycCntl: 0x102_0000,
      colorExportFormat: 0x94,
      dbShaderControl: 0x1104,
      depthExportFormat: 7,
      rsrc2: 1 << 27,
    });
  });
});

const POSITION = "exp pos0 v9, v9, v9, v9 done";

test.each([
  ["hull", "v_and_b32 v1, 0xff, v1\n s_mov_b32 s9, s4\n buffer_store_dword v9, v1, s[12:15], s9 offen glc"],
  ["hull", "s_bfe_u32 s9, s3, 0x80008\n v_bfe_u32 v2, v1, 8, 5"],
  ["first half", "s_bfm_b64 exec, s3, 0\n ds_write_b32 v3, v2"],
  ["domain", `v_mul_f32 v9, v0, v1\n ${POSITION}`],
  ["domain", `exp prim v0, off, off, off done\n v_sub_f32 v9, 1.0, v6\n ${POSITION}`],
  ["domain", "v_cvt_f32_i32 v9, v3\n exp pos0 v0, v9, v9, v9 done"],
  ["domain", `v_lshlrev_b32 v2, 4, v2\n buffer_load_dword v9, v2, s[4:7], s3 offen glc\n ${POSITION}`],
  ["domain", `v_and_b32 v9, 0x7fffffff, v1\n ${POSITION}`],
  ["domain", `image_sample_lz v9, [v0, v9], s[8:15], s[4:7] dmask:1 dim:SQ_RSRC_IMG_2D\n ${POSITION}`],
  ["domain", `exp prim v0, off, off, off done\n v_cvt_f32_u32 v9, v7\n ${POSITION}`],
  ["geometry", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)"],
  ["mesh", `v_mov_b32 v0, 0x200400\n exp prim v0, off, off, off done\n ${POSITION}`],
  ["copy", `v_lshlrev_b32 v0, 2, v0\n buffer_load_dword v9, v0, s[0:3], 0 offen glc slc\n ${POSITION}`],
])("bare code is known for another stage: %s", (name, source) => {
  expectFailure(
    () => compile(assemble(`${source}\n s_endpgm`), { state: { isa: "rdna2" } }),
    3,
    RegExp(`this is .*${name}`),
  );
});

test.each([
  [/streams its outputs/, { rsrc2: 0x1100 }, { rsrc2: 0x1000 }],
  [/kills the vertex/, { vsOutCntl: 3 << 20 }, { vsOutCntl: 2 << 20 }],
])("a vertex shader is refused: %s", (message, refused, taken) => {
  const code = assemble(`exp pos1 off, off, off, v0\n ${POSITION}\n s_endpgm`);
  const withState = (state) => compile(code, { state: { isa: "rdna2", stage: "vertex", ngg: false, ...state } });
  expectFailure(() => withState(refused), 3, message);
  expect(withState(taken).reflection.stage).toBe("vertex");
});

test("a barycentric that the code chooses is no leftover", () => {
  const source =
    "v_cmp_lt_f32 vcc, 4.0, v2\n v_cndmask_b32 v3, 0, v0, vcc\n exp mrt0 v3, v3, v3, v3 done vm\n s_endpgm";
  const state = { isa: "rdna2", stage: "fragment", psInputEna: 0x102 };
  const host = { profile: { features: { fragmentShaderBarycentric: false } } };
  expectFailure(() => compile(assemble(source), { state, host }), 3, /barycentrics/);
});

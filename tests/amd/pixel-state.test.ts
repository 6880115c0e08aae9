/** The registers that steer a pixel shader's inputs and exports, and barycentrics on a host that has none. */
import { describe, expect, test } from "vitest";
import { compile, decompile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { ps5Header, ps5Package } from "../../tools/corpus/containers.js";
import { expectFailure } from "../support/failures.js";
import { assemble, floatsOf } from "../support/toolchain.js";

/** It covers the target. Its depth varies across and down. */
const VERTEX = {
  code: assemble(`
    v_lshrrev_b32 v1, 1, v0
    v_and_b32 v0, 1, v0
    v_cvt_f32_u32 v0, v0
    v_cvt_f32_u32 v1, v1
    v_fma_f32 v2, v1, 0.5, v0
    v_add_f32 v3, 1.0, v2
    v_fma_f32 v0, v0, 4.0, -1.0
    v_fma_f32 v1, v1, 4.0, -1.0
    v_mul_f32 v0, v0, v3
    v_mul_f32 v1, v1, v3
    exp pos0 v0, v1, v2, v3 done
    s_endpgm`),
  state: { isa: "rdna2", stage: "vertex", ngg: false },
};
/** The centre's barycentrics in v0 and v1, and x in v2. */
const STATE = { isa: "rdna2", stage: "fragment", waveSize: 64, psInputEna: 0x102 };
const HOST = { profile: { features: { fragmentShaderBarycentric: false } } };

const codeOf = (source) => assemble(`${source}\n s_endpgm`);
const pixel = (source, state) => ({ code: codeOf(source), state: { ...STATE, ...state } });
const compiled = (source, state) => compile(codeOf(source), { state: { ...STATE, ...state }, host: HOST });

/** Two pixels, each the mean of its samples. */
function draw(shader, { samples = 1, options, ...state } = {}) {
  const image = (format, clear) => ({ dimension: "2d", format, size: [2, 1, 1], samples, clear });
  const target = image("R32G32B32A32_SFLOAT", [0, 0, 0, 0]);
  const depth = samples === 1 ? image("D32_SFLOAT", [1]) : undefined;
  const job = { shaders: [VERTEX, shader], draw: { count: 3, targets: [target], depth, ...state } };
  const { contents, shaders } = runJob(job, lavapipe(), { host: HOST, ...options });
  const colors = [...floatsOf(contents.get(target))];
  return { colors, reds: [colors[0], colors[4]], depths: depth && [...floatsOf(contents.get(depth))], ...shaders[1] };
}

const WHITE = "v_mov_b32 v9, 1.0\n exp mrt0 v9, v9, v9, v9 done vm";

describe("the depth export", () => {
  const exporting = (operands) =>
    `v_mov_b32 v3, 0.75\n v_mov_b32 v4, 0x50006\n v_mov_b32 v5, 0xf0001\n exp mrtz ${operands}\n ${WHITE}`;
  const [WIDE, PACKED] = [exporting("v3, v4, v5, v3"), exporting("v4, v4, v5, v5 compr")];
  const inPackage = (source, dbShaderControl, format) => {
    const code = codeOf(source);
    const context = { 435: 0x102, 452: format, 453: 9, 515: dbShaderControl };
    return { code: ps5Package(ps5Header({ code, type: 1, context }), code) };
  };

  test.each([
    [1, 1, true],
    [1, 9, true],
    [0, 9, false],
    [1, 0, false],
  ])("DB_SHADER_CONTROL %i and format %i write the depth: %s", (control, format, writes) => {
    expect(draw(inPackage(WIDE, control, format)).depths).toEqual(writes ? [0.75, 0.75] : draw(pixel(WHITE)).depths);
  });

  test.each([
    ["whole", WIDE, 0x100, 9, 0.25],
    ["packed", PACKED, 0x100, 7, 0.25],
    ["not enabled", PACKED, 0, 7, 1],
    ["not in the format", WIDE, 0x100, 2, 1],
  ])("a sample mask that is %s", (_, source, control, format, share) => {
    expect(draw(inPackage(source, control, format), { samples: 4 }).reds).toEqual([share, share]);
  });

  test.each([
    ["whole", WIDE, 2, 2, "6"],
    ["packed", PACKED, 2, 7, "5"],
    ["not enabled", WIDE, 1, 2, undefined],
    ["not in the format", WIDE, 2, 3, undefined],
  ])("a stencil value that is %s", (_, source, dbShaderControl, depthExportFormat, value) => {
    const text = decompile(codeOf(source), { state: { ...STATE, dbShaderControl, depthExportFormat } });
    expect(/gl_FragStencilRefARB = (\d+)/.exec(text)?.[1]).toBe(value);
  });

  test("its alpha covers the samples, in place of the colour's", () => {
    const shader = pixel(WIDE, { dbShaderControl: 0x80 });
    expect(draw(shader, { samples: 4, alphaToCoverage: true }).reds).toEqual([0.75, 0.75]);
    expect(draw(shader, { samples: 4, alphaToCoverage: false }).reds).toEqual([1, 1]);
  });

  test.each([
    [/not compressed/, WIDE, { depthExportFormat: 7 }],
    [/is compressed/, PACKED, { depthExportFormat: 9 }],
    [/is 5/, PACKED, { depthExportFormat: 5 }],
    [/stencil operation/, WIDE, { dbShaderControl: 6 }],
  ])("is refused: %s", (message, source, state) => expectFailure(() => compiled(source, state), 3, message));
});

test.each([
  ["EXEC", `v_cmpx_lt_f32 1.0, v2\n ${WHITE}`],
  [
    "a discard",
    `v_cmp_gt_f32 vcc, 1.0, v2\n s_andn2_b64 exec, exec, vcc\n s_cbranch_scc0 dead\n ${WHITE}\n s_endpgm
     dead: exp null off, off, off, off done vm`,
  ],
])("a pixel that is killed by %s writes no depth, whatever the state says", (_, source) => {
  const { depths } = draw(pixel(WHITE));
  for (const dbShaderControl of [0, 0x40])
    expect(draw(pixel(source, { dbShaderControl })).depths).toEqual([1, depths[1]]);
});

describe("the position, where samples are shaded", () => {
  /** Squares, since the samples' mean is the centre. The sample's number changes nothing. */
  const source = `
    v_bfe_u32 v6, v6, 8, 4
    v_cmp_gt_u32 vcc, 9, v6
    ${[2, 3, 4, 5].map((n) => `v_mul_f32 v${n}, v${n}, v${n}\n v_cndmask_b32 v${n}, 0, v${n}, vcc`).join("\n")}
    exp mrt0 v2, v3, v4, v5 done vm`;
  const at = (barycCntl, samples) => draw(pixel(source, { psInputEna: 0x2f02, barycCntl }), { samples }).colors;
  const errors = (barycCntl) => {
    const centers = at(undefined, 1);
    const all = at(barycCntl, 4).map((value, index) => Math.abs(value - centers[index]));
    return all.filter((_, index) => index % 4 < 3);
  };

  test("is the centre", () => expect(Math.max(...errors(0))).toBeLessThan(1e-5));
  test("or the sample", () => expect(Math.min(...errors(2 << 16))).toBeGreaterThan(1e-4));
  test("and not the centroid", () => {
    expectFailure(() => compiled(WHITE, { barycCntl: 1 << 16 }), 3, /centroid/);
    expect(draw(pixel(WHITE, { barycCntl: 1 << 16, psInputEna: 2 })).reds).toEqual([1, 1]);
  });
});

test("the coverage after the depth test is refused where it is read", () => {
  expectFailure(() => compiled(WHITE, { dbShaderControl: 1 << 23, psInputEna: 0x4002 }), 3, /coverage after/);
  expect(draw(pixel(WHITE, { dbShaderControl: 1 << 23 })).reds).toEqual([1, 1]);
});

describe.each(["lane", "subgroup"])("a barycentric under EXEC, in %s mode", (waveMode) => {
  const branches = (first, second, result) => `
    v_cmp_lt_f32 vcc, 1.0, v2
    s_and_saveexec_b64 s[4:5], vcc
    s_cbranch_execz else
    ${first}
    else: s_andn2_b64 exec, s[4:5], exec
    s_cbranch_execz end
    ${second}
    end: s_mov_b64 exec, s[4:5]
    exp mrt0 ${Array(4).fill(result)} done vm`;
  const drawn = (source) => draw(pixel(source), { options: { waveMode } });
  const isAssumed = ({ reflection }) => reflection.assumptions.some(({ id }) => id === "unusedBarycentrics");

  test.each([
    ["its own register", branches("v_mov_b32 v0, 2.0", "v_mov_b32 v0, 4.0", "v0")],
    ["a copy", `v_mov_b32 v3, v0\n ${branches("v_mov_b32 v3, 2.0", "v_mov_b32 v3, 4.0", "v3")}`],
  ])("is not read where every lane overwrites %s", (_, source) => {
    const result = drawn(source);
    expect([result.reds, isAssumed(result)]).toEqual([[4, 2], false]);
  });

  test.each([
    ["in a branch", branches("v_mov_b32 v3, v0", "v_mov_b32 v3, 4.0", "v3")],
    ["before it", `v_mov_b32 v3, v1\n ${branches("v_mov_b32 v3, 2.0", "", "v3")}`],
  ])("is refused where a lane reads a copy that was made %s", (_, source) => {
    expectFailure(() => drawn(source), 3, /barycentrics/);
  });

  test("is read from the host, unless that has denied it", () => {
    const { reflection, spirv } = compile(codeOf(branches("v_mov_b32 v0, 2.0", "", "v0")), { state: STATE });
    const host = { profile: { features: { fragmentShaderBarycentric: true } } };
    expect(spirv).toEqual(compile(codeOf(branches("v_mov_b32 v0, 2.0", "", "v0")), { state: STATE, host }).spirv);
    expect(reflection.needs.features).toContain("fragmentShaderBarycentric");
    expect(reflection.assumptions.map(({ id }) => id)).toContain("hostFeature");
  });

  test("is reported where a lane reads a register that nothing wrote", () => {
    const result = drawn(branches("v_mov_b32 v0, 2.0", "", "v0"));
    expect([result.reds[1], isAssumed(result)]).toEqual([2, true]);
  });
});

/** Both guests' float modes, on hosts that flush, that can be told to, and that do neither. */
import { describe, expect, test } from "vitest";
import { floatControlFeatures } from "../../src/host/float-controls.js";
import { compile, compileToWgsl } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { needing } from "../support/failures.js";
import { programOf, runRows } from "../support/maxwell.js";
import { runAssembly, WAVE_STATE } from "../support/rdna2.js";
import { assemble, bytesOf, compileOpenCl, disassembleSpirv, validateSpirv, wordsOf } from "../support/toolchain.js";

const [NORMAL, HALVED, SIGN, ONE] = [0x0080_0000, 0x0040_0000, 0x8000_0000, 0x3f80_0000];
const DEVICES = [lavapipe, () => interpreter(64)];
const hostWith = (features, profile) => ({ profile: { ...profile, features } });
const ALL_CONTROLS = floatControlFeatures(() => true);

function modesOf({ spirv }) {
  validateSpirv(spirv);
  return [...disassembleSpirv(spirv).matchAll(/%main (Denorm\w+ \d+|RoundingModeRTZ \d+)/g)].map(([, mode]) => mode);
}
const kept = ({ reflection }) =>
  reflection.assumptions
    .filter(({ id }) => id === "keptDenormals")
    .map(({ kind, field }) => `${kind} ${field.slice(-2)}`);
const selects = ({ spirv }) => disassembleSpirv(spirv).split("OpSelect ").length - 1;

describe("RDNA2", () => {
  /** The code finds two words in v[2:3], and leaves two there. */
  const program = (body) =>
    `buffer_load_dwordx2 v[2:3], off, s[0:3], 0\n ${body}\n buffer_store_dwordx2 v[2:3], off, s[0:3], 0\n s_endpgm`;
  const stateOf = (mode) => ({ rsrc1: (mode << 12) | 3, workgroupSize: [1, 1, 1] });
  const compiled = (body, mode, host) =>
    compile(assemble(program(body)), { state: { ...WAVE_STATE, ...stateOf(mode) }, host });
  const HALVE = "v_mul_f32 v2, 0.5, v2\n v_mul_f32 v3, 4.0, v3";
  const DOUBLE = "v_add_f64 v[2:3], v[2:3], v[2:3]";

  test.each([
    [HALVE, 0xc0, [NORMAL, SIGN + HALVED], [0, SIGN]],
    [HALVE, 0xf0, [NORMAL, HALVED], [HALVED, 2 * NORMAL]],
    [HALVE, 0xd0, [NORMAL, HALVED], [0, 2 * NORMAL]],
    [HALVE, 0xe0, [NORMAL, HALVED], [HALVED, 0]],
    ["v_mul_f32 v2, 0.5, v2\n s_denorm_mode 15\n v_mul_f32 v3, 0.5, v3", 0xc0, [NORMAL, NORMAL], [0, HALVED]],
    [`v_mov_b32 v2, ${NORMAL}\n s_cbranch_execz next\n next: v_mul_f32 v2, 0.5, v2`, 0xc0, [1, 1], [0, 1]],
    ["v_ldexp_f32 v2, v2, -1\n v_frexp_mant_f32 v3, v3", 0xc0, [NORMAL, HALVED], [0, 0]],
    ["v_ceil_f32 v2, v2\n v_max_f32 v3, v3, v3", 0xc0, [HALVED, HALVED], [0, 0]],
    [DOUBLE, 0x30, [1, 0], [0, 0]],
    [DOUBLE, 0xc0, [1, 0], [2, 0]],
    ["v_pk_add_f16 v2, v2, v2", 0x30, [0x0001_0400, 0], [0x0000_0800, 0]],
    ["v_pk_add_f16 v2, v2, v2", 0xc0, [0x0001_0400, 0], [0x0002_0800, 0]],
  ])("%s in mode %i", (body, mode, input, output) => {
    for (const device of DEVICES) {
      needing(body.includes("f64") && device === lavapipe && "shaderFloat64", () =>
        expect(runAssembly(program(body), input, { state: stateOf(mode), device: device() }).words).toEqual(output),
      );
    }
  });

  test("only a host that neither flushes nor can be told to pays for it", () => {
    const told = compiled(HALVE, 0xc0, hostWith({ flushesDenormals: false, shaderDenormFlushToZeroFloat32: true }));
    expect([modesOf(told), selects(told)]).toEqual([["DenormFlushToZero 32"], 0]);
    expect(compiled(HALVE, 0xc0).spirv).toEqual(compiled(HALVE, 0xf0).spirv);
    expect(selects(compiled(HALVE, 0xc0, hostWith({ flushesDenormals: false })))).toBe(4);
    expect(selects(compiled(HALVE, 0xc0, { exactDenormals: true }))).toBe(4);
  });

  test("denormals are kept where the host can be told to, and else that is reported", () => {
    const told = compiled(HALVE, 0xf0, hostWith(ALL_CONTROLS));
    expect([modesOf(told), kept(told)]).toEqual([["DenormPreserve 32"], []]);
    expect(kept(compiled(`${HALVE}\n${DOUBLE}`, 0xf0))).toEqual(["host 32", "host 64"]);
    expect(kept(compiled(HALVE, 0xc0))).toEqual([]);
    expect(kept(compiled("v_add_nc_u32 v2, v2, v3", 0xf0))).toEqual([]);
  });

  test.each([
    ["all", ["DenormFlushToZero 32", "DenormPreserve 64"]],
    ["32-bit-only", ["DenormPreserve 16", "DenormFlushToZero 32", "DenormPreserve 64"]],
    ["none", []],
  ])("widths get modes of their own as far as the independence %s allows", (denormBehaviorIndependence, modes) => {
    expect(
      modesOf(compiled(`${HALVE}\n${DOUBLE}`, 0xc0, hostWith(ALL_CONTROLS, { denormBehaviorIndependence }))),
    ).toEqual(modes);
  });

  test("rounding to nearest is asked only of a host that would not do it anyway", () => {
    const asked = (roundsToNearest) => {
      const { spirv, reflection } = compiled(HALVE, 0xc0, hostWith({ ...ALL_CONTROLS, roundsToNearest }));
      return [
        /RoundingModeRTE 32/.test(disassembleSpirv(spirv)),
        reflection.needs.behaviors.includes("roundsToNearest"),
      ];
    };
    expect([asked(true), asked(false)]).toEqual([
      [false, true],
      [true, false],
    ]);
  });

  test("rounding toward zero goes to a host that has it, and is not folded to nearest", () => {
    const host = hostWith({ shaderRoundingModeRTZFloat32: true });
    const body = "v_mov_b32 v3, 0x33c00000\n v_add_f32 v3, 1.0, v3\n v_mul_f32 v2, v2, v2";
    const told = compiled(body, 0xc3, host);
    expect([modesOf(told), selects(told)]).toEqual([["RoundingModeRTZ 32"], 0]);
    expect(disassembleSpirv(told.spirv)).toContain("OpFAdd");
    expect(modesOf(compiled(body, 0xc1, host))).toEqual([]);
    expect(modesOf(compiled(`s_round_mode 0\n${body}`, 0xc3, host))).toEqual([]);
    expect(runAssembly(program(body), [0, 0], { state: stateOf(0xc3), device: lavapipe() }).words).toEqual([0, ONE]);
  });

  test("the denormals that clang lets into a division do not make a kernel keep them", () => {
    const flags = ["-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt"];
    const code = compileOpenCl("kernel void k(global float *a) { a[0] = a[1] / a[2]; a[1] *= 0.5f; }", { flags }).bytes;
    expect(modesOf(compile(code, { host: hostWith(ALL_CONTROLS) }))).toEqual(["DenormFlushToZero 32"]);
    const data = { kind: "buffer", bytes: bytesOf(Uint32Array.of(0, NORMAL, ONE)) };
    const { contents } = runJob(
      { shaders: [{ code }], groups: [1, 1, 1], workgroupSize: [1, 1, 1], args: [data] },
      lavapipe(),
    );
    expect([...wordsOf(contents.get(data))]).toEqual([NORMAL, 0, ONE]);
  });
});

describe("Maxwell", () => {
  test.each([
    [
      "FMUL.FTZ R8, R0, 0.5; FADD.FTZ R9, R1, R1; FADD.FTZ R10, -RZ, -R1; FADD R11, -RZ, -R1",
      [0, 0, SIGN, SIGN + HALVED],
    ],
    ["FMUL R8, R0, 0.5; FADD R9, R1, R1", [HALVED, NORMAL, 0, 0]],
    ["FADD.FTZ R8, R1, R1; FADD R9, R1, R1; FMUL.FMZ R10, R0, 0.5; FMUL R11, R0, 0.5", [0, NORMAL, 0, HALVED]],
    ["FSET.GT.FTZ.AND R8, R1, RZ, PT; F2I.FTZ.U32.F32.CEIL R9, R1; FMNMX.FTZ R10, R1, R1, PT", [0, 0, 0, 0]],
    ["HADD2.FTZ R8, R2, R2; HADD2 R9, R2, R2", [0x0800, 0x0002_0800, 0, 0]],
  ])("%s", (body, output) => {
    for (const device of DEVICES)
      expect(runRows(body, [[NORMAL, HALVED, 0x0001_0400]], { device: device() })[0]).toEqual(output);
  });

  test.each([
    ["FMUL.FTZ R8, R0, R1", ["DenormFlushToZero 32"], []],
    ["FMUL R8, R0, R1", ["DenormPreserve 32"], ["host 32"]],
  ])("%s is the mode of the whole shader", (body, modes, assumed) => {
    const compiled = (host) => compile(programOf(body), { state: { isa: "maxwell", stage: "compute" }, host });
    expect(modesOf(compiled(hostWith(ALL_CONTROLS)))).toEqual(modes);
    expect([kept(compiled()), selects(compiled())]).toEqual([assumed, 0]);
  });
});

test.each([true, false])("a multiply-add of halves rounds once, where shaderFloat16 is %s", (shaderFloat16) => {
  // 3 × 683 lies halfway between two halves, and the addend is too small for an f32 sum to show.
  const [operands, fused] = [[0x4200, 0x6156, 0x0400], 0x6801];
  const host = hostWith({ shaderFloat16 });
  expect(runRows("HFMA2 R8, R0, R1, R2", [operands], { host })[0][0]).toBe(fused);
  const code = assemble(`buffer_load_dwordx3 v[1:3], off, s[0:3], 0\n v_fmac_f16 v3, v1, v2
    buffer_store_dword v3, off, s[0:3], 0\n s_endpgm`);
  const data = { address: 0x1000, bytes: bytesOf(Uint32Array.from(operands)) };
  const state = { ...WAVE_STATE, workgroupSize: [1, 1, 1], userData: [0x1000, 0, 12, 0x31016fac, 0, 0, 0, 0] };
  const { contents } = runJob({ shaders: [{ code, state }], groups: [1, 1, 1], memory: [data] }, lavapipe(), { host });
  expect(wordsOf(contents.get(data))[0]).toBe(fused);
});

describe("the position is invariant", () => {
  const POSITION = "ALD.128 R0, a[0x70], RZ; AST.128 a[0x70], R0, RZ";
  const maxwell = (stage, source) => [assembleMaxwell(source), { isa: "maxwell", header: false, stage }];
  const STAGES = {
    "RDNA2's vertex": () => [
      assemble("v_cvt_f32_u32 v1, v0\n exp pos0 v1, v1, v1, v1 done\n s_endpgm"),
      { isa: "rdna2" },
    ],
    "Maxwell's vertex": () => maxwell("vertex", "ALD.128 R0, a[0x80], RZ; AST.128 a[0x70], R0, RZ; EXIT"),
    "Maxwell's control": () => maxwell("tess-control", `${POSITION}; EXIT`),
    "Maxwell's evaluation": () => maxwell("tess-evaluation", `${POSITION}; EXIT`),
    "Maxwell's geometry": () => maxwell("geometry", `${POSITION}; OUT.EMIT R4, RZ, RZ; EXIT`),
  };

  test.each(Object.keys(STAGES))("in %s stage", (name) => {
    const [code, state] = STAGES[name]();
    const { spirv } = compile(code, { state });
    validateSpirv(spirv);
    expect(disassembleSpirv(spirv)).toMatch(/OpDecorate (%\w+) BuiltIn Position\s+OpDecorate \1 Invariant/);
    if (name.endsWith("vertex")) expect(compileToWgsl(code, { state }).wgsl).toContain("@invariant");
  });
});

import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { shareClose } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { patternTexture } from "../../tools/corpus/scenes/textures.js";
import { bothWays } from "../support/both-ways.js";
import { sampled } from "../support/image-kernels.js";
import { assemble, bytesOf, disassembleSpirv, floatsOf, linkGlsl, validateSpirv } from "../support/toolchain.js";

const SIZE = [16, 16, 1];
const target = (format = "R32G32B32A32_SFLOAT") => ({ dimension: "2d", format, size: SIZE, clear: [0, 0, 0, 0] });

/** A triangle in perspective that covers most of the target. */
function vertexShader(declarations = "", body = "") {
  return `
    layout(location = 0) out vec2 uv;
    ${declarations}
    void main() {
      int corner = gl_VertexIndex % 3;
      uv = vec2(corner & 1, corner >> 1) * 1.7;
      gl_Position = vec4(uv * 2.1 - 1.03, 0.5, 1) * (1 + corner);
      ${body}
    }`;
}

function fragmentShader(declarations, body) {
  return `layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color; ${declarations} void main() { ${body} }`;
}

function compare(vert, frag, { draw, tolerance = 1e-4, ...options } = {}) {
  const run = bothWays({ vert, frag }, { draw: { count: 3, targets: [target()], ...draw }, ...options });
  for (const [index, wanted] of run.wanted.entries()) {
    expect(shareClose(floatsOf(run.found[index]), floatsOf(wanted), 1e-4, tolerance), `output ${index}`).toBe(1);
    expect(wanted.some((byte) => byte !== 0)).toBe(true);
  }
  return run.shaders;
}

const { description, texels, sampler } = patternTexture(0);
const texture = { image: { ...description, bytes: texels }, sampler };

describe.each([
  ["ACO, wave64, NGG", { waveSize: 64, ngg: true }],
  ["ACO for navi10, wave32", { family: "navi10", waveSize: 32 }],
  ["LLVM, wave64, NGG", { llvm: true, waveSize: 64, ngg: true }],
])("%s draws as the source does", (_, aco) => {
  const perThread = (shaders) => expect(shaders.map(({ reflection }) => reflection.waveMode)).toEqual(["lane", "lane"]);

  test("every kind of interpolation, with no barycentrics", () => {
    const varyings = (way) =>
      `layout(location = 1) flat ${way} int id; layout(location = 2) noperspective ${way} vec3 line; layout(location = 3) centroid ${way} float middle;`;
    const vert = vertexShader(
      varyings("out"),
      "id = gl_VertexIndex + 10 * gl_InstanceIndex; line = uv.xyx + 1; middle = uv.y;",
    );
    const frag = fragmentShader(
      varyings("in"),
      "color = vec4(uv + line.xy, id + line.z, middle) + gl_FragCoord + float(gl_FrontFacing);",
    );
    perThread(compare(vert, frag, { aco, draw: { firstVertex: 3, firstInstance: 2, instances: 2 } }));
  });

  test("derivatives, and interpolation at an offset", () => {
    const body = `
      float f = uv.x * uv.y;
      color = vec4(dFdxFine(f), dFdyFine(f), interpolateAtOffset(uv, vec2(0.25, -0.125)));`;
    perThread(compare(vertexShader(), fragmentShader("", body), { aco, tolerance: 0.01 }));
  });

  test("a discard in a loop, and derivatives after a demote", () => {
    const body = `
      if (fract(uv.x * 3) < 0.3) demote;
      color = texture(picture, uv) + dFdxFine(uv.x);
      for (float x = uv.y; x < 0.6; x += 0.17) if (fract(x * 9) < 0.2) discard;`;
    compare(vertexShader(), fragmentShader("layout(binding = 0) uniform sampler2D picture;", body), {
      aco,
      bindings: [texture],
    });
  });

  test("a discard after sampling needs no subgroup", () => {
    const body = "color = texture(picture, uv); if (color.r < 0.4) discard; color.g += uv.x;";
    const frag = fragmentShader("layout(binding = 0) uniform sampler2D picture;", body);
    perThread(compare(vertexShader(), frag, { aco, bindings: [texture] }));
  });

  test("helpers know what they are, and store nothing", () => {
    const body = "atomicMax(most, int(1000 * uv.x)); color = vec4(dFdxFine(float(gl_HelperInvocation)), uv, 1);";
    const bindings = [{ storageBuffer: { bytes: new Uint8Array(4) } }];
    compare(vertexShader(), fragmentShader("layout(binding = 0) buffer Most { int most; };", body), { aco, bindings });
  });

  test("clip distances and depth", () => {
    const vert = vertexShader(
      "out float gl_ClipDistance[2];",
      "gl_ClipDistance[0] = uv.x - 0.1; gl_ClipDistance[1] = 0.6 - uv.y;",
    );
    const depth = { dimension: "2d", format: "D32_SFLOAT", size: SIZE, clear: [0.5] };
    compare(vert, fragmentShader("", "color = uv.xyxy; gl_FragDepth = uv.x;"), { aco, draw: { depth } });
  });

  test("with nothing given but the user data", () => {
    const frag = fragmentShader(
      "layout(binding = 0) uniform sampler2D picture;",
      "color = texture(picture, uv) + gl_FragCoord.xyxy;",
    );
    const shaders = compare(vertexShader(), frag, {
      aco,
      bindings: [texture],
      state: ({ userData }) => ({ userData }),
    });
    expect(shaders.map(({ reflection }) => reflection.stage)).toEqual(["vertex", "fragment"]);
  });
});

describe("exports that RADV's one float target does not make", () => {
  const vert = vertexShader();
  const drawWith = (source, state, targets, pixels = 1) => {
    const spirv = linkGlsl({ vert: `#version 460\n${vert}` }).vert;
    const code = assemble(`${source}\ns_endpgm`);
    const shaders = [{ code: bytesOf(spirv) }, { code, state: { isa: "rdna2", ...state } }];
    const { contents } = runJob({ shaders, draw: { count: 3, targets } }, lavapipe());
    return targets.map((each) => contents.get(each).slice(0, 16 * pixels));
  };

  test("compressed colours, to several targets", () => {
    const source = `
      v_cvt_pkrtz_f16_f32 v2, 0.5, -2.0
      v_cvt_pknorm_u16_f32 v3, 1.0, 0
      v_cvt_pk_i16_i32 v4, -3, 7
      v_mov_b32 v5, 9
      exp mrt0 v2, v2, off, off compr
      exp mrt1 v3, v3, v3, v3 compr
      exp mrt2 v4, v4, v4, v4 compr
      exp mrt3 v5, v4, off, off done vm`;
    const targets = [target(), target(), target("R32G32B32A32_SINT"), target("R32G32B32A32_UINT")];
    const [half, unorm, signed, whole] = drawWith(source, { targetTypes: ["float", "float", "sint", "uint"] }, targets);
    expect([...floatsOf(half), ...floatsOf(unorm)]).toEqual([0.5, -2, 0, 1, 1, 0, 1, 0]);
    expect([...new Int32Array(signed.buffer), ...new Int32Array(whole.buffer)]).toEqual([
      -3, 7, -3, 7, 9, 0x7fffd, 0, 1,
    ]);
  });

  test("lanes that are off at the last export are discarded", () => {
    const source = "v_cmpx_lt_f32 1.0, v2\nv_mov_b32 v3, 1.0\nexp mrt0 v3, v3, v3, v3 done vm";
    const [row] = drawWith(source, { psInputAddr: 0x102 }, [{ ...target(), clear: [7, 7, 7, 7] }], 2);
    expect([...floatsOf(row)]).toEqual([7, 7, 7, 7, 1, 1, 1, 1]);
  });
});

test("a sampler's anisotropy reaches the device", () => {
  const frag = fragmentShader(
    "layout(binding = 0) uniform sampler2D picture;",
    "color = texture(picture, uv * vec2(8, 1));",
  );
  const { image, sampler } = sampled("2d", [16, 16, 1], { levels: 5 });
  const [plain, anisotropic] = [1, 8].map((maxAnisotropy) => {
    const bindings = [{ image, sampler: { ...sampler, maxAnisotropy } }];
    return bothWays({ vert: vertexShader(), frag }, { bindings, draw: { count: 3, targets: [target()] } });
  });
  const found = floatsOf(anisotropic.found[1]);
  expect(shareClose(found, floatsOf(anisotropic.wanted[1]), 1e-4, 0.01)).toBe(1);
  expect(shareClose(found, floatsOf(plain.wanted[1]), 1e-4, 0.01)).toBeLessThan(0.8);
});

test("the host can turn Y over and map depth", () => {
  const frag = fragmentShader("", "color = vec4(uv, gl_FragCoord.z, 1);");
  const draw = { count: 3, targets: [target()] };
  const mapped = "gl_Position.y *= -1; gl_Position.z = (gl_Position.z + gl_Position.w) / 2;";
  const { wanted } = bothWays({ vert: vertexShader("", mapped), frag }, { draw });
  const { found } = bothWays(
    { vert: vertexShader(), frag },
    { draw, host: { flipY: true, depthRange: "minus-one-to-one" } },
  );
  expect(shareClose(floatsOf(found[0]), floatsOf(wanted[0]), 1e-5, 1e-5)).toBe(1);
});

test("code that computes with barycentrics needs the host's", () => {
  const code = assemble(
    "v_interp_mov_f32 v2, p10, attr0.x\nv_mul_f32 v2, v2, v0\nexp mrt0 v2, v2, v2, v2 done vm\ns_endpgm",
  );
  const state = { isa: "rdna2" };
  const host = { profile: { features: { fragmentShaderBarycentric: false } } };
  expect(() => compile(code, { state, host })).toThrow(/computes with its barycentrics/);
  const { spirv, reflection } = compile(code, { state });
  validateSpirv(spirv);
  expect(disassembleSpirv(spirv)).toMatch(/PerVertexKHR/);
  expect(reflection.needs.features).toContain("fragmentShaderBarycentric");
});

test("a lookup in the shader takes its level from derivatives, as lavapipe's sampler does", () => {
  const format = "R16G16B16A16_UNORM";
  const frag = fragmentShader(
    "layout(binding = 0) uniform sampler2D flat_; layout(binding = 1) uniform samplerCube cube;",
    `vec2 at = gl_FragCoord.xy / 16;
     color = vec4(texture(flat_, at * 2).x, texture(flat_, at * 2, 0.5).y, textureQueryLod(flat_, at * 4).y, texture(cube, vec3(2 * at - 1, 1)).z);`,
  );
  const bindings = [
    sampled("2d", [16, 16, 1], { levels: 4 }, format),
    sampled("cube", [32, 32, 1], { levels: 3 }, format),
  ];
  const [, pixel] = compare(vertexShader(), frag, {
    bindings,
    host: { profile: { missingFormats: [format] } },
    tolerance: 0.02,
  });
  expect(pixel.reflection.separate_samplers).toEqual([]);
});

test.each([
  [64, "b64", "s[34:35]", "exec", "vcc"],
  [32, "b32", "s34", "exec_lo", "vcc_lo"],
])(
  "a discard that jumps to the usual end leaves helper lanes running, in wave%i",
  (waveSize, bits, live, exec, vcc) => {
    const code = assemble(
      `s_mov_${bits} ${live}, ${exec}
    s_wqm_${bits} ${exec}, ${exec}
    s_mov_b32 m0, s12
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p2_f32 v2, v1, attr0.x
    v_cmp_gt_f32 ${vcc}, 0.5, v2
    s_andn2_${bits} ${live}, ${live}, ${vcc}
    s_cbranch_scc0 end
    s_and_${bits} ${exec}, ${exec}, ${live}
    s_wqm_${bits} ${exec}, ${exec}
    v_mov_b32 v3, v2
    image_sample v[4:7], v[2:3], s[0:7], s[8:11] dmask:15 dim:SQ_RSRC_IMG_2D
    end: s_mov_${bits} ${exec}, ${live}
    exp mrt0 v4, v5, v6, v7 done vm
    s_endpgm`,
      { waveSize },
    );
    const state = { isa: "rdna2", stage: "fragment", waveSize, rsrc2: 12 << 1, psInputEna: 2, psInputAddr: 2 };
    const text = disassembleSpirv(compile(code, { state }).spirv);
    expect(text).toMatch(/OpDemoteToHelperInvocation[\s\S]*OpImageSampleImplicitLod/);
    expect(text).not.toMatch(/OpIsHelperInvocation|BuiltIn HelperInvocation/);
  },
);

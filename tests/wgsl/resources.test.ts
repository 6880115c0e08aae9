/** Images and arrays of resources that WebGPU has in another shape. Dawn must leave what lavapipe does with the real ones. */
import { expect, test } from "vitest";
import { runOnWebGpu } from "../../playground/src/webgpu/run-job.js";
import { encodeImage, encodeSampler } from "../../src/guests/amd/descriptors/layouts.js";
import { compileToWgsl } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { shareClose } from "../../tools/conformance/run/compare.js";
import { dawn } from "../../tools/conformance/run/dawn.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { bufferDescriptor, INPUT, TABLE } from "../support/guest-memory.js";
import { assemble, bytesOf, compileGlsl, floatsOf } from "../support/toolchain.js";

const LANES = 16;

const noise = (length, seed = 0) => Uint8Array.from({ length }, (_, i) => Math.imul(i + seed, 0x9e3779b1) >>> 24);
const image = (dimension, format, size, layers = 1, seed = 0) => {
  const texelBytes = format === "D16_UNORM" ? 2 : 4;
  return { dimension, format, size, layers, bytes: noise(size[0] * size[1] * layers * texelBytes, seed) };
};
const wrapping = (wrap) => ({ wrap: [wrap, wrap, wrap] });

/** `p` lies in and around the texture, and on no edge of a texel. */
function shader(declarations, values, before = "") {
  const source = `#version 460
    layout(local_size_x = ${LANES}) in;
    layout(binding = 0) buffer Results { vec4 results[]; };
    ${declarations}
    void main() {
      int id = int(gl_LocalInvocationIndex);
      vec2 p = vec2(id * 0.173 - 0.77, 1.91 - id * 0.219);
      ${before}
      ${values.map((value, row) => `results[${row * LANES} + id] = vec4(${value});`).join("\n")}
    }`;
  return bytesOf(compileGlsl(source));
}

async function expectSame(code, ...descriptors) {
  const results = { bytes: new Uint8Array(16 * 8 * LANES) };
  const bindings = [[{ storageBuffer: results }], ...descriptors].map((each, binding) => ({
    binding,
    descriptors: each,
  }));
  const job = { shaders: [{ code }], groups: [1, 1, 1], bindings };
  const wanted = runJob(job, lavapipe()).contents;
  const found = (await runOnWebGpu(await dawn(), job)).contents;
  expect(new Set(floatsOf(wanted.get(results))).size).toBeGreaterThan(2);
  for (const [data, bytes] of wanted) expect([...found.get(data)]).toEqual([...bytes]);
}

test("1D array and 1D depth textures are one row of a 2D one", () => {
  const code = shader("layout(binding = 1) uniform sampler1DArray t; layout(binding = 2) uniform sampler1DShadow s;", [
    ...["texture(t, vec2(p.x, id % 3))", "textureLodOffset(t, vec2(p.x, 1), 0, -2)", "textureGrad(t, p, p.x, p.y)"],
    ...["texelFetchOffset(t, ivec2(id % 7, id % 3), 0, 1)", "textureSize(t, 0), textureSize(s, 0), 0"],
    "textureLod(s, vec3(p.x, 0, 0.5), 0), textureProjLod(s, vec4(p.x, 0, 1, 3), 0), textureGrad(s, p.xxy, 0, 0), 0",
  ]);
  return expectSame(
    code,
    [{ image: image("1d-array", "R8G8B8A8_UNORM", [8, 1, 1], 3), sampler: wrapping("repeat") }],
    [{ image: image("1d", "D16_UNORM", [8, 1, 1]), sampler: { compare: "less" } }],
  );
});

test("a cube that is written is the array of its faces", () => {
  const code = shader(
    "layout(binding = 1, r32ui) uniform uimageCubeArray c;",
    ["imageLoad(c, ivec3(0, 1, id % 12)).x & 255", "imageSize(c), 0"],
    "if (id < 12) imageStore(c, ivec3(1, 0, id), uvec4(id));",
  );
  return expectSame(code, [{ storageImage: image("cube-array", "R32_UINT", [2, 2, 1], 12) }]);
});

test.each(["repeat", "mirrored-repeat", "clamp-to-edge"])("an integer texture is sampled, with %s", (wrap) => {
  const code = shader("layout(binding = 1) uniform isampler2DArray t;", [
    "textureLod(t, vec3(p, id % 2), 0)",
    "textureLodOffset(t, vec3(p, 1), 0, ivec2(1, -2))",
  ]);
  return expectSame(code, [{ image: image("2d-array", "R8G8B8A8_SINT", [5, 3, 1], 2), sampler: wrapping(wrap) }]);
});

test("the elements of arrays of resources get bindings of their own", () => {
  const code = shader(
    `layout(binding = 1) uniform sampler2D t[3]; layout(binding = 2) buffer B { uint n; uint rest[]; } b[2];
    vec4 from(sampler2D s, vec2 p) { return texture(s, p); }`,
    ["texture(t[0], p)", "from(t[2], p)", "b[0].rest[id] & 255, b[1].rest[id] & 255, b[1].rest.length(), 0"],
    "atomicAdd(b[1].n, id);",
  );
  const places = compileToWgsl(code).bindings.map(({ binding, replaces }) => [binding, replaces?.element]);
  expect(places.join(" ")).toBe("0, 1, 2, 118,2 133,1 501, 618,2");
  return expectSame(
    code,
    [1, 2, 3].map((seed) => ({
      image: image("2d", "R8G8B8A8_UNORM", [4, 4, 1], 1, seed),
      sampler: wrapping(seed === 3 ? "repeat" : "clamp-to-edge"),
    })),
    [80, 96].map((length) => ({ storageBuffer: { bytes: noise(length, length) } })),
  );
});

test.each(["R8G8B8A8_UNORM", "R16G16_UNORM"])(
  "RDNA2's swizzle and border on %s, which WebGPU lacks",
  async (format) => {
    const code = assemble(
      `v_cvt_f32_u32 v5, v0
    v_fma_f32 v5, v5, 0.125, -0.5
    v_mov_b32 v6, 0.5
    image_sample_lz v[1:4], v[5:6], s[4:11], s[12:15] dmask:15 dim:SQ_RSRC_IMG_2D
    v_lshlrev_b32 v0, 4, v0
    buffer_store_dwordx4 v[1:4], v0, s[0:3], 0 offen
    s_endpgm`,
      { waveSize: 32 },
    );
    const results = { address: TABLE, bytes: new Uint8Array(16 * LANES) };
    for (const wrap of ["repeat", "clamp-to-border"]) {
      const userData = [
        ...bufferDescriptor(TABLE, 16 * LANES),
        ...encodeImage({ address: INPUT, shape: "2d", format, size: [4, 1, 1], swizzle: "g1r0" }),
        ...encodeSampler(wrapping(wrap)),
      ];
      const state = { isa: "rdna2", stage: "compute", waveSize: 32, workgroupSize: [LANES, 1, 1], rsrc2: 32, userData };
      const job = {
        shaders: [{ code, state }],
        groups: [1, 1, 1],
        memory: [results, { address: INPUT, bytes: noise(16, 1) }],
      };
      const wanted = floatsOf(runJob(job, lavapipe()).contents.get(results));
      const found = floatsOf((await runOnWebGpu(await dawn(), job)).contents.get(results));
      expect(new Set(wanted).size).toBeGreaterThan(6);
      expect(shareClose(found, wanted, 1e-6)).toBe(1);
    }
  },
);

test("a texture and a sampler on one binding each get their own", () => {
  const code = shader("layout(binding = 1) uniform texture2D t; layout(binding = 1) uniform sampler s;", [
    "textureLod(sampler2D(t, s), p, 0)",
  ]);
  return expectSame(code, [{ image: image("2d", "R8G8B8A8_UNORM", [8, 4, 1]), sampler: wrapping("repeat") }]);
});

test("so do all of HLSL's classes of register, and two views of one image", () => {
  const declarations = `layout(binding = 0) uniform Constants { vec4 scale; }; layout(binding = 0) uniform sampler s;
    layout(binding = 0) uniform texture2D t; layout(binding = 0) uniform texture2DArray layers;`;
  const code = shader(declarations, [
    "scale * textureLod(sampler2D(t, s), p, 0)",
    "texelFetch(sampler2DArray(layers, s), ivec3(id), 0)",
  ]);
  const places = compileToWgsl(code).bindings.map(({ kind, binding, replaces }) => [kind, binding, replaces?.binding]);
  expect(places).toEqual([
    ["uniform", 0, undefined],
    ["sampler", 500, 0],
    ["texture", 600, 0],
    ["texture", 601, 0],
    ["storage", 700, 0],
  ]);
});

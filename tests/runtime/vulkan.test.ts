import { afterAll, expect, test } from "vitest";
import { TexelCodec } from "../../src/runtime/texels.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { bytesOf, compileGlsl, floatsOf, wordsOf } from "../support/toolchain.js";

const device = openVulkan();
afterAll(() => device.destroy());

const SUFFIXES = {
  compute: "comp",
  vertex: "vert",
  "tess-control": "tesc",
  "tess-evaluation": "tese",
  geometry: "geom",
  fragment: "frag",
};

function shader(stage, body, more = {}) {
  return { stage, spirv: compileGlsl(`#version 460\n${body}`, SUFFIXES[stage], { target: "vulkan1.2" }), ...more };
}

function bindings(...descriptors) {
  return descriptors.map((descriptor, binding) => ({ set: 0, binding, descriptors: [descriptor] }));
}

function run(prepared) {
  const milliseconds = prepared.run();
  prepared.destroy();
  return milliseconds;
}

/** Runs one invocation that stores `expression` in a vec4, with `descriptor` at binding 1. */
function evaluate(declaration, expression, descriptor) {
  const buffer = device.createBuffer(16);
  const source = `layout(binding = 0) buffer B { vec4 result; }; ${declaration} void main() { result = ${expression}; }`;
  const resources = bindings({ kind: "storage-buffer", buffer }, descriptor);
  run(device.prepareDispatch({ shader: shader("compute", source), groups: [1, 1, 1], bindings: resources }));
  return [...floatsOf(buffer.read())];
}

const floats = (...values) => bytesOf(Float32Array.from(values));
const counting = (length) => floats(...Array.from({ length }, (_, i) => i));

test("a dispatch sees push constants, specialization constants, device addresses and the pinned subgroup size", () => {
  const source = `#extension GL_EXT_buffer_reference : require
    #extension GL_KHR_shader_subgroup_basic : require
    layout(local_size_x = 16) in;
    layout(constant_id = 3) const uint bias = 0;
    layout(buffer_reference) buffer Words { uint at[]; };
    layout(push_constant) uniform P { Words words; };
    void main() { words.at[gl_GlobalInvocationID.x] += bias + gl_SubgroupSize; }`;
  const buffer = device.createBuffer(bytesOf(Uint32Array.from({ length: 32 }, (_, i) => i)));
  const { subgroupSize } = device.profile;
  const prepared = device.prepareDispatch({
    shader: shader("compute", source, { subgroupSize, specialization: new Map([[3, 100]]) }),
    groups: [2, 1, 1],
    bindings: [],
    pushConstants: bytesOf(BigUint64Array.of(buffer.address)),
  });
  expect(run(prepared)).toBeGreaterThan(0);
  expect([...wordsOf(buffer.read())]).toEqual(Array.from({ length: 32 }, (_, i) => i + 100 + subgroupSize));
});

test("the profile's fusedFma is what a shader computes", () => {
  const buffer = device.createBuffer(floats(1 + 2 ** -13, -(1 + 2 ** -12), 0, 0));
  const declaration =
    "layout(binding = 1) buffer I { vec4 v; }; vec4 f() { precise float r = fma(v.x, v.x, v.y); return vec4(r); }";
  const [result] = evaluate(declaration, "f()", { kind: "storage-buffer", buffer });
  expect(result).toBe(device.profile.features.fusedFma ? 2 ** -26 : 0);
});

test("what the device lacks is refused by name", () => {
  const dispatch = (more) => () =>
    device.prepareDispatch({ shader: shader("compute", "void main() {}", more), groups: [1, 1, 1], bindings: [] });
  expect(dispatch({ subgroupSize: 256 })).toThrow(/lacks subgroups of 256/);
  expect(() => device.fittedTo({ features: ["shaderTelepathy"] })).toThrow(/lacks shaderTelepathy/);
  expect(() => openVulkan("no such device")).toThrow(/no device is called "no such device" among llvmpipe/);
});

test("destroying frees, also after a failure", () => {
  const before = device.context.scopes.size;
  const image = device.createImage({ dimension: "2d", format: "R8_UNORM", size: [2, 2, 1] }, new Uint8Array(4));
  expect(device.context.scopes.size).toBe(before + 1);
  image.read();
  image.destroy();
  expect(() => device.createImage(image.description, new Uint8Array(3))).toThrow(/takes 4 bytes, not 3/);
  expect(device.context.scopes.size).toBe(before);
});

test("reads outside a range and through a null descriptor give zeros", () => {
  const buffer = device.createBuffer(counting(16));
  const read = (range) =>
    evaluate("layout(binding = 1) buffer I { float v[]; };", "vec4(v[0], v[1], v[2], v[3])", {
      kind: "storage-buffer",
      buffer,
      ...range,
    });
  expect(read({ offset: 16, size: 8 })).toEqual([4, 5, 0, 0]);
  expect(read({ size: 0 })).toEqual([0, 0, 0, 0]);
});

test.each([
  ["1d", [4, 1, 1], 1, "sampler1D", "0.6", 2],
  ["2d", [2, 2, 1], 1, "sampler2D", "vec2(0.1, 0.9)", 2],
  ["3d", [2, 2, 2], 1, "sampler3D", "vec3(0.9, 0.1, 0.9)", 5],
  ["cube", [1, 1, 1], 6, "samplerCube", "vec3(0, -1, 0)", 3],
  ["1d-array", [2, 1, 1], 3, "sampler1DArray", "vec2(0.9, 2)", 5],
  ["2d-array", [2, 2, 1], 2, "sampler2DArray", "vec3(0.1, 0.9, 1)", 6],
  ["cube-array", [1, 1, 1], 12, "samplerCubeArray", "vec4(0, 0, 1, 1)", 10],
])("a %s texture is sampled", (dimension, size, layers, type, at, expected) => {
  const description = { dimension, size, layers, format: "R32_SFLOAT", swizzle: "0r1r" };
  const image = device.createImage(description, counting(size[0] * size[1] * size[2] * layers));
  const descriptor = { kind: "combined-image-sampler", image, sampler: {} };
  const texel = evaluate(`layout(binding = 1) uniform ${type} t;`, `textureLod(t, ${at}, 0)`, descriptor);
  expect(texel).toEqual([0, expected, 1, expected]);
});

test("samplers filter, wrap, choose levels and compare", () => {
  const image = device.createImage(
    { dimension: "2d", format: "D32_SFLOAT", size: [2, 1, 1], levels: 2 },
    floats(0, 0.5, 1),
  );
  const sample = (type, call, sampler) =>
    evaluate(`layout(binding = 1) uniform ${type} t;`, `vec4(${call})`, {
      kind: "combined-image-sampler",
      image,
      sampler,
    })[0];
  const repeat = ["repeat", "repeat", "repeat"];
  expect(sample("sampler2D", "textureLod(t, vec2(1.5), 0)", { magFilter: "linear", wrap: repeat })).toBe(0.25);
  expect(sample("sampler2D", "textureLod(t, vec2(0.9), 0.5)", { mipFilter: "linear" })).toBe(0.75);
  expect(sample("sampler2DShadow", "textureLod(t, vec3(0.9, 0, 0.4), 0)", { compare: "less" })).toBe(1);
  expect(sample("sampler2DShadow", "textureLod(t, vec3(0.9, 0, 0.4), 0)", { compare: "greater" })).toBe(0);
});

test.each([
  "R8G8B8A8_SNORM",
  "B8G8R8A8_SRGB",
  "R16G16_SFLOAT",
  "R16_UNORM",
  "A2B10G10R10_UNORM_PACK32",
  "B10G11R11_UFLOAT_PACK32",
  "R5G6B5_UNORM_PACK16",
  "X8_D24_UNORM_PACK32",
])("the driver reads texels of %s as the codec does", (format) => {
  const codec = new TexelCodec(format);
  const texel = codec.encode([0.75, format.includes("SNORM") ? -0.25 : 0.25, 0.5, 1 / 3]);
  const image = device.createImage({ dimension: "2d", format, size: [1, 1, 1] }, texel);
  const descriptor = { kind: "combined-image-sampler", image, sampler: {} };
  const read = evaluate("layout(binding = 1) uniform sampler2D t;", "texelFetch(t, ivec2(0), 0)", descriptor);
  const channels = format.includes("D24") ? 1 : 4;
  expect(read[0]).toBeCloseTo(0.75, 1);
  for (let i = 0; i < channels; i++) expect(codec.decode(texel)[i]).toBeCloseTo(read[i], 2);
});

test("storage images and texel buffers are read and written", () => {
  const image = device.createImage({ dimension: "3d", format: "R32_SFLOAT", size: [2, 1, 2] }, counting(4));
  const declaration = `layout(binding = 1, r32f) uniform image3D t;
    vec4 f() { imageStore(t, ivec3(0), vec4(9)); return imageLoad(t, ivec3(1, 0, 1)); }`;
  expect(evaluate(declaration, "f()", { kind: "storage-image", image })[0]).toBe(3);
  expect([...floatsOf(image.read())]).toEqual([9, 1, 2, 3]);
  const texels = { kind: "uniform-texel-buffer", format: "R32G32_SFLOAT", buffer: device.createBuffer(counting(4)) };
  expect(evaluate("layout(binding = 1) uniform samplerBuffer t;", "texelFetch(t, 1)", texels)).toEqual([2, 3, 0, 1]);
});

const target = (format, more = {}) => device.createImage({ dimension: "2d", format, size: [2, 1, 1], ...more });

test("an indexed, instanced draw fills several targets under a depth test", () => {
  const vertex = `layout(location = 0) in vec2 corner; layout(location = 1) in vec2 place;
    layout(location = 0) flat out int id;
    void main() { id = gl_InstanceIndex; gl_Position = vec4(corner.x + place.x, corner.y, place.y, 1); }`;
  const fragment = `layout(location = 0) flat in int id;
    layout(location = 0) out int number; layout(location = 1) out vec4 colour;
    void main() { number = -id; colour = vec4(1, 0, 0, 1); }`;
  const corners = device.createBuffer(floats(0, -1, 1, -1, 0, 1, 1, 1));
  const places = device.createBuffer(floats(9, 9, -1, 0.5, -1, 0.25, -1, 0.75));
  const [numbers, colours, depth] = ["R32_SINT", "R8G8B8A8_UNORM", "D32_SFLOAT"].map((format) => target(format));
  const attribute = { format: "R32G32_SFLOAT", offset: 0, stride: 8 };
  const draw = {
    shaders: [shader("vertex", vertex), shader("fragment", fragment)],
    bindings: [],
    attributes: [
      { ...attribute, location: 0, buffer: corners },
      { ...attribute, location: 1, buffer: places, perInstance: true },
    ],
    indices: { buffer: device.createBuffer(bytesOf(Uint16Array.of(0, 1, 2, 2, 1, 3))), bits: 16 },
    count: 6,
    instances: 3,
    firstInstance: 1,
    colors: [
      { image: numbers, clear: [-7] },
      { image: colours, clear: [0, 1, 0, 1] },
    ],
    depth: { image: depth, clear: [1] },
  };
  run(device.prepareDraw(draw));
  expect([...new Int32Array(numbers.read().buffer)]).toEqual([-2, -7]);
  expect([...colours.read()]).toEqual([255, 0, 0, 255, 0, 255, 0, 255]);
  expect([...floatsOf(depth.read())]).toEqual([0.25, 1]);
});

test("all five graphics stages draw together, to the second layer of a multisampled target", () => {
  const passOn = "layout(location = 0) in float a[]; layout(location = 0) out float";
  const shaders = [
    shader("vertex", "layout(location = 0) out float a; void main() { a = 1; }"),
    shader(
      "tess-control",
      `layout(vertices = 1) out; ${passOn} b[]; void main() {
        b[gl_InvocationID] = a[0] + 2;
        gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1); }`,
    ),
    shader(
      "tess-evaluation",
      `layout(quads) in; ${passOn} b; void main() { b = a[0] + 4; gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1); }`,
    ),
    shader(
      "geometry",
      `layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; ${passOn} b; void main() {
        for (int i = 0; i < 3; i++) { b = a[i] + 8; gl_Layer = 1; gl_Position = gl_in[i].gl_Position; EmitVertex(); } }`,
    ),
    shader(
      "fragment",
      "layout(location = 0) in float a; layout(location = 0) out float b; void main() { b = a + 16; }",
    ),
  ];
  const image = target("R32_SFLOAT", { dimension: "2d-array", layers: 2, samples: 4 });
  const draw = { shaders, bindings: [], topology: "patches", patchVertices: 1, count: 1, colors: [{ image }] };
  run(device.prepareDraw(draw));
  expect([...floatsOf(image.read())]).toEqual([0, 0, 31, 31]);
  expect(() => device.prepareDraw({ ...draw, topology: "points" })).toThrow(/tessellation needs/);
});

test("OpenGL's depth range and provoking vertex can be asked for", () => {
  const vertex = `layout(location = 0) flat out float id;
    void main() { id = gl_VertexIndex; gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, -0.5, 1); }`;
  const fragment =
    "layout(location = 0) flat in float id; layout(location = 0) out vec2 c; void main() { c = vec2(id, gl_FragCoord.z); }";
  const image = target("R32G32_SFLOAT");
  const shaders = [shader("vertex", vertex), shader("fragment", fragment)];
  run(
    device.prepareDraw({
      shaders,
      bindings: [],
      count: 3,
      colors: [{ image }],
      depthMinusOneToOne: true,
      provokingLast: true,
    }),
  );
  expect([...floatsOf(image.read())]).toEqual([2, 0.25, 2, 0.25]);
});

test("a device that ran past a time limit refuses more work, and does not wait for the shader", () => {
  const busy = openVulkan();
  const source = `layout(binding = 0) buffer B { uint x; };
    void main() { uint y = x; for (uint i = 0u; i < 60000u; i++) y = y * y + i; x = y; }`;
  const prepared = busy.prepareDispatch({
    shader: shader("compute", source),
    groups: [500, 1, 1],
    bindings: bindings({ kind: "storage-buffer", buffer: busy.createBuffer(4) }),
  });
  expect(() => prepared.run(0.001)).toThrow(/still running/);
  expect(() => busy.createBuffer(4)).toThrow(/still busy/);
  busy.destroy();
});

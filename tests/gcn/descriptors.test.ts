import { expect, test } from "vitest";
import { GCN } from "../../src/guests/amd/index.js";
import { decodeImage } from "../../src/host/draw/known.js";
import { compile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { times } from "../../src/support/lists.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { gcn, image, rawBuffer, region, typedBuffer } from "../support/gcn.js";
import { acoGraphics, bytesOf, floatsOf, linkGlsl } from "../support/toolchain.js";

const [OUTPUT, DATA, TABLE] = [1 << 16, 2 << 16, 3 << 16];
const decoded = (words) => decodeImage(GCN.descriptors, words, "s0");

test.each([
  [1, 9, "R8_SRGB"],
  [4, 7, "R32_SFLOAT"],
  [6, 7, "B10G11R11_UFLOAT_PACK32"],
  [9, 0, "A2B10G10R10_UNORM_PACK32"],
  [12, 5, "R16G16B16A16_SINT"],
  [16, 0, "B5G6R5_UNORM_PACK16"],
  [20, 0, "X8_D24_UNORM_PACK32"],
  [34, 7, "E5B9G9R9_UFLOAT_PACK32"],
  [35, 9, "BC1_RGBA_SRGB_BLOCK"],
  [39, 1, "BC5_SNORM_BLOCK"],
  [40, 1, "BC6H_SFLOAT_BLOCK"],
  [41, 0, "BC7_UNORM_BLOCK"],
])("data format %i with number format %i is %s", (data, number, format) => {
  expect(decoded(image(DATA, 9, [4, 4], { data, number })).format).toBe(format);
});

test("a host is told an image's size, layers, pitch and tiling", () => {
  const words = image(DATA, 13, [100, 30, 8]);
  expect(decoded(words)).toMatchObject({ address: DATA, shape: "2d-array", size: [100, 30, 1], tiling: 0 });
  const tiled = words
    .with(3, words[3] ^ (8 << 20))
    .with(4, 7 | (127 << 13))
    .with(5, 2 | (5 << 13));
  expect(decoded(tiled)).toMatchObject({ baseLayer: 2, layers: 4, pitch: 128, tiling: 32 });
});

/** Four lanes each leave v1 as a float. */
function results(source, userData, memory, host) {
  const output = { address: OUTPUT, bytes: new Uint8Array(16) };
  const code = gcn(`${source}\nv_lshlrev_b32 v0, 2, v0\nbuffer_store_dword v1, v0, s[0:3], 0 offen\ns_endpgm`);
  const registers = [...rawBuffer(OUTPUT, 16), ...userData];
  const state = { isa: "gcn", workgroupSize: [4, 1, 1], rsrc2: registers.length << 1, userData: registers };
  const job = { shaders: [{ code, state }], groups: [1, 1, 1], memory: [output, ...memory] };
  return [...floatsOf(runJob(job, lavapipe(), { verifyEach: true, host }).contents.get(output))];
}

test.each([
  ["UNORM", 0, [0, 127 / 255, 128 / 255, 1]],
  ["SNORM", 1, [0, 1, -1, -1 / 127]],
  ["SSCALED", 3, [0, 127, -128, -1]],
  ["OpenGL's SNORM", 6, [1 / 255, 1, -1, -1 / 255]],
])("a buffer of bytes that are %s", (_, number, wanted) => {
  const load = "buffer_load_format_x v1, v0, s[4:7], 0 idxen";
  const found = results(load, typedBuffer(DATA, 1, 4, 1, number), [region(DATA, [0xff807f00])]);
  expect(found).toEqual(wanted.map((value) => expect.closeTo(value, 6)));
});

test("a multiply-add rounds twice, unless the host asks for it to be fused", () => {
  const source = "v_mov_b32 v2, 0x3f800001\nv_madak_f32 v1, v2, v2, 0xbf800002";
  expect(results(source, [], [])[0]).toBe(0);
  expect(results(source, [], [], { fuseMultiplyAdd: true })[0]).toBe(2 ** -46);
});

test("the sine of a constant's fraction", () => {
  expect(results("v_fract_f32 v1, 0x3fa00000\nv_sin_f32 v1, v1", [], [])[0]).toBeCloseTo(1, 4);
});

const counting = (address) => ({ address, bytes: bytesOf(Float32Array.from(times(64, (index) => index))) });
const FLOATS = { data: 4, number: 7 };
/** Lane n reads at (n, 1, 2), as far as the image has those axes. */
const ADDRESSES = "v_mov_b32 v4, v0\nv_mov_b32 v5, 1\nv_mov_b32 v6, 2\nv_mov_b32 v7, 0";
const SHAPES = [
  ["1d", image(DATA, 8, [4], FLOATS), "", 0],
  ["2d", image(DATA, 9, [4, 4], FLOATS), "", 4],
  ["3d", image(DATA, 10, [4, 4, 4], FLOATS), "", 36],
  ["1d array", image(DATA, 12, [4, 1, 3], { ...FLOATS, layers: 3 }), "da", 4],
  ["2d array", image(DATA, 13, [4, 2, 3], { ...FLOATS, layers: 3 }), "da", 20],
];

test.each(SHAPES)("one instruction reads a %s image, if the descriptor says so", (_, words, flag, first) => {
  const found = results(`${ADDRESSES}\nimage_load v1, v[4:7], s[4:11] dmask:1 unorm ${flag}`, words, [counting(DATA)]);
  expect(found).toEqual(times(4, (lane) => first + lane));
});

test.each([0, 1, 2])("a shader picks image %i from a table of several shapes", (index) => {
  const source = `${ADDRESSES}
    s_min_u32 s6, s6, 2
    s_lshl_b32 s6, s6, 5
    s_load_dwordx8 s[8:15], s[4:5], s6
    image_load v1, v[4:7], s[8:15] dmask:1 unorm`;
  const places = times(3, (slot) => DATA + 256 * slot);
  const table = region(
    TABLE,
    places.flatMap((address, slot) => SHAPES[slot][1].with(0, address >> 8)),
  );
  const found = results(source, [TABLE, 0, index], [table, ...places.map(counting)]);
  expect(found).toEqual(times(4, (lane) => SHAPES[index][3] + lane));
});

const shapesIn = (code) =>
  compile(code, { state: { isa: "gcn" } }).reflection.separate_images.map(({ shape }) => shape);

test.each([
  ["2d", "sampler2D", "texture(t, at.xy) * at.z + textureLod(t, at.zw, at.x)"],
  ["3d", "sampler3D", "texture(t, at.xyz)"],
  ["3d", "sampler3D", "textureLod(t, at.xyz, at.w)"],
  ["cube", "samplerCube", "texture(t, at.xyz)"],
  ["2d-array", "sampler2DArray", "texture(t, at.xyz)"],
])("with no descriptor, the code shows a %s image: %s", (shape, type, lookup) => {
  const { vert, frag } = linkGlsl({
    vert: "#version 450\nlayout(location = 0) in vec4 p; layout(location = 0) out vec4 at; void main() { gl_Position = at = p; }",
    frag: `#version 450
      layout(binding = 0) uniform ${type} t; layout(location = 0) in vec4 at; layout(location = 0) out vec4 colour;
      void main() { colour = ${lookup}; }`,
  });
  expect(shapesIn(acoGraphics(vert, frag, { family: "bonaire" }).fragment.code)).toEqual([shape]);
});

test("a number that was left in the next register is no third coordinate", () => {
  const code = gcn(`v_mov_b32 v2, 3
    image_sample v[0:3], v[0:3], s[4:11], s[12:15] dmask:15
    exp mrt0 v0, v1, v2, v3 done vm
    s_endpgm`);
  expect(shapesIn(code)).toEqual(["2d"]);
});

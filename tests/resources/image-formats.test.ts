/** Images whose format the host lacks, which the shader converts. */
import { describe, expect, test } from "vitest";
import { texelFormat } from "../../src/guests/amd/descriptors/formats.js";
import { encodeImage, RDNA2_LAYOUTS } from "../../src/guests/amd/descriptors/layouts.js";
import { texelBytes } from "../../src/host/texel-format.js";
import { compile, compileToWgsl, resolveBindings } from "../../src/index.js";
import { eachLane, INPUT, runAssembly } from "../support/guest-memory.js";
import { compare, imageOf, LANES, LINEAR, RGBA8, sampled } from "../support/image-kernels.js";
import { assemble, bytesOf, floatsOf } from "../support/toolchain.js";

const prefix = (format) => (format.includes("UINT") ? "u" : format.includes("SINT") ? "i" : "");
const lacking = (missingFormats) => ({ profile: { missingFormats } });

describe("what is converted agrees with lavapipe's own", () => {
  test("loads", () => {
    const formats = `R8G8B8A8_SRGB R16G16_SNORM R16G16B16A16_SINT R8G8_UINT R32G32_SFLOAT B10G11R11_UFLOAT_PACK32
      E5B9G9R9_UFLOAT_PACK32 B5G6R5_UNORM_PACK16 A2B10G10R10_UINT_PACK32`.split(/\s+/);
    const { reflection } = compare(
      formats.map((format, n) => [
        `uniform ${prefix(format)}sampler2D t${n}`,
        sampled("2d", [8, 4, 1], { swizzle: n & 1 ? "rgba" : "gr1b" }, format, {}),
      ]),
      formats.map((_, n) => `texelFetch(t${n}, ivec2(i & 7, i >> 3), 0)`),
      // lavapipe approximates the curve of sRGB.
      { host: lacking(formats), tolerance: 0.002 },
    );
    expect(reflection.separate_images.map(({ guestFormat }) => guestFormat).sort()).toEqual(formats.toSorted());
  });

  test("stores", () => {
    const layouts = {
      R8_SNORM: "r8_snorm",
      R16G16_SFLOAT: "rg16f",
      R16G16B16A16_UINT: "rgba16ui",
      A2B10G10R10_UNORM_PACK32: "rgb10_a2",
    };
    const formats = Object.keys(layouts);
    const value = (format) => (prefix(format) ? "uvec4(abs(p) * 200)" : "round(p * 20) / 16 + 1.0 / 64");
    const { reflection } = compare(
      formats.map((format, n) => [
        `layout(${layouts[format]}) uniform ${prefix(format)}image2D t${n}`,
        { storageImage: imageOf("2d", format, [LANES - 4, 1, 1]) },
      ]),
      formats.map(
        (format, n) =>
          `imageLoad(t${n}, ivec2(i % 28, 0)) * float(i < 28)); imageStore(t${n}, ivec2(i, 0), ${value(format)}); (p`,
      ),
      { host: { profile: { missingStorageFormats: formats } } },
    );
    expect(reflection.images.every(({ converted }) => converted)).toBe(true);
  });

  // lavapipe has one level of detail for each four lanes.
  test("sampling", () => {
    const format = "R16G16B16A16_UNORM";
    const bordered = { ...LINEAR, wrap: ["clamp-to-border", "mirror-clamp-to-edge", "repeat"], border: "opaque-white" };
    const biased = { minFilter: "linear", lodBias: 0.75, minLod: 0.25, maxLod: 1.75 };
    const { reflection } = compare(
      [
        ["uniform sampler1DArray a", sampled("1d-array", [16, 1, 1], { levels: 3, layers: 3 }, format)],
        ["uniform sampler2D b", sampled("2d", [12, 8, 1], { levels: 4, swizzle: "bg1r" }, format)],
        ["uniform sampler3D c", sampled("3d", [4, 4, 4], { levels: 2 }, format, bordered)],
        ["uniform sampler2D d", sampled("2d", [8, 8, 1], { levels: 4 }, format, biased)],
        ["uniform samplerCubeArray e", sampled("cube-array", [32, 32, 1], { layers: 12 }, format)],
      ],
      [
        "textureLodOffset(a, vec2(p.x, 2 * p.y + 1), (i >> 2) / 3.0, -3)",
        "textureLod(b, 2 * p.xy, (i >> 2) / 2.5)",
        "textureGrad(b, p.xy, vec2(1.0 / 6, 0), vec2(0, 0.25))",
        "textureGatherOffset(b, p.xy, ivec2(i & 3, -(i >> 3)), 1)",
        "textureLod(c, 1.2 * p.xyz, (i >> 2) / 6.0)",
        "textureLod(d, p.xy + 0.5, (i >> 2) / 3.0 - 1)",
        "textureLod(e, vec4(p.xyz, i & 1), 0)",
        "textureLod(e, vec4(sign(p.x), 0.99 * sign(p.y), p.z / 2, 1), 0)",
        "textureSize(b, 1), textureSize(e, 0).z, textureQueryLevels(c)",
      ],
      { host: lacking([format]), tolerance: 0.012 },
    );
    expect(reflection.separate_samplers).toEqual([]);
  });
});

/** A row of eight texels of a format, by its number. */
function row(code, selects = 0xfac) {
  const words = encodeImage({ address: INPUT, shape: "2d", format: RGBA8, size: [8, 1, 1] });
  return words.with(1, ((words[1] & 0xe00f_ffff) | (code << 20)) >>> 0).with(3, ((words[3] & ~0xfff) | selects) >>> 0);
}
const PLACE = "v_mov_b32 v10, v0\nv_mov_b32 v11, 0";
const LOAD = `${PLACE}\nimage_load v[1:4], v[10:11], s[4:11] dmask:15 dim:SQ_RSRC_IMG_2D unorm`;
const load = (code, words, more) =>
  runAssembly(LOAD, {
    userData: row(code),
    memory: [[INPUT, Uint32Array.from({ length: 32 }, (_, i) => words[i % words.length])]],
    results: 4,
    on: "interpreter",
    ...more,
  });
const asFloats = (words) => [...floatsOf(bytesOf(Uint32Array.from(words)))];

test.each([
  ["11_11_10_SSCALED", 40, [(0x7ff << 21) | (5 << 10) | 0x200], [-512, 5, -1, 1]],
  ["10_10_10_2_UNORM", 44, [(1023 << 22) | (1023 << 2) | 3], [1, 1, 0, 1]],
  ["6E4", 131, [(3 << 30) | (1023 << 20) | (1 << 10) | (7 << 6)], [1, 2 ** -12, 508, 1]],
  ["7E3", 285, [(1023 << 20) | (1 << 10) | (3 << 7)], [1, 2 ** -9, 31.875, 0]],
  ["5_5_5_1", 135, [0x07c1], [1, 0, 1, 0]],
  ["4_4", 137, [0xf0], [0, 1, 0, 1]],
  ["24_8_UNORM", 143, [0xffffff00], [0, 1, 0, 1]],
  ["10_IN_16_16", 281, [0x003fffc0], [1, 0, 0, 1]],
])("a texel of %s", (_, code, words, wanted) => {
  expect(asFloats(load(code, words).lanes[0])).toEqual(wanted);
});

test("two texels of 4:2:2 share red and blue", () => {
  expect(load(149, [0x04030201]).lanes).toEqual(eachLane((lane) => [1, lane & 1 ? 4 : 2, 3, 1]));
  expect(load(153, [0x04030201]).lanes).toEqual(eachLane((lane) => [2, lane & 1 ? 3 : 1, 4, 1]));
});

test("storing what was loaded gives the same texels back, in every format that has single texels", () => {
  const copy = `${LOAD}\nv_add_nc_u32 v10, 4, v10\nimage_store v[1:4], v[10:11], s[4:11] dmask:15 dim:SQ_RSRC_IMG_2D unorm`;
  const hasSingle = (format) => format.channels.length > 0 && texelBytes(format) !== 12 && !(format.starts?.length > 1);
  const changed = [...RDNA2_LAYOUTS.imageFormats.all.keys()]
    .filter(texelFormat)
    .filter((code) => hasSingle(texelFormat(code)))
    .filter((code) => {
      const format = texelFormat(code);
      const bytes = texelBytes(format);
      const texels = Uint8Array.from({ length: 128 }, (_, i) => (i < 4 * bytes ? 0x11 + ((i * 37) & 0x2a) : 0));
      const job = { userData: row(code), results: 4, on: "interpreter" };
      const [stored] = runAssembly(copy, {
        ...job,
        state: { workgroupSize: [4, 1, 1] },
        memory: [[INPUT, texels]],
      }).memory;
      const { lanes } = runAssembly(LOAD, { ...job, memory: [[INPUT, stored]] });
      return `${lanes.slice(0, 4)}` !== `${lanes.slice(4)}` || stored.subarray(4 * bytes).every((byte) => byte === 0);
    });
  expect(changed).toEqual([]);
});

test.each([
  [156, [0x80, 0]],
  [159, [0x10, 0]],
  [160, [0x8810, 0]],
  [161, [0x3210, 0]],
  [166, [0x76543210, 0]],
  [168, [0x76543210, 0x88888888]],
])("FMASK of format %i gives each sample its own fragment, and needs no memory", (code, wanted) => {
  const { lanes, reflection } = load(code, [], { memory: [] });
  expect(lanes).toEqual(eachLane(() => [...wanted, 0, 1]));
  expect(reflection.separate_images).toEqual([]);
});

describe("a shader that is built for a format", () => {
  const code = assemble(`${LOAD}\nglobal_store_dwordx4 v0, v[1:4], s[0:1]\ns_endpgm`);
  const inputs = (format, selects) => ({ userData: [0, 0, 0, 0, ...row(format, selects)] });
  const state = (format) => ({ isa: "rdna2", stage: "compute", rsrc2: 24, ...inputs(format) });
  const built = (format) => compile(code, { state: state(format) }).reflection;

  test.each([
    [41, 42],
    [41, 20],
    [20, 41],
    [20, 161],
    [161, 166],
  ])("%i is stale for %i", (first, second) => {
    expect(resolveBindings(built(first), inputs(first)).stale).toEqual([]);
    expect(resolveBindings(built(first), inputs(second)).stale).not.toEqual([]);
  });

  test("binds the bits, and is stale for another swizzle", () => {
    const [{ resource, elements }] = resolveBindings(built(41), inputs(41)).images;
    expect([resource.format, elements[0].decoded.format]).toEqual(["R32_UINT", "R32_UINT"]);
    expect(resolveBindings(built(41), inputs(41, 0x924)).stale).toEqual([expect.stringContaining("channelSelect")]);
  });

  test("is stale for one that its host lacks", () => {
    const reflection = compile(code, { state: state(56), host: lacking(["R16_UNORM"]) }).reflection;
    expect(resolveBindings(reflection, inputs(22)).stale).toEqual([]);
    expect(resolveBindings(reflection, inputs(7)).stale).toEqual([expect.stringContaining("R16_UNORM")]);
    expect(compileToWgsl(code, { state: state(7) }).wgsl).toContain("texture_2d<u32>");
  });

  test("is refused where neither the host nor the shader can read it", () => {
    const host = lacking(["BC7_UNORM_BLOCK"]);
    expect(() => compile(code, { state: state(181), host })).toThrow("BC7_UNORM_BLOCK, which the host's images lack");
  });
});

describe("64-bit atomics", () => {
  const OLD = 0x1_8000_0005n;
  const [GIVEN, DOUBLE] = [0xffff_fffe_8000_0007n, 0x4000_0000_0000_0000n];
  const halves = (value) => [Number(value & 0xffff_ffffn), Number(BigInt.asUintN(64, value) >> 32n)];
  const run = (name, operands, format = 62) => {
    const moves = operands.flatMap(halves).map((word, i) => `v_mov_b32 v${i + 1}, ${word}`);
    const [last, dmask] = operands.length === 2 ? [4, 15] : [2, 3];
    const atomic = `image_atomic_${name} v[1:${last}], v[10:11], s[4:11] dmask:${dmask} dim:SQ_RSRC_IMG_2D unorm glc`;
    const memory = [[INPUT, Uint32Array.from(eachLane(() => halves(OLD)).flat())]];
    return runAssembly([PLACE, ...moves, atomic].join("\n"), {
      userData: row(format),
      memory,
      results: 2,
      on: "interpreter",
    });
  };

  test.each([
    ["swap", [GIVEN], GIVEN],
    ["cmpswap", [GIVEN, OLD], GIVEN],
    ["cmpswap", [GIVEN, OLD + (1n << 32n)], OLD],
    ["add", [GIVEN], OLD + GIVEN],
    ["sub", [GIVEN], OLD - GIVEN],
    ["smin", [GIVEN], GIVEN],
    ["umin", [GIVEN], OLD],
    ["smax", [GIVEN], OLD],
    ["umax", [GIVEN], GIVEN],
    ["and", [GIVEN], OLD & GIVEN],
    ["or", [GIVEN], OLD | GIVEN],
    ["xor", [GIVEN], OLD ^ GIVEN],
    ["inc", [GIVEN], OLD + 1n],
    ["dec", [GIVEN], OLD - 1n],
    ["fmin", [DOUBLE], OLD],
    ["fmax", [DOUBLE], DOUBLE],
    ["fcmpswap", [DOUBLE, OLD], DOUBLE],
  ])("%s", (name, operands, wanted) => {
    const { lanes, memory } = run(name, operands);
    expect(lanes).toEqual(eachLane(() => halves(OLD)));
    expect([...new Uint32Array(memory[0].slice().buffer)]).toEqual(eachLane(() => halves(wanted)).flat());
  });

  test("need a host that has them", () => {
    const code = assemble("image_atomic_add v[1:2], v[0:1], s[0:7] dmask:3 dim:SQ_RSRC_IMG_2D unorm\ns_endpgm");
    const state = { isa: "rdna2", stage: "compute" };
    expect(compile(code, { state }).reflection.needs.features).toContain("shaderImageInt64Atomics");
    const host = { profile: { features: { shaderImageInt64Atomics: false } } };
    expect(() => compile(code, { state, host })).toThrow("shaderImageInt64Atomics");
  });

  test("need texels of that size", () => {
    expect(() => run("add", [GIVEN], 20)).toThrow(
      "an atomic of 64 bits is used on the image at s4, whose format is R32_UINT",
    );
  });
});

/** The fields of samplers and images that a host's own lack. */
import { describe, expect, test } from "vitest";
import { encodeImage, encodeSampler, IMAGE_FIELDS, SAMPLER_FIELDS } from "../../src/guests/amd/descriptors/layouts.js";
import { RDNA2 } from "../../src/guests/amd/index.js";
import { Decoder } from "../../src/guests/amd/isa/decode.js";
import { decodeSampler } from "../../src/host/draw/known.js";
import { compile, compileToWgsl, resolveBindings } from "../../src/index.js";
import { INPUT, pointer, runAssembly, TABLE } from "../support/guest-memory.js";
import { compare, sampled } from "../support/image-kernels.js";
import { assemble, bytesOf, floatsOf } from "../support/toolchain.js";

function withFields(words, layout, fields) {
  const changed = [...words];
  for (const [name, value] of Object.entries(fields)) {
    const [word, offset, bits] = layout[name];
    changed[word] = ((changed[word] & ~((2 ** bits - 1) << offset)) | (value << offset)) >>> 0;
  }
  return changed;
}
const samplerWith = (fields) =>
  withFields(encodeSampler({ magFilter: "linear", minFilter: "linear" }), SAMPLER_FIELDS, fields);
const imageWith = (image, fields = {}) =>
  withFields(
    encodeImage({ address: INPUT, shape: "2d", format: "R32_SFLOAT", size: [4, 1, 1], ...image }),
    IMAGE_FIELDS,
    fields,
  );

/** Three levels of one row, then a colour for borders. */
const TEXELS = Float32Array.of(8, 16, 4, 32, 100, 200, 1000, 0, 64, 0, 0, 0);
const bits = (value) => new Uint32Array(Float32Array.of(value).buffer)[0];
const asFloats = (words) => [...floatsOf(bytesOf(Uint32Array.from(words)))];

/** Lane n samples at `first + n * step` texels along the row. */
function sampleRow(
  first,
  step,
  sampler,
  { image = imageWith(), texels = TEXELS, name = "sample_lz", rest = [0.5], dim = "2D", ...job } = {},
) {
  const source = `
    v_cvt_f32_u32 v10, v0
    v_mul_f32 v10, ${bits(step / 4)}, v10
    v_add_f32 v10, ${bits(first / 4)}, v10
    ${rest.map((value, i) => `v_mov_b32 v${11 + i}, ${bits(value)}`).join("\n")}
    image_${name} ${name.includes("gather") ? "v[1:4]" : "v1"}, v[10:${10 + rest.length}], s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_${dim}`;
  return asFloats(runAssembly(source, { userData: [...image, ...sampler], memory: [[INPUT, texels]], ...job }).lanes);
}

describe.each(["lavapipe", "interpreter"])("on %s", (on) => {
  test.each([
    ["the minimum", { reduction: 1 }, [0, 0.5], [8, 8, 8, 16, 4, 4, 4, 32]],
    ["the maximum", { reduction: 2 }, [0, 0.5], [8, 8, 16, 16, 16, 4, 32, 32]],
    ["half a border", { wrapU: 4 }, [-2, 1], [4, 4, 4, 12, 10, 18, 16, 16]],
    ["mirroring once to half a border", { wrapU: 5 }, [-6, 1], [16, 16, 16, 18, 10, 12, 8, 12]],
    ["mirroring once to a border", { wrapU: 7 }, [-6, 1], [0, 0, 16, 18, 10, 12, 8, 12]],
    ["weights of one bit", { coarseWeights: 1 }, [0.5, 0.25], [8, 8, 12, 12, 16, 16, 10, 10]],
    ["a border from the table", { wrapU: 6, border: 3, borderIndex: 2 }, [-2, 1], [64, 64, 36, 12, 10, 18, 48, 64]],
  ])("%s", (_, fields, [first, step], wanted) => {
    expect(sampleRow(first, step, samplerWith(fields), { on, state: { borderColors: INPUT } })).toEqual(wanted);
  });
});

test("a border from a table that the job lacks is an error", () => {
  expect(() => sampleRow(0, 1, samplerWith({ wrapU: 6, border: 3 }))).toThrow("entry 0 of the table of colours");
});

test("a reduction takes both levels, and integers", () => {
  const image = imageWith({ levels: 3 });
  const sampler = samplerWith({ reduction: 2, mipFilter: 2 });
  expect(sampleRow(0.5, 0, sampler, { image, name: "sample_l", rest: [0.5, 0.25] })[0]).toBe(100);
  const integers = imageWith({ format: "R32_UINT" });
  expect(sampleRow(1, 1, samplerWith({ reduction: 1 }), { image: integers }).slice(0, 3)).toEqual([8, 4, 4]);
});

test("an image's least level holds for samples, and gathers follow the sampler's", () => {
  const image = imageWith({ levels: 3 }, { minLod: 384 });
  expect(sampleRow(1, 0, samplerWith({ mipFilter: 2 }), { image })[0]).toBe(550);
  const job = { image: imageWith({ levels: 3 }), name: "gather4_l", rest: [0.5, 2] };
  expect(sampleRow(2, 0, samplerWith({ maxLod: 256 }), job)[0]).toBe(100);
});

test("an anisotropic filter takes its taps along the longer gradient", () => {
  const gradients = [0.5, 0, 0, 0.001].map((value, i) => `v_mov_b32 v${10 + i}, ${bits(value)}`).join("\n");
  const source = `${gradients}\nv_mov_b32 v14, 0.5\nv_mov_b32 v15, 0.5
    image_sample_d v1, v[10:15], s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_2D`;
  const run = (minFilter) => {
    const userData = [...imageWith({ levels: 3 }), ...samplerWith({ wrapU: 4, anisotropy: 2, minFilter })];
    return asFloats(runAssembly(source, { userData, memory: [[INPUT, TEXELS]] }).lanes)[0];
  };
  expect([run(1), run(3)]).toEqual([150, 10]);
});

test("an image is looked up in its own shape, whatever the instruction's", () => {
  expect(sampleRow(1, 0, samplerWith({}), { image: imageWith({ shape: "1d" }) })[0]).toBe(12);
});

test("an opaque black border goes through the image's order of channels", () => {
  const outside = (borderOrder) =>
    sampleRow(-2, 0, samplerWith({ wrapU: 6, border: 1 }), { image: imageWith({}, { borderOrder }) })[0];
  expect([outside(0), outside(3)]).toEqual([0, 1]);
});

test("slices have a filter of their own", () => {
  const job = { image: imageWith({ shape: "3d", size: [4, 1, 2] }), dim: "3D", rest: [0.5, 0.5] };
  expect(sampleRow(1, 0, samplerWith({}), job)[0]).toBe(81);
  expect(sampleRow(1, 0, samplerWith({ sliceFilter: 1 }), job)[0]).toBe(150);
});

test("a coordinate that counts texels is rounded first, unless the sampler truncates", () => {
  const sampler = (truncates) => samplerWith({ unnormalized: 1, magFilter: 0, minFilter: 0, truncates });
  expect([0, 1].map((truncates) => sampleRow(4 * 0.999, 0, sampler(truncates))[0])).toEqual([16, 8]);
});

test.each([
  ["R8G8B8A8_UNORM", { degamma: 1 }, 0.2159],
  ["R8_UNORM", { degamma: 1 }, 0.2159],
  ["R8G8B8A8_SRGB", { skipDegamma: 1 }, 128 / 255],
  ["R16_UNORM", { degamma: 1 }, 0x8080 / 0xffff],
])("%s with %o", (format, fields, wanted) => {
  const job = { image: imageWith({ format }), texels: new Uint8Array(16).fill(128) };
  expect(sampleRow(1, 0, samplerWith(fields), job)[0]).toBeCloseTo(wanted, 2);
});

test("gamma is taken off compressed texels, and before the filter", () => {
  const blocks = {
    image: imageWith({ format: "BC1_RGBA_UNORM_BLOCK", size: [4, 4, 1] }),
    texels: Uint32Array.of(0x8000, 0),
  };
  expect(sampleRow(1, 0, samplerWith({ degamma: 1 }), blocks)[0]).toBeCloseTo(0.23, 1);
  const steps = { image: imageWith({ format: "R8_UNORM" }), texels: Uint8Array.of(0, 255, 0, 0) };
  expect(sampleRow(1, 0, samplerWith({ degamma: 1 }), steps)[0]).toBe(0.5);
});

test("depths are compared in the shader as lavapipe compares them", () => {
  const sampler = {
    compare: "less",
    magFilter: "linear",
    minFilter: "linear",
    wrap: ["clamp-to-border", "repeat", "repeat"],
  };
  const { reflection } = compare(
    [["uniform sampler2DShadow a", sampled("2d", [8, 8, 1], {}, "D32_SFLOAT", sampler)]],
    ["textureLod(a, vec3(p.xy, abs(p.z)), 0)", "textureGather(a, p.xy, abs(p.z))"],
    { host: { profile: { basicSampling: true } }, tolerance: 0.01 },
  );
  expect(reflection.separate_samplers).toEqual([]);
});

test("a host's sampler is told of the second bias, of rounding before the clamp, and of anisotropy", () => {
  const fields = { lodBias: 256, secondBias: 56, roundsBeforeClamp: 1, minLod: 448, maxLod: 704, anisotropy: 3 };
  expect(decodeSampler(RDNA2.descriptors, samplerWith(fields), false)).toMatchObject({
    lodBias: 0.5,
    minLod: 1.25,
    maxLod: 2.25,
    maxAnisotropy: 1,
  });
  expect(decodeSampler(RDNA2.descriptors, samplerWith({ anisotropy: 3, minFilter: 3 }), false).maxAnisotropy).toBe(8);
});

describe("stale", () => {
  const program = (before, name = "image_sample v1, v[0:1]") =>
    assemble(
      `${before}\n${name}, s[4:11], s[12:15] dmask:1 dim:SQ_RSRC_IMG_2D\nexp mrt0 v1, off, off, off done vm\ns_endpgm`,
    );
  const inputs = (fields, image = imageWith()) => ({
    userData: [...pointer(TABLE), 0, 0, ...image, ...samplerWith(fields)],
  });
  const state = (more) => ({
    isa: "rdna2",
    stage: "fragment",
    rsrc2: 32,
    psInputAddr: 0x300,
    psInputEna: 0x300,
    ...more,
  });
  const { reflection } = compile(program(""), { state: state(inputs({})) });

  test.each(["reduction", "degamma", "skipDegamma", "coarseWeights", "unnormalized"])("sees %s", (field) => {
    expect(resolveBindings(reflection, inputs({ [field]: 1 })).stale).toEqual([expect.stringContaining(field)]);
  });

  test("sees the wraps and the least level that the host lacks, and nothing that it has", () => {
    expect(resolveBindings(reflection, inputs({ wrapV: 5 })).stale).toHaveLength(1);
    expect(resolveBindings(reflection, inputs({}, imageWith({}, { minLod: 3 }))).stale).toHaveLength(1);
    expect(
      resolveBindings(reflection, inputs({ wrapU: 6, wrapV: 1, magFilter: 0, lodBias: 9, border: 2 })).stale,
    ).toEqual([]);
  });

  test("WGSL has what WebGPU's samplers lack", () => {
    expect(compileToWgsl(program(""), { state: state(inputs({})) }).wgsl).toContain("textureSample(");
    expect(compileToWgsl(program(""), { state: state(inputs({ wrapU: 6 })) }).wgsl).toContain("textureLoad(");
  });

  test("each of the PS5's adjusted lookups is its plain form, unless the sampler adjusts", () => {
    const forms = ["", "_c"].flatMap((c) =>
      ["", "_b"].flatMap((b) => ["", "_cl"].flatMap((cl) => ["", "_o"].map((o) => c + b + cl + o))),
    );
    for (const [name, data] of [
      ["sample", "v1"],
      ["gather4", "v[1:4]"],
    ]) {
      for (const form of forms) {
        const plain = program("", `image_${name}${form} ${data}, v[0:${form.split("_").length}]`);
        const adjusted = plain.with(0, plain[0] | 1);
        expect(new Decoder(adjusted, "gfx1013").decode(0).name).toBe(`image_${name}${form}_a`);
        const spirv = (code, fields = {}) => compile(code, { state: state(inputs(fields)) }).spirv;
        expect(spirv(adjusted)).toEqual(spirv(plain));
        if (form === "") expect(() => spirv(adjusted, { adjusts: 1 })).toThrow("adjusts derivatives");
      }
    }
  });
});

describe("the slots of a table may differ", () => {
  const source = `
    v_and_b32 v5, 3, v0
    v_mov_b32 v10, 0x3e800000
    v_mov_b32 v11, 0.5
    s_mov_b32 s20, exec_lo
    top:
    v_readfirstlane_b32 s6, v5
    v_cmp_eq_u32 vcc_lo, s6, v5
    s_and_saveexec_b32 s21, vcc_lo
    s_mul_i32 s6, s6, 48
    s_load_dwordx8 s[8:15], s[4:5], s6
    s_load_dwordx4 s[16:19], s[4:5], s6 offset:32
    image_sample_lz v1, v[10:11], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D
    s_xor_b32 exec_lo, exec_lo, s21
    s_cbranch_execnz top
    s_mov_b32 exec_lo, s20`;
  const plain = [...imageWith(), ...samplerWith({})];
  const tableOf = (...last) => Uint32Array.from([plain, plain, plain, ...last].slice(-4).flat());
  const run = (table) =>
    runAssembly(source, {
      userData: pointer(TABLE),
      memory: [
        [INPUT, TEXELS],
        [TABLE, table],
      ],
    });
  const nearest = samplerWith({ magFilter: 0, minFilter: 0 });
  const others = [
    ["reduction", [...imageWith(), ...samplerWith({ reduction: 2 })], bits(16)],
    ["format", [...imageWith({ format: "R32_UINT" }), ...nearest], bits(16)],
    ["format", [...imageWith({ format: "B11G11R10_UINT_PACK32", swizzle: "bbbb" }), ...nearest], bits(16) >>> 21],
  ];

  test("and each is read in its own way", () => {
    const { lanes } = run(tableOf(...others.map(([, slot]) => slot)));
    expect(lanes.slice(0, 4)).toEqual([bits(12), ...others.map(([, , wanted]) => wanted)]);
  });

  test("and stale sees a later one change", () => {
    const { reflection } = run(tableOf(plain));
    const staleWith = (table) => {
      const readMemory = (address, length) => bytesOf(table).subarray(address - TABLE, address - TABLE + length);
      return resolveBindings(JSON.parse(JSON.stringify(reflection)), {
        userData: [0, 0, 32, 0x31016fac, ...pointer(TABLE)],
        readMemory,
      }).stale;
    };
    expect(staleWith(tableOf([...imageWith({ format: "R16_UNORM" }), ...nearest]))).toEqual([]);
    for (const [field, slot] of others) expect(staleWith(tableOf(slot))).toEqual([expect.stringContaining(field)]);
  });
});

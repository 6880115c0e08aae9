/** Textures whose layout the host lacks, and surfaces that are accessed in another size than their texels'. */
import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { bankReader, GuestMemory } from "../../src/formats/memory.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { f32FromBits, f32ToBits } from "../../src/ir/bits.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";
import { failureOf, programOf, runRows } from "../support/maxwell.js";

const [SNORM, UNORM, UINT] = [1, 2, 4];
const POOL = 0x1000;
const BYTES = Uint8Array.from({ length: 64 }, (_, at) => (at * 157 + 41) ^ (at >> 2));
const LINEAR = [{ slot: 0, magFilter: "linear", minFilter: "linear", wrap: ["repeat", "clamp-to-border", "repeat"] }];

/** Of a 2D texture that is four texels wide, unless it says otherwise. */
function header(layout, { types = [UNORM, UNORM, UNORM, UNORM], swizzle = "rgba", srgb = 0, width = 4 } = {}) {
  const inThrees = (values) => values.reduce((bits, value, at) => bits | (value << (3 * at)), 0);
  const sources = [...swizzle].map((source) => "0?rgba?1".indexOf(source));
  const first = layout | (inThrees(types) << 7) | (inThrees(sources) << 19);
  return {
    address: POOL,
    bytes: bytesOf(Uint32Array.of(first, 0, 0, 0, (1 << 23) | (srgb << 22) | (width - 1), 1 << 31, 0, 0)),
  };
}

function stateWith(region) {
  const memory = new GuestMemory([region]);
  const readConstantBank = bankReader(new Map([0, 2].map((bank) => [bank, new Uint8Array(16)])));
  return {
    isa: "maxwell",
    stage: "compute",
    texturePool: POOL,
    readMemory: (...at) => memory.read(...at),
    readConstantBank,
  };
}

const imageOf = (format, more) => ({ slot: 0, dimension: "2d", format, size: [4, 2, 1], ...more });
const filled = (format, texelBytes, more) => imageOf(format, { bytes: BYTES.slice(0, 8 * texelBytes), ...more });
const run = (body, rows, image, more) => runRows(body, rows, { images: [image], banks: { 2: [0] }, ...more });
const described = (region) => ({ memory: [region], state: { texturePool: POOL } });
const near = (rows) => rows.map((row) => row.map((word) => expect.closeTo(f32FromBits(word), 1.7)));
const floatsIn = (rows) => rows.map((row) => row.map(f32FromBits));

const FETCH = "TLD.2D.LZ R8, R0, RZ, 0xf, PT, 0x0";
const SAMPLE = "TEX.2D.LZ R8, R0, RZ, 0xf, PT, 0x0";
const TEXELS = Array.from({ length: 8 }, (_, at) => [at & 3, at >> 2]);
const PLACES = TEXELS.map(([x, y]) => [0.31 * x - 0.05, 0.4 + 0.45 * y].map(f32ToBits));

describe("a converted texture agrees with lavapipe's own", () => {
  test.each([
    ["A4B4G4R4", 18, "gbar", "B4G4R4A4_UNORM_PACK16"],
    ["A5B5G5R1", 19, "abgr", "R5G5B5A1_UNORM_PACK16"],
    ["A1B5G5R5", 20, "bgra", "A1R5G5B5_UNORM_PACK16"],
  ])("in the layout %s", (_, layout, swizzle, format) => {
    for (const [body, rows] of [
      [FETCH, TEXELS],
      [SAMPLE, PLACES],
      ["TLD4.2D.G R8, R0, RZ, 0xf, PT, 0x0", PLACES],
    ]) {
      const found = run(body, rows, filled("R16_UINT", 2), {
        samplers: LINEAR,
        ...described(header(layout, { swizzle })),
      });
      expect(floatsIn(found)).toEqual(near(run(body, rows, filled(format, 2), { samplers: LINEAR })));
    }
  });

  test.each([
    ["R8G8B8A8_SRGB", 4],
    ["R16G16_SNORM", 4],
    ["B5G6R5_UNORM_PACK16", 2],
  ])("where the profile lacks %s", (format, bytes) => {
    const image = filled(format, bytes, { swizzle: "gr1b" });
    const found = run(SAMPLE, PLACES, image, { samplers: LINEAR, host: { profile: { missingFormats: [format] } } });
    expect(found.shader.reflection.separate_images).toMatchObject([{ guestFormat: format, converted: true }]);
    expect(floatsIn(found)).toEqual(near(run(SAMPLE, PLACES, image, { samplers: LINEAR })));
  });

  test("as a surface", () => {
    const format = "A2B10G10R10_UNORM_PACK32";
    const body = "SULD.P.2D R8, R0, 0x0, 0xf; SUST.P.2D R0, R4, 0x0, 0xf";
    const rows = TEXELS.map(([x, y]) => [x, y, 0, 0, ...[x / 3, 0.2 + y, -1, x / 3].map(f32ToBits)]);
    const image = filled(format, 4);
    const [own, found] = [[], [format]].map((missingStorageFormats) =>
      run(body, rows, image, { host: { profile: { missingStorageFormats } } }),
    );
    expect(found.shader.reflection.images).toMatchObject([{ converted: true }]);
    expect(floatsIn(found)).toEqual(near(own));
    expect(found.contents.get(image)).toEqual(own.contents.get(image));
  });
});

test.each([
  ["G4R4", header(30), "R8_UINT", [0, 0x3a], [10 / 15, 3 / 15, 0, 1]],
  ["B6G5R5", header(22), "R16_UINT", [0, 0, 0x41, 0x0c], [1 / 31, 2 / 31, 3 / 63, 1]],
  [
    "B6G5R5 with signs",
    header(22, { types: [SNORM, SNORM, UNORM] }),
    "R16_UINT",
    [0, 0, 0x5f, 0x0c],
    [-1 / 15, 2 / 15, 3 / 63, 1],
  ],
  [
    "G8R8 in sRGB, whose second channel is linear,",
    header(24, { srgb: 1 }),
    "R16_UINT",
    [0, 0, 128, 51],
    [0.21586, 0.2, 0, 1],
  ],
  ["UYVY", header(34), "R32_UINT", [51, 102, 153, 204], [0.2, 0.8, 0.6, 1]],
  ["YUY2", header(35), "R32_UINT", [51, 102, 153, 204], [0.4, 0.6, 0.8, 1]],
])("the second texel of %s is read from its bits", (_, region, format, bytes, wanted) => {
  const image = imageOf(format, { size: [format === "R32_UINT" ? 1 : 2, 1, 1], bytes: Uint8Array.from(bytes) });
  expect(floatsIn(run(FETCH, [[1, 0]], image, described(region)))).toEqual([
    wanted.map((value) => expect.closeTo(value, 4)),
  ]);
});

test("each handle of a table is converted in its own way", () => {
  const body = "LOP.AND R2, PT, R2, 0x1; SHL R2, R2, 0x2; LDC R2, c[0x2][R2+0x0]; TLD.B.2D.LZ R8, R0, R2, 0xf, PT";
  const images = [filled("R8G8_UNORM", 2), filled("R16G16_SNORM", 4, { slot: 1 })];
  const [own, found] = [[], ["R16G16_SNORM"]].map((missingFormats) =>
    runRows(
      body,
      [
        [1, 1, 0],
        [1, 1, 1],
      ],
      { images, banks: { 2: [0, 1] }, host: { profile: { missingFormats } } },
    ),
  );
  expect(found.shader.reflection.separate_images.filter(({ converted }) => converted)).toHaveLength(1);
  expect(floatsIn(found)).toEqual(near(own));
});

test.each([
  [FETCH, header(31), "R1_UNORM"],
  [FETCH, header(15), "R32_UNORM"],
  [FETCH, header(8, { types: [UNORM, UINT, UINT, UINT] }), "UNORM_UINT"],
  [FETCH, header(100), "layout 100"],
  [FETCH, header(34, { width: 3 }), "width is odd"],
  ["SUST.P.2D R0, R4, 0x0, 0xf", header(34), "cannot convert"],
  [SAMPLE, header(30), "its sampler was not given"],
  ["SUST.D.2D R0, R4, 0x0", header(3), "a store of 4 bytes"],
  ["SUATOM.D.2D.ADD R8, R0, R4, 0x0", header(27), "an atomic of 4 bytes"],
  ["SULD.D.2D R8, R0, 0x0", header(36), "an access of 4 bytes"],
])("refusal %#: %s", (body, region, message) => {
  expect(failureOf(programOf(body), stateWith(region)).message).toContain(message);
});

test("a compressed format is the host's, unless its profile lacks it", () => {
  const built = (missingFormats) =>
    compile(programOf(SAMPLE), { state: stateWith(header(64)), host: { profile: { missingFormats } } });
  expect(built([]).reflection.separate_images[0].converted).toBeUndefined();
  expect(() => built(["ASTC_4x4_UNORM_BLOCK"])).toThrow("cannot convert");
});

test.each([
  ["a swizzle that the shader makes", FETCH, header(30), header(30, { swizzle: "grba" })],
  ["a gamma that the host lacks", FETCH, header(29), header(29, { srgb: 1 })],
  ["the type of a later channel", FETCH, header(24), header(24, { types: [UNORM, SNORM] })],
  ["the size of a texel", "SULD.D.2D R8, R0, 0x0", header(8), header(24)],
])("`stale` sees %s change", (_, body, built, other) => {
  const { reflection } = compile(programOf(body), { state: stateWith(built) });
  expect([built, other].map((draw) => resolveBindings(reflection, stateWith(draw)).stale.length > 0)).toEqual([
    false,
    true,
  ]);
});

describe("a surface's bytes", () => {
  const FORMATS = { 1: "R8_UNORM", 2: "R16_SINT", 4: "R8G8B8A8_UNORM", 8: "R32G32_SFLOAT", 16: "R32G32B32A32_UINT" };
  const SIZES = { 1: ".U8", 2: ".U16", 4: "", 8: ".64", 16: ".128" };
  /** Two rows of 32 bytes. */
  const surface = (texel) => imageOf(FORMATS[texel], { size: [32 / texel, 2, 1], bytes: BYTES });
  const wordsAt = (start, size) => [
    ...wordsOf(Uint8Array.from({ length: 16 }, (_, at) => (at < size ? BYTES[start + at] : 0))),
  ];

  test.each([
    [4, 1],
    [8, 2],
    [16, 4],
    [16, 8],
    [1, 4],
    [2, 16],
    [4, 8],
    [8, 16],
  ])("are loaded %d at a time from texels of %d", (size, texel) => {
    const last = 32 / size - 1;
    const rows = [
      [1, 0],
      [last, 1],
      [last + 1, 0],
      [2 ** 31, 0],
    ];
    const load = (clamp) => [...run(`SULD.D.2D${SIZES[size]}${clamp} R8, R0, 0x0`, rows, surface(texel))];
    const inside = [wordsAt(size, size), wordsAt(64 - size, size)];
    expect(load(".IGN")).toEqual([...inside, [0, 0, 0, 0], [0, 0, 0, 0]]);
    expect(load("")).toEqual([...inside, wordsAt(32 - size, size), wordsAt(0, size)]);
  });

  test.each([
    [4, 1],
    [16, 2],
    [16, 8],
    [1, 4],
    [2, 4],
  ])("are stored %d at a time into texels of %d", (size, texel) => {
    const image = surface(texel);
    const rows = [0, 1, 32 / size].map((x) => [x * size, 1, 0, 0, ...wordsAt(16 * (x & 1), 16)]);
    const wanted = BYTES.slice();
    for (const x of [0, 1]) wanted.set(BYTES.subarray(16 * x, 16 * x + size), 32 + x * size);
    const { contents } = run(`SUST.D.2D.BA${SIZES[size]}.IGN R0, R4, 0x0`, rows, image);
    expect([...contents.get(image)]).toEqual([...wanted]);
  });
});

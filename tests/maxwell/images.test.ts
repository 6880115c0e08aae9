import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { bankReader, GuestMemory } from "../../src/formats/memory.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { f16ToBits, f32FromBits, f32ToBits } from "../../src/ir/bits.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";
import { programOf, runRows } from "../support/maxwell.js";

/** Four texels by four, in two layers and two levels. Red is x, green y, blue the layer and alpha the level. */
function coordinatesImage(dimension) {
  const layers = dimension === "2d" ? 1 : 2;
  const level = (index) => {
    const side = 4 >> index;
    return Array.from({ length: side * side * layers }, (_, at) => [
      at % side,
      Math.floor(at / side) % side,
      Math.floor(at / side ** 2),
      index,
    ]);
  };
  const bytes = bytesOf(Float32Array.from([...level(0), ...level(1)].flat()));
  return { dimension, format: "R32G32B32A32_SFLOAT", size: [4, 4, 1], layers, levels: 2, bytes };
}

const IMAGES = [
  coordinatesImage("2d"),
  coordinatesImage("2d-array"),
  { dimension: "2d", format: "D32_SFLOAT", size: [2, 1, 1], bytes: bytesOf(Float32Array.of(0.25, 0.75)) },
  { dimension: "2d", format: "R32_SINT", size: [2, 2, 1], bytes: bytesOf(Int32Array.of(-1, -2, -3, -4)) },
  { dimension: "buffer", format: "R8G8B8A8_UINT", size: [2, 1, 1], bytes: Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8) },
].map((image, slot) => ({ ...image, slot }));

/** Word n of bank 2 is the handle of image n. */
function run(body, row) {
  const options = {
    images: IMAGES,
    samplers: [{ slot: 0, compare: "less" }],
    banks: { 2: IMAGES.map(({ slot }) => slot) },
  };
  return runRows(body, [row], options);
}

const f = f32ToBits;
const at = (texel) => f((texel + 0.5) / 4);
const floats = (...values) => values.map(f);

test.each([
  ["TEX.2D.LZ R8, R0, RZ, 0xf, PT, 0x0", [at(1), at(2)], floats(1, 2, 0, 0)],
  ["TEX.ARRAY_2D.LL R8, R0, R4, 0xf, PT, 0x1", [1, at(3), at(0), 0, f(1)], floats(1, 0, 1, 1)],
  [
    "MOV R4, c[0x2][0x0], 0xf; TEX.B.2D.LZ.AOFFI R8, R0, R4, 0x3, PT",
    [at(1), at(2), 0, 0, 0, 0xf2],
    floats(3, 1, 0, 0),
  ],
  ["TEX.B.2D.LZ R8, R0, R2, 0x3, PT", [at(3), at(2), 0], floats(3, 2, 0, 0)],
  [
    "TEX.2D.LZ.DC R8, R0, R2, 0x1, PT, 0x2; TEXS.2D.LZ.DC R9, RZ, R4, R2, 0x0, 0x2",
    [f(0.1), 0, f(0.5), 0, f(0.9)],
    floats(0, 1, 0, 0),
  ],
  ["TEXS.2D.LL R8, R10, R0, R2, 0x1, 0x0", [at(3), at(0), f(1)], floats(1, 0, 1, 0)],
  [
    "TEXS.F16.ARRAY_2D.LZ R8, R9, R0, R2, 0x4, 0x1",
    [1, at(3), at(2)],
    [f16ToBits(3) | (f16ToBits(2) << 16), f16ToBits(1), 0, 0],
  ],
  ["TXD.2D R8, R0, R4, 0x9, PT, 0x0", [at(3), at(3), 0, 0, f(0.5), 0, 0, f(0.5)], floats(1, 1, 0, 0)],
  ["TLD.ARRAY_2D.LL.AOFFI R8, R0, R4, 0xf, PT, 0x1", [1, 0, 1, 0, 1, 0xf1], floats(1, 0, 1, 1)],
  ["TLDS.ARRAY_2D.LZ R8, R10, R0, R2, 0x4, 0x1", [1, 0, 3, 2], floats(3, 2, 1, 0)],
  ["TLDS.2D.LZ R8, RZ, R0, R1, 0x0, 0x3", [1, 1], [2 ** 32 - 4, 0, 0, 0]],
  ["TLD.1D.LZ R8, R0, RZ, 0xf, PT, 0x4", [1], [5, 6, 7, 8]],
  ["TLD4.2D.G R8, R0, RZ, 0xf, PT, 0x0", [f(0.5), f(0.5)], floats(2, 2, 1, 1)],
  ["TLD4.2D.R.PTP R8, R0, R2, 0xf, PT, 0x0", [f(0.5), f(0.5), 0x003f0002, 0x00010000], floats(3, 0, 1, 2)],
  ["TLD4S.R.AOFFI R8, R10, R0, R2, 0x0", [f(0.5), f(0.5), 0x1], floats(2, 3, 3, 2)],
  ["TXQ R8, R0, 0x1, 0xf, 0x1", [1], [2, 2, 2, 2]],
  ["TXQ R8, R0, 0x1, 0xf, 0x0", [1], [2, 2, 0, 2]],
  ["TXQ R8, R0, 0x1, 0xf, 0x1", [2], [0, 0, 0, 2]],
  ["TXQ R8, R0, 0x1, 0xf, 0x4", [0], [2, 0, 0, 1]],
  [
    "SUST.P.2D R0, R4, 0x0, 0xf; TXQ R8, RZ, 0x1, 0x9, 0x0; TLD.2D.LL R10, R0, R2, 0x8, PT, 0x0",
    [0, 0, 1],
    [4, 2, f(1), 0],
  ],
  ["TEX.2D.LB R8, R0, R2, 0x9, PT, 0x0; TEX.2D.LBA R10, R0, R2, 0x9, PT, 0x0", [at(3), 0, f(1)], floats(3, 0, 3, 0)],
  ["SULD.P.2D_ARRAY R8, R0, 0x1, 0x7", [9, -5, 7], floats(3, 0, 1, 0)],
  [
    "SULD.P.2D.IGN R8, R0, 0x0, 0x1; SULD.P.2D.TRAP R9, R0, 0x0, 0x1; SULD.P.2D R10, R0, 0x0, 0x1",
    [9, 1],
    floats(0, 0, 3, 0),
  ],
  ["SULD.D.1D_BUFFER.BA R8, R0, 0x4", [40], [0x08070605, 0, 0, 0]],
  ["SULD.P.2D_ARRAY R8, R0, 0x1, 0x7", [3, 2, 1], floats(3, 2, 1, 0)],
  ["SULD.D.1D_BUFFER.BA R8, R0, 0x4", [4], [0x08070605, 0, 0, 0]],
])("%s", (body, row, wanted) => expect(run(body, row)[0]).toEqual(wanted));

test("surfaces are written and updated", () => {
  const body = `
    SUST.P.2D R0, R2, 0x3, 0x1; MEMBAR.GL; SUATOM.D.2D.MIN.S32 R8, R0, R3, 0x3
    SURED.D.2D.ADD RZ, R2, 0x3; SUATOM.D.2D.CAS R9, R4, R6, 0x3`;
  const results = run(body, [1, 0, 40, -7, 0, 1, -3, 33]);
  expect(results[0].slice(0, 2)).toEqual([40, 2 ** 32 - 3]);
  expect([...new Int32Array(wordsOf(results.contents.get(IMAGES[3])).buffer)]).toEqual([39, -7, 33, -4]);
});

test("each handle of a table is read in its own type", () => {
  const body = "LOP.AND R2, PT, R2, 0x3; SHL R2, R2, 0x2; LDC R2, c[0x2][R2+0x0]; TLD.B.2D.LZ R8, R0, R2, 0x1, PT";
  expect(run(body, [1, 1, 0])[0][0]).toBe(f(1));
  expect(run(body, [1, 1, 3])[0][0]).toBe(2 ** 32 - 4);
});

describe("TXQ on a handle that only the running shader knows", () => {
  const images = [
    ["1d", [20, 1, 1], { levels: 3 }],
    ["1d-array", [20, 1, 1], { levels: 2, layers: 3 }],
    ["2d", [20, 3, 1], { levels: 4 }],
    ["2d-array", [8, 6, 1], { levels: 2, layers: 5 }],
    ["3d", [8, 6, 4], { levels: 3 }],
    ["cube", [8, 8, 1], { levels: 2 }],
    ["cube-array", [8, 8, 1], { layers: 12 }],
    ["buffer", [70000, 1, 1]],
    ["2d", [5, 7, 1], { samples: 4 }],
  ].map(([dimension, size, more], slot) => ({ slot, dimension, size, format: "R8_UNORM", ...more }));
  const options = { images, banks: { 2: images.map(({ slot }) => slot) } };

  test("agrees with the device's own sizes, whatever the shape", () => {
    const single = images.filter(({ samples }) => !samples);
    const asked = single.flatMap(({ slot, levels }) => (levels ? [0, 1, 3] : [0]).map((level) => [slot, level]));
    const byDevice = asked.map((row) => runRows(`TXQ R8, R1, 0x1, 0xf, 0x${row[0]}`, [row], options)[0]);
    const found = runRows("TXQ.B R8, R0, 0x1, 0xf", asked, options);
    expect([...found]).toEqual(byDevice);
    expect(found.shader.assumptions.map(({ id }) => id)).not.toContain("queriedShape");
  });

  test("counts samples", () => {
    expect(runRows("TXQ.B R8, R0, 0x2, 0x4", [[2], [8]], options).map(([samples]) => samples)).toEqual([1, 4]);
  });
});

test("an offset that varies moves each of two levels by its own texels", () => {
  const options = {
    images: IMAGES,
    samplers: [{ slot: 0, magFilter: "linear", minFilter: "linear", mipFilter: "linear" }],
    banks: { 2: [0] },
  };
  const lookup = "TEX.2D.LL.AOFFI R8, R0, R2, 0xf, PT, 0x0";
  const row = [f(0.25), f(0.75), f(0.25), 0xf1];
  const [varying, constant] = [lookup, `MOV32I R3, 0xf1, 0xf; ${lookup}`].map((body) =>
    runRows(body, [row], options)[0].map(f32FromBits),
  );
  expect(varying).toEqual(constant.map((value) => expect.closeTo(value, 2)));
  const { assumptions } = compile(programOf(lookup), { state: { isa: "maxwell", stage: "compute" } });
  expect(assumptions.map(({ id }) => id)).toContain("offsetLevel");
});

test("a comparison with an offset that varies is swizzled as any other", () => {
  const options = {
    images: [{ ...IMAGES[2], swizzle: "0r01" }],
    samplers: [{ slot: 0, compare: "less" }],
    banks: { 2: [2] },
  };
  const rows = [0, 1].map((offset) => [f(0.25), f(0.5), offset, f(0.5)]);
  expect([...runRows("TEX.2D.LZ.AOFFI.DC R8, R0, R2, 0xf, PT, 0x0", rows, options)]).toEqual([
    floats(0, 0, 0, 1),
    floats(0, 1, 0, 1),
  ]);
});

test.each([
  ["", [7, -2, 5, 1]],
  [".IGN", [-1, -2, -3, -4]],
  [".TRAP", [-1, -2, -3, -4]],
])("stores and atomics outside a surface, with %j", (clamp, wanted) => {
  const body = `SUST.P.2D${clamp} R0, R6, 0x3, 0x1; SUATOM.D.2D${clamp}.EXCH R8, R2, R7, 0x3; SURED.D.2D.ADD${clamp} R4, R7, 0x3`;
  const { contents } = run(body, [-1, -1, -3, 2, 2, 2, 7, 5]);
  expect([...new Int32Array(wordsOf(contents.get(IMAGES[3])).buffer)]).toEqual(wanted);
});

test.each([
  ["TXQ R8, RZ, 0x1, 0x7, 0x0; TEX.3D.LZ R11, R0, RZ, 0x1, PT, 0x0", ["3d"], false],
  ["TXQ R8, RZ, 0x1, 0x3, 0x0; @P0 BRA on; TEX.CUBE.LZ R11, R0, RZ, 0x1, PT, 0x0; on:", ["cube"], false],
  ["TXQ R8, RZ, 0x1, 0x7, 0x0; SULD.P.1D_ARRAY.IGN R11, R0, 0x0, 0x1", ["1d-array"], false],
  ["TXQ.B R8, R4, 0x1, 0x7; TEX.B.3D.LZ R11, R0, R4, 0x1, PT; TEX.B.2D.LZ R10, R0, R6, 0x1, PT", ["2d", "3d"], false],
  ["TXQ R8, RZ, 0x1, 0x7, 0x0", ["2d-array"], true],
  ["TXQ R8, RZ, 0x2, 0x4, 0x0", ["2d-ms"], true],
])("without a header, %s takes the shapes %j", (body, shapes, isGuess) => {
  const state = { isa: "maxwell", stage: "compute" };
  const { reflection, assumptions } = compile(programOf(`R2P.PR R7, 0x1; ${body}`), { state });
  expect([...reflection.separate_images, ...reflection.images].map(({ shape }) => shape).sort()).toEqual(shapes);
  expect(assumptions.some(({ id }) => id === "queriedShape")).toBe(isGuess);
});

describe("depth and stencil", () => {
  const [UNORM, UINT, FLOAT] = [2, 4, 7];
  const withHeader = (layout, [red, green], swizzle) => {
    const sources = [...swizzle].reduce((bits, source, at) => bits | ("0?rgba?1".indexOf(source) << (3 * at)), 0);
    const header = Uint32Array.of(
      layout | (red << 7) | (green << 10) | (sources << 19),
      0,
      0,
      0,
      1 << 23,
      1 << 31,
      0,
      0,
    );
    const memory = new GuestMemory([{ address: 0x1000, bytes: bytesOf(header) }]);
    const banks = new Map([0, 2].map((bank) => [bank, new Uint8Array(16)]));
    return { texturePool: 0x1000, readMemory: (...at) => memory.read(...at), readConstantBank: bankReader(banks) };
  };
  const built = (state) =>
    compile(programOf("TEX.2D.LZ R8, R0, RZ, 0xf, PT, 0x0"), { state: { isa: "maxwell", stage: "compute", ...state } })
      .reflection;

  test.each([
    [0x0e, [UINT, UNORM], "ggg1", ["float"]],
    [0x0e, [UINT, UNORM], "r001", ["uint"]],
    [0x0d, [UNORM, UINT], "000g", ["uint"]],
    [0x29, [UINT, UNORM], "0g01", ["float"]],
    [0x2b, [UNORM, UINT], "gggg", ["uint"]],
    [0x30, [FLOAT, UINT], "rrr1", ["float"]],
    [0x05, [FLOAT, UINT], "g001", ["uint"]],
    [0x2b, [UNORM, UINT], "rg01", ["float", "uint"]],
  ])("of the layout %d, %j, swizzled as %s, are %j", (layout, types, swizzle, wanted) => {
    expect(built(withHeader(layout, types, swizzle)).separate_images.map(({ texelType }) => texelType)).toEqual(wanted);
  });

  test("are stale for each other", () => {
    const [depth, stencil] = ["000r", "000g"].map((swizzle) => withHeader(0x2b, [UNORM, UINT], swizzle));
    expect([depth, stencil].map((draw) => resolveBindings(built(depth), draw).stale.length)).toEqual([0, 1]);
  });
});

describe("a sampler's header", () => {
  const [LINEAR, DECODES, CLAMPS] = [0x62, 1 << 13, 0o222];
  function sampled(image, [first, second], row) {
    const memory = [
      { address: 0x2000, bytes: bytesOf(Uint32Array.of(first | CLAMPS, second | LINEAR, 0, 0, 0, 0, 0, 0)) },
    ];
    const samplers = [{ slot: 0, magFilter: "linear", minFilter: "linear" }];
    const options = {
      images: [{ ...image, slot: 0 }],
      samplers,
      banks: { 2: [0] },
      memory,
      state: { samplerPool: 0x2000 },
    };
    return f32FromBits(runRows("TEX.2D.LZ R8, R0, RZ, 0x1, PT, 0x0", [floats(...row)], options)[0][0]);
  }
  const FOUR = { dimension: "2d", format: "R32_SFLOAT", size: [2, 2, 1], bytes: bytesOf(Float32Array.of(4, 1, 9, 2)) };

  test("may take the mean, the minimum or the maximum", () => {
    expect([0, 1, 2].map((reduction) => sampled(FOUR, [DECODES, reduction << 10], [0.5, 0.5]))).toEqual([4, 1, 9]);
  });

  test("may count texels", () => {
    expect(sampled(FOUR, [DECODES, 1 << 25], [0.5, 1.5])).toBeCloseTo(9, 1);
  });

  test("may leave sRGB as it is", () => {
    const image = { dimension: "2d", format: "R8G8B8A8_SRGB", size: [1, 1, 1], bytes: Uint8Array.of(128, 0, 0, 0) };
    expect([DECODES, 0].map((bit) => sampled(image, [bit, 0], [0.5, 0.5]))).toEqual([
      expect.closeTo(0.216, 2),
      expect.closeTo(0.502, 2),
    ]);
  });
});

test("surface atomics may have 64 bits", () => {
  const image = {
    slot: 0,
    dimension: "2d",
    format: "R32G32_UINT",
    size: [1, 1, 1],
    bytes: bytesOf(Uint32Array.of(-1, 1)),
  };
  const body = "SUATOM.D.2D.IGN.ADD.U64 R8, RZ, R0, 0x0; SUATOM.D.2D.CAS.U64 R10, RZ, R4, 0x0";
  const rows = runRows(body, [[2, 3, 0, 0, 1, 5, 8, 9]], {
    images: [image],
    banks: { 2: [0] },
    device: interpreter(32),
  });
  expect([...rows[0], ...wordsOf(rows.contents.get(image))]).toEqual([2 ** 32 - 1, 1, 1, 5, 8, 9]);
});

test.each([
  ["SULD.D.2D.64 R8, R0, 0x4", ["texelSize"]],
  ["SULD.P.2D R8, R0, R2, 0x1", ["chosenFormats"]],
])("what no header tells of %s is reported", (body, wanted) => {
  const { assumptions } = compile(programOf(body), { state: { isa: "maxwell", stage: "compute" } });
  expect(assumptions.map(({ id }) => id).filter((id) => /texelSize|chosenFormats/.test(id))).toEqual(wanted);
});

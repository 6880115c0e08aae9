/** Draws with assembled shaders, for what Mesa's compilers never emit. */

import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { dksh } from "../../tools/corpus/containers.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { failureOf, irAfter } from "../support/maxwell.js";
import { bare, channel, draw, PERSPECTIVE, VERTEX, withHeader } from "../support/maxwell-draws.js";
import { disassembleSpirv } from "../support/toolchain.js";

test("IPA.PASS gives a perspective input over w, and MUL multiplies it back", () => {
  const fragment = `${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; IPA.PASS R1, a[0x84], RZ, RZ, PT; MOV R2, R9, 0xf; PIXLD.COVMASK R3, PT, [0x0]; I2F.F32.U32 R3, R3; EXIT`;
  const [pixels] = draw([bare(VERTEX), bare(fragment)]);
  expect([0, 1, 2, 3].map((index) => channel(pixels, index))).toEqual([
    [-1, 1, -1, 1],
    [-0.5, -0.5, 0.5, 0.5],
    [2, 2, 2, 2],
    [1, 1, 1, 1],
  ]);
  expect(irAfter("cleanup", assembleMaxwell(`${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; EXIT`))).not.toMatch(
    /fmul|fdiv/,
  );
});

test("a killed thread still serves its quad's derivatives", () => {
  const fragment = `
    ${PERSPECTIVE}; IPA R4, a[0x80], R9, RZ, PT; FADD.CC RZ, R4, RZ; KIL.LT; FMUL R4, R4, 3
    SHFL.BFLY R5, PT, R4, 0x1, 0x1c03; FSWZADD R0, R5, R4, 0x99; EXIT`;
  expect(channel(draw([bare(VERTEX), bare(fragment)])[0], 0)).toEqual([9, 6, 9, 6]);
  expect(irAfter("simplify", assembleMaxwell(fragment))).toContain("dPdxFine");
});

describe("the registers left at EXIT", () => {
  const constants = (...registers) =>
    `${registers.map((index) => `I2F.F32.U32 R${index}, ${index}`).join("; ")}; MOV32I R9, 0x3e800000, 0xf; EXIT`;

  test("go to the targets that the header names, then to the depth", () => {
    const code = withHeader("fragment", { 0: 1 << 14, 18: 0xf0f, 19: 2 }, constants(0, 1, 2, 3, 4, 5, 6, 7));
    const [first, , third, depth] = draw([bare(VERTEX), { code }], { targets: 3, depth: true });
    expect([first.slice(0, 4), third.slice(0, 4), depth[0]]).toEqual([[0, 1, 2, 3], [4, 5, 6, 7], 0.25]);
  });

  test("are inferred without a header", () => {
    const [, second, depth] = draw([bare(VERTEX), bare(constants(0, 1, 2, 3, 4, 5, 6, 7))], {
      targets: 2,
      depth: true,
    });
    expect([second.slice(0, 4), depth[0]]).toEqual([[4, 5, 6, 7], 0.25]);
  });
});

test("a passthrough geometry shader chooses its primitive's layer", () => {
  const inputs = { 5: 0xf0000000, 6: 0xf };
  const geometry = withHeader("geometry", { 0: 1 << 24, ...inputs }, "MOV32I R0, 0x1, 0xf; AST a[0x64], R0, RZ; EXIT");
  const [pixels] = draw([bare(VERTEX), { code: geometry }, bare(`${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; EXIT`)], {
    layers: 2,
  });
  expect(channel(pixels, 0)).toEqual([9, 9, 9, 9, -1, 1, -1, 1]);
});

describe("distances that are not written", () => {
  const PAINT = bare("MOV32I R0, 0x3f800000, 0xf; EXIT");
  const position = "ALD.128 R0, a[0x80], RZ; AST.128 a[0x70], R0, RZ";

  test.each([{}, { cullDistances: 0b011 }])("neither clip nor cull, with %j", (state) => {
    const vertex = bare(`${position}; AST a[0x2c8], R0, RZ; EXIT`, state);
    expect(channel(draw([vertex, PAINT])[0], 0)).toEqual([9, 1, 9, 1]);
    const text = disassembleSpirv(compile(vertex.code, vertex).spirv);
    expect(new Set(text.match(/%outC\w+Distance %uint_\d/g)).size).toBe(3);
  });

  test("do not keep the last vertex's value in a geometry shader", () => {
    const emit = (vertex) =>
      `MOV R4, ${vertex}, 0xf; ALD.128 R0, a[0x70], R4; AST.128 a[0x70], R0, RZ; OUT.EMIT R5, RZ, RZ`;
    const geometry = bare(`MOV32I R6, 0xbf800000, 0xf; AST a[0x2c4], R6, RZ; ${[0, 1, 2].map(emit).join(";")}; EXIT`, {
      cullDistances: 0b11,
    });
    expect(channel(draw([bare(VERTEX), geometry, PAINT])[0], 0)).toEqual([1, 1, 1, 1]);
  });
});

describe("a .dksh says", () => {
  const listing = (type, stageData, code) => disassembleSpirv(compile(dksh([{ type, code, stageData }])).spirv);

  test("that handles lie in bank 0", () => {
    const code = assembleMaxwell("TEX.2D.LZ R0, R0, RZ, 0x1, PT, 0x28; STG.E [RZ], R0; EXIT");
    const { reflection, assumptions } = compile(dksh([{ type: 5, code, stageData: [1, 1, 1] }]));
    expect(reflection.origins[reflection.separate_images[0].source.words[0]]).toEqual({
      op: "bank",
      bank: 0,
      offset: 0xa0,
    });
    expect(assumptions.map(({ field }) => field)).not.toContain("textureBank");
  });

  test("when fragments are tested, and how often they are shaded", () => {
    const code = withHeader(
      "fragment",
      { 6: 3, 18: 0xf },
      "IPA.PASS R0, a[0x80], RZ, RZ, PT; PIXLD.COVMASK R1, PT, [0x0]; EXIT",
    );
    const said = (flags) => listing(1, [flags], code).match(/EarlyFragmentTests|main PostDepthCoverage| Sample$/gm);
    expect([0, 0x100, 0x1_0100, 0x100_0000].map(said)).toEqual([
      null,
      ["EarlyFragmentTests"],
      ["EarlyFragmentTests", "main PostDepthCoverage"],
      [" Sample"],
    ]);
  });

  test.each([
    [0x322, "Quads SpacingFractionalEven VertexOrderCw"],
    [0x211, "Triangles SpacingFractionalOdd VertexOrderCcw"],
    [0x100, "Isolines SpacingEqual VertexOrderCcw"],
    [0x001, "Triangles SpacingEqual PointMode VertexOrderCcw"],
  ])("how patches are divided: %d", (mode, wanted) => {
    const text = listing(4, [mode], withHeader("tess-evaluation", {}, "EXIT"));
    expect(text.match(/(?<=OpExecutionMode %main )(Quads|Tri|Iso|Spacing|Point|Vertex)\w*/g).join(" ")).toBe(wanted);
  });
});

test.each([
  ["vertex", VERTEX],
  ["fragment", "KIL; EXIT"],
  ["geometry", "ISBERD R0, RZ; ALD R1, a[0x70], R0; AST a[0x70], R1, RZ; OUT.EMIT R0, RZ, RZ; EXIT"],
  ["tess-control", "AST.P a[0x0], RZ, RZ; EXIT"],
  ["tess-evaluation", "ALD.O R0, a[0x2f0], RZ; AST a[0x70], R0, RZ; EXIT"],
  ["compute", "S2R R0, SR_TID.X; STS [R0], R0; EXIT"],
])("the stage of bare %s code is inferred, and reported", (stage, source) => {
  const { reflection, assumptions } = compile(assembleMaxwell(source));
  expect(reflection.stage).toBe(stage);
  expect(assumptions).toContainEqual(expect.objectContaining({ field: "stage", value: stage }));
});

test.each([
  ["vertex", {}, "KIL; EXIT", {}, /the header says vertex, but this KIL belongs in fragment shaders/],
  ["vertex", {}, "LDL R0, [0x0]; EXIT", {}, /the header gives the shader no local memory/],
  ["vertex", {}, "EXIT", { stage: "fragment" }, /the header is a vertex shader's/],
  ["geometry", { 3: 7 << 24 }, "OUT.EMIT R0, RZ, RZ; EXIT", {}, /no output vertex/],
  ["geometry", { 4: 3 }, "OUT.EMIT R0, RZ, RZ; EXIT", {}, /the topology 0/],
  ["fragment", { 6: 1 }, "IPA R0, a[0x80], R1, RZ, PT; EXIT", {}, /makes the input a\[0x80] flat/],
])("a %s header that contradicts its code is refused: %j %s", (stage, words, source, state, message) => {
  const error = failureOf(withHeader(stage, words, source), state);
  expect(error).toMatchObject({ exitCode: 1, message: expect.stringMatching(message) });
  expect(error.details.advice).toBeTruthy();
});

test("a graphics stage without its header is told how to go on", () => {
  expect(failureOf(assembleMaxwell(VERTEX), { stage: "vertex" }).details.advice).toContain('"header": false');
});

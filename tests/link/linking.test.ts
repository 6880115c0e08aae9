/** What linking makes of the interfaces between stages. Every draw runs under the validation layer. */
import { describe, expect, test } from "vitest";
import { compile, compilePipeline } from "../../src/index.js";
import { dksh } from "../../tools/corpus/containers.js";
import { expectFailure } from "../support/failures.js";
import { bare, channel, draw, PERSPECTIVE, VERTEX, withHeader } from "../support/maxwell-draws.js";
import { assemble, disassembleSpirv } from "../support/toolchain.js";

const POSITION = "ALD.128 R0, a[0x80], RZ; AST.128 a[0x70], R0, RZ";
const flat = (register, address) => `IPA.CONSTANT R${register}, a[${address}], RZ, RZ, PT`;
const pipelineOf = (shaders, state) => ({
  stages: shaders.map(({ code, ...rest }) => ({ shader: code, ...rest })),
  state,
});
const firstPixel = (shaders, options) => draw(shaders, options)[0].slice(0, 4);

describe("a varying that the stage before does not write", () => {
  const reader = `${[0, 1, 2, 3].map((at) => flat(at, 0xa0 + 4 * at)).join(";")}; EXIT`;

  test("reads as 0, 0, 0, 1", () => {
    expect(firstPixel([bare(VERTEX), bare(reader)])).toEqual([0, 0, 0, 1]);
  });

  test.each([
    ["its reader is told", { previousOutputs: [15] }, {}],
    ["its writer is told", {}, { nextInputs: [0, 0, 15] }],
  ])("does so in stages compiled apart, where %s", (_, ofReader, ofWriter) => {
    const apart = [bare(VERTEX, ofWriter), bare(reader, ofReader)].map(({ code, state }) => {
      const { spirv } = compile(code, { state, verifyEach: true });
      return { code: new Uint8Array(spirv.buffer) };
    });
    expect(firstPixel(apart)).toEqual([0, 0, 0, 1]);
  });
});

describe("scattered varyings", () => {
  // x at location 3 and y at 9 are interpolated. A signalling NaN's bits go flat at 20. Nothing reads location 5.
  const vertex = bare(`${POSITION}; AST a[0xb0], R0, RZ; AST a[0x114], R1, RZ
    LOP32I.AND R4, R3, 0x40000000; LOP32I.OR R4, R4, 0x3f800001; AST a[0x1c0], R4, RZ
    TEX.2D.LZ R5, R0, RZ, 0x1, PT, 0x28; AST a[0xd0], R5, RZ; EXIT`);
  const fragment = bare(`${PERSPECTIVE}; IPA R0, a[0xb0], R9, RZ, PT; IPA R1, a[0x114], R9, RZ, PT
    ${flat(2, 0x1c0)}; LOP32I.AND R2, R2, 0x400001; I2F.F32.U32 R2, R2; EXIT`);

  test("arrive", () => {
    expect(firstPixel([vertex, fragment]).slice(0, 3)).toEqual([-1, -1, 1]);
  });

  test("are packed and typed alike on both sides, and the unread one goes with its texture", () => {
    const [first, second] = compilePipeline(pipelineOf([vertex, fragment])).reflection.stages;
    const shapes = (variables) => variables.map(({ location, type }) => `${type} at ${location}`);
    expect(shapes(first.outputs)).toEqual(["vec2 at 0", "uint at 1"]);
    expect(shapes(second.inputs)).toEqual(shapes(first.outputs));
    expect([first.separate_images, compile(vertex.code, vertex).reflection.separate_images.length]).toEqual([[], 1]);
  });
});

test("the stages share one layout", () => {
  const shaders = [bare(`${POSITION}; MOV R4, c[3][0x0], 0xf; AST a[0x80], R4, RZ; EXIT`)];
  shaders.push(bare(`${flat(0, 0x80)}; TEX.2D.LZ R0, R0, RZ, 0x1, PT, 0x28; FADD R0, R0, c[3][0x4]; EXIT`));
  const { layout } = compilePipeline(pipelineOf(shaders), {
    host: { bindings: { images: { set: 1, binding: 0 } } },
  }).reflection;
  expect(layout.bindings.map(({ set, binding, type, stage }) => `${set}.${binding} ${type} ${stage}`).sort()).toEqual([
    "0.0 uniform-buffer vertex",
    "0.1 sampler fragment",
    "0.2 uniform-buffer fragment",
    "1.0 sampled-image fragment",
  ]);
});

test("only the last stage before the rasteriser is flipped", () => {
  const emit = (
    vertex,
  ) => `MOV R4, ${vertex}, 0xf; ALD.128 R0, a[0x70], R4; AST.128 a[0x70], R0, RZ; AST a[0x80], R1, RZ
    OUT.EMIT R5, RZ, RZ`;
  const shaders = [bare(VERTEX), bare(`${[0, 1, 2].map(emit).join(";")}; EXIT`)];
  shaders.push(bare(`${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; EXIT`));
  expect(channel(draw(shaders, { options: { host: { flipY: true } } })[0], 0)).toEqual([1, 1, -1, -1]);
});

describe("VertexA", () => {
  const a = withHeader("vertex-a", {}, `${POSITION}; FADD R4, R3, 1; AST a[0x90], R4, RZ; EXIT`);
  const b = withHeader("vertex", {}, "ALD R0, a[0x90], RZ; FMUL R0, R0, 5; AST a[0x80], R0, RZ; EXIT");
  const fragment = bare(`${flat(0, 0x80)}; ${flat(1, 0x90)}; EXIT`);

  test("runs before VertexB, which reads what it wrote", () => {
    expect(firstPixel([{ code: a }, { code: b }, fragment]).slice(0, 2)).toEqual([15, 3]);
    const { stages } = compilePipeline(pipelineOf([{ code: a }, { code: b }, fragment])).reflection;
    expect(stages.map(({ name, shaders }) => `${name} ${shaders}`)).toEqual(["vertex 1,0", "fragment 2"]);
  });

  test("is found in a .dksh", () => {
    const both = Buffer.concat([a], 0x200 + b.length).fill(b, 0x200);
    const code = dksh([{ type: 0, code: both, stageData: [0x230, 32] }]);
    expect(firstPixel([{ code }, fragment]).slice(0, 2)).toEqual([15, 3]);
  });
});

test("a passthrough geometry shader keeps the varyings that its header does not list", () => {
  const geometry = withHeader("geometry", { 0: 1 << 24 }, "MOV32I R0, 0x40e00000, 0xf; AST a[0x90], R0, RZ; EXIT");
  const fragment = bare(`${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; ${flat(1, 0x90)}; EXIT`);
  const [pixels] = draw([bare(VERTEX), { code: geometry }, fragment]);
  expect([channel(pixels, 0), channel(pixels, 1)]).toEqual([
    [-1, 1, -1, 1],
    [7, 7, 7, 7],
  ]);
  const told = compile(geometry, { state: { previousOutputs: [0, 0, 1] } });
  expect(disassembleSpirv(told.spirv)).toMatch(/%out2 Location 2/);
});

describe("a pipeline is refused, with both stages named,", () => {
  const named = (name, shader) => ({ ...shader, name });
  const [vertex, fragment] = [named("v.bin", bare(VERTEX)), named("f.bin", bare("KIL; EXIT"))];
  const whole = (name) => ({ name, code: withHeader("vertex", {}, VERTEX) });
  const amd = { name: "a.bin", code: assemble("exp mrt0 v0, v0, v0, v0 done\ns_endpgm") };

  test.each([
    [[fragment, vertex], /vertex shader v.bin cannot follow the fragment shader f.bin/],
    [[whole("1.bin"), whole("2.bin")], /vertex shader 2.bin cannot follow the vertex shader 1.bin/],
    [
      [vertex, named("c.bin", bare("AST.P a[0x0], RZ, RZ; EXIT")), fragment],
      /f.bin cannot follow the tess-control shader c.bin/,
    ],
    [[vertex, amd], /v.bin is Maxwell code, and a.bin is RDNA2 code/],
  ])("%#", (shaders, message) => {
    expectFailure(() => compilePipeline(pipelineOf(shaders)), 1, message);
  });
});

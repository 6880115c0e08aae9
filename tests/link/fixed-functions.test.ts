/** The guest's fixed functions, on each kind of host. The row `maxwell-pipelines` has piglit's tests of them. */

import { describe, expect, test } from "vitest";
import { compilePipeline } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { bytesOf, floatsOf, wordsOf } from "../../tools/corpus/bytes.js";
import { expectFailure } from "../support/failures.js";
import { bare, channel, draw, PERSPECTIVE, VERTEX, withHeader } from "../support/maxwell-draws.js";
import { assemble } from "../support/toolchain.js";

const POSITION = "ALD.128 R0, a[0x80], RZ; AST.128 a[0x70], R0, RZ";
const CLEAR = 9;
/** Red, green and alpha are the interpolated x, y and x: -1 and 1 across and down. */
const GRADIENT = bare(
  `${PERSPECTIVE}; IPA R0, a[0x80], R9, RZ, PT; IPA R1, a[0x84], R9, RZ, PT; MOV R2, RZ, 0xf; MOV R3, R0, 0xf; EXIT`,
);
const ONE = bare("MOV32I R0, 0x3f800000, 0xf; EXIT");
const corners = (...vertices) => ({
  count: vertices.length,
  attributes: [{ location: 0, format: "R32G32B32A32_SFLOAT", bytes: bytesOf(Float32Array.from(vertices.flat())) }],
});
const QUADRANTS = [0, 1, 2, 3].map((at) => [at & 1, at >> 1, 1, 1]);
const amd = (source, state) => ({ code: assemble(`${source}\ns_endpgm`), state: { isa: "rdna2", ...state } });
const amdPixel = (source, state) => amd(source, { stage: "fragment", waveSize: 64, psInputEna: 2, ...state });

describe.each(["desktop", "moltenvk", "android"])("on %s", (base) => {
  const options = { host: { base } };
  const reds = (shaders, state) => channel(draw(shaders, { options, ...state })[0], 0);
  const drawTo = (target, shaders, state) => {
    const job = {
      shaders,
      draw: { ...corners([-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]), targets: [target], ...state },
    };
    return runJob(job, lavapipe(), { verifyEach: true, ...options }).contents.get(target);
  };
  const pixel = (format, more) => ({ dimension: "2d", format, size: [1, 1, 1], clear: [0, 0, 0, 0], ...more });

  test.each([
    ["greater", [CLEAR, 1, CLEAR, 1]],
    ["less-equal", [-1, CLEAR, -1, CLEAR]],
    ["never", [CLEAR, CLEAR, CLEAR, CLEAR]],
  ])("the alpha test %s", (alphaTest, wanted) => {
    expect(reds([bare(VERTEX), GRADIENT], { alphaTest, alphaReference: 0.5 })).toEqual(wanted);
  });

  test("a user's clip plane", () => {
    expect(reds([bare(VERTEX), GRADIENT], { clipPlanes: [null, [0, -1, 0, 0]] })).toEqual([-1, 1, CLEAR, CLEAR]);
  });

  test("positions that count pixels", () => {
    const state = { ...corners([1, 0, 0, 1], [1, 4, 0, 1], [4, 0, 0, 1]), windowCoordinates: true };
    expect(reds([bare(VERTEX), GRADIENT], state)).toEqual([CLEAR, 1.5, CLEAR, 1.5]);
  });

  test.each([
    [false, -2],
    [true, 6],
  ])("flat inputs with provokingLast %s", (provokingLast, y) => {
    const fragment = bare("IPA.CONSTANT R0, a[0x84], RZ, RZ, PT; EXIT");
    expect(reds([bare(VERTEX), fragment], { provokingLast })).toEqual([y, y, y, y]);
  });

  test("a swizzle of the viewport", () => {
    expect(reds([bare(VERTEX), GRADIENT], { viewportSwizzles: ["+y-x+z+w"] })).toEqual([1, 1, -1, -1]);
  });

  test("a mask of viewports", () => {
    const vertex = bare(`${POSITION}; MOV32I R4, 0x9, 0xf; AST a[0x3a0], R4, RZ; EXIT`);
    expect(reds([vertex, ONE], { viewports: QUADRANTS, scissors: QUADRANTS })).toEqual([1, CLEAR, CLEAR, 1]);
  });

  test("a layer from the vertex shader", () => {
    const vertex = bare(`${POSITION}; MOV32I R4, 0x1, 0xf; AST a[0x64], R4, RZ; EXIT`);
    expect(reds([vertex, ONE], { layers: 2 })).toEqual([CLEAR, CLEAR, CLEAR, CLEAR, 1, 1, 1, 1]);
  });

  test.each([0, 1, 2])("a rectangle whose right angle is its vertex %i", (start) => {
    const three = [
      [-2, -2, 0, 2],
      [2, -2, 0, 2],
      [-2, 2, 0, 2],
    ];
    const state = { ...corners(...three.map((_, at) => three[(at + 3 - start) % 3])), topology: "rectangles" };
    const [pixels] = draw([bare(VERTEX), GRADIENT], { options, ...state });
    expect([channel(pixels, 0), channel(pixels, 1)]).toEqual([
      [-1, 1, -1, 1],
      [-1, -1, 1, 1],
    ]);
  });

  test("AMD's register asks for rectangles", () => {
    const vertex = amd(
      `v_lshrrev_b32 v1, 1, v0\nv_and_b32 v0, 1, v0\nv_cvt_f32_u32 v0, v0\nv_cvt_f32_u32 v1, v1\nv_mov_b32 v2, 1.0
       v_fma_f32 v0, v0, 2.0, -1.0\nv_fma_f32 v1, v1, 2.0, -1.0\nexp pos0 v0, v1, v2, v2 done`,
      { stage: "vertex", ngg: false, primitiveType: 17 },
    );
    expect(reds([vertex, amdPixel("v_mov_b32 v9, 1.0\nexp mrt0 v9, v9, v9, v9 done vm")])).toEqual([1, 1, 1, 1]);
  });

  test("a target that the host cannot draw to gets its bits", () => {
    const fragment = bare("MOV32I R0, 0x3f800000, 0xf; MOV32I R1, 0x3f000000, 0xf; MOV32I R2, 0x40000000, 0xf; EXIT");
    const [word] = wordsOf(drawTo(pixel("E5B9G9R9_UFLOAT_PACK32", { clear: undefined }), [bare(VERTEX), fragment]));
    const scale = 2 ** ((word >>> 27) - 24);
    expect([0, 9, 18].map((shift) => ((word >> shift) & 511) * scale)).toEqual([1, 0.5, 2]);
  });

  test("transform feedback takes whole primitives of each stream, while they fit", () => {
    const emit = (stream, value) => `MOV32I R0, ${value}, 0xf; AST a[0x80], R0, RZ; OUT.EMIT R5, R5, ${stream}`;
    const source = `MOV R5, RZ, 0xf; ${[emit(0, 1), emit(3, 2), emit(3, 3), emit(0, 4), emit(3, 5)].join(";")}; EXIT`;
    const geometry = {
      code: withHeader("geometry", { 0: 0x9000_0000, 2: 1 << 24, 3: 1 << 24, 4: 5, 13: 0x10000 }, source),
      state: {
        transformFeedback: [
          { stride: 8, attributes: [255, 32] },
          { stream: 3, stride: 4, attributes: [32] },
        ],
      },
    };
    const [first, second, counters] = [32, 16, 48].map((size) => ({ bytes: new Uint8Array(size) }));
    const state = { ...corners([0, 0, 0, 1], [0, 0, 0, 1]), topology: "points", rasterizerDiscard: true };
    const feedback = { feedback: [first, second], feedbackCounters: counters, targets: [pixel("R8_UNORM")] };
    const job = { shaders: [bare(VERTEX), geometry], draw: { ...state, ...feedback } };
    const { contents } = runJob(job, lavapipe(), { verifyEach: true, ...options });
    expect([first, second, counters].map((buffer) => [...wordsOf(contents.get(buffer))])).toEqual([
      [0, 1, 0, 4, 0, 1, 0, 4],
      [2, 3, 5, 2],
      [32, 16, 0, 0, 4, 4, 0, 0, 0, 0, 4, 6],
    ]);
  });

  test("the second colour is the second source, where the host can blend it", () => {
    const source = `${[2, 3, 4, 5, 0.5, 0.25, 2, 1].map((value, at) => `FADD R${at}, RZ, ${value.toFixed(2)}`).join(";")}; EXIT`;
    const target = pixel("R32G32B32A32_SFLOAT", { blend: { color: ["src1-color", "zero"] } });
    const fragment = { code: withHeader("fragment", { 0: 1 << 14, 18: 0xff }, source) };
    const blended = () => [...floatsOf(drawTo(target, [bare(VERTEX), fragment]))];
    if (base === "android") expectFailure(blended, 3, "dualSrcBlend");
    else expect(blended()).toEqual([1, 0.75, 8, 5]);
  });

  test.each([0, 0.5, 1])("an alpha of %f covers that share of the samples, by the host or by the shader", (alpha) => {
    const fragment = bare(`FADD R0, RZ, 1.0; FADD R3, RZ, ${alpha.toFixed(1)}; EXIT`);
    const target = pixel("R32G32B32A32_SFLOAT", { samples: 4 });
    const job = {
      shaders: [bare(VERTEX), fragment],
      draw: { ...corners([-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]), targets: [target], alphaToCoverage: true },
    };
    const host = { base, profile: { features: { alphaToCoverage: base === "desktop" } } };
    expect(floatsOf(runJob(job, lavapipe(), { host }).contents.get(target))[0]).toBe(alpha);
  });
});

test("without a geometry stage the reflection says what to launch", () => {
  const stages = [VERTEX, "MOV32I R0, 0x3f800000, 0xf; KIL; EXIT"].map((source) => ({
    ...bare(source),
    shader: bare(source).code,
  }));
  const state = { topology: "quads", attributes: [{ location: 0, format: "R32G32B32A32_SFLOAT", stride: 16 }] };
  const names = (base) =>
    compilePipeline({ stages, state }, { host: { base } }).reflection.stages.map(({ name }) => name);
  expect([names("desktop"), names("moltenvk")]).toEqual([
    ["vertex", "geometry", "fragment"],
    ["vertices", "primitives", "vertex", "fragment"],
  ]);
});

/** Fragment shaders that cross lanes, through ACO and NAK, drawn on lavapipe. */
import { describe, expect, test } from "vitest";
import { requireValid } from "../../tools/conformance/run/compare.js";
import { runOnDawn } from "../../tools/conformance/run/dawn.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { pictureOf, runOnce } from "../../tools/conformance/run/launch.js";
import { drawOriginal } from "../../tools/conformance/run/original.js";
import { recompiledDraw } from "../../tools/conformance/run/recompiled.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { nakDrawJob } from "../../tools/corpus/nak/bind.js";
import { filledPicture, floatAttribute } from "../../tools/corpus/scenes/scene.js";
import { linkGlsl } from "../support/toolchain.js";

const SIDE = 8;
const NO_SUBGROUPS = { host: { profile: { subgroupSize: undefined } } };
const GUESTS = { rdna2: (scene) => acoDrawJob(scene, { waveSize: 64 }), maxwell: nakDrawJob };

/** One triangle covers the target. `value` is different in each pixel, and needs all 32 bits. */
function sceneOf(body) {
  const { vert, frag } = linkGlsl({
    vert: "#version 460\nlayout(location = 0) in vec4 corner; void main() { gl_Position = corner; }",
    frag: `#version 460
      ${["quad", "vote", "ballot", "shuffle", "arithmetic"].map((name) => `#extension GL_KHR_shader_subgroup_${name} : require`).join("\n")}
      layout(location = 0) out vec4 color;
      void main() {
        uint value = (uint(gl_FragCoord.x) + ${SIDE} * uint(gl_FragCoord.y)) * 0x1810203u, r;
        ${body}
        color = vec4(r / 0x1810203u, r % 0x1810203u, 0, 1);
      }`,
  });
  const corners = [
    [-1, -1, 0, 1],
    [3, -1, 0, 1],
    [-1, 3, 0, 1],
  ];
  return {
    program: { vertex: vert, fragment: frag },
    attributes: new Map([[0, floatAttribute(corners)]]),
    draw: { count: 3 },
    target: filledPicture(SIDE, SIDE, [-1, -1, -1, -1]),
  };
}

const sourcesIn = ({ pixels }) => eachPixel((pixel) => pixels[4 * pixel] + 1000 * pixels[4 * pixel + 1]);

function draw(guest, body, options) {
  const launch = recompiledDraw(lavapipe(), GUESTS[guest](sceneOf(body)), { verifyEach: true, ...options });
  const picture = runOnce(launch);
  const { spirv, reflection } = launch.compiled[1];
  requireValid(spirv);
  return {
    sources: sourcesIn(picture),
    mode: reflection.waveMode,
    assumed: reflection.assumptions.filter(({ field }) => field === "waveSize").map(({ reason }) => reason),
  };
}

const eachPixel = (source) => Array.from({ length: SIDE * SIDE }, (_, pixel) => source(pixel));

describe.each(Object.keys(GUESTS))("%s", (guest) => {
  test.each([
    ["subgroup", {}],
    ["lane", NO_SUBGROUPS],
  ])("quads are exact in %s mode", (mode, options) => {
    const body = "r = subgroupQuadSwapDiagonal(value) + subgroupQuadBroadcast(value, 1);";
    const sources = eachPixel((pixel) => (pixel ^ (SIDE + 1)) + ((pixel & ~SIDE) | 1));
    expect(draw(guest, body, options)).toEqual({ sources, mode, assumed: [] });
  });

  test.each([{}, NO_SUBGROUPS])("votes and broadcasts are an assumption (%j)", (options) => {
    const body = `r = 0;
      for (bool done = false; !done; ) {
        uint first = subgroupBroadcastFirst(value);
        if (subgroupAny(first == value) && first == value) { r = first * uint(subgroupBallot(true) != uvec4(0)); done = true; }
      }`;
    const { sources, assumed } = draw(guest, body, options);
    expect(sources).toEqual(eachPixel((pixel) => pixel));
    expect(assumed).toEqual([expect.stringContaining("not to care which threads share a wave")]);
  });

  // The host seats the source's pixels as it seats ours. A third of them are switched off.
  test.each([
    "subgroupMin(value)",
    "subgroupAdd(n) * 0x1810203u",
    "subgroupExclusiveAdd(n) * 0x1810203u",
    "subgroupInclusiveMax(value ^ 0x1810203u * 5u)",
    "subgroupExclusiveOr(n) * 0x1810203u",
    "uint(-subgroupMax(-float(n))) * 0x1810203u",
    "uint(subgroupAdd(float(n) - 0.5) * 2.0 + 9.0) * 0x1810203u",
  ])("%s is the host's own", (expression) => {
    const body = `uint n = value / 0x1810203u; r = value; if (n % 3u != 0u) r = ${expression};`;
    const wanted = sourcesIn(drawOriginal(sceneOf(body)));
    expect(wanted).not.toEqual(eachPixel((pixel) => pixel));
    expect(draw(guest, body).sources).toEqual(wanted);
  });

  test("a scalarised light loop is each pixel's own loop", () => {
    const body = `uint n = value / 0x1810203u, light = n & 3u; r = 0;
      while (light < 12u) {
        uint least = subgroupMin(light);
        if (least == light) { r += least * 0x1810203u; light += 1u + (n >> 3); }
      }`;
    const sum = (light, step) => (light < 12 ? light + sum(light + step, step) : 0);
    expect(draw(guest, body)).toEqual({
      sources: eachPixel((n) => sum(n & 3, 1 + (n >> 3))),
      mode: "lane",
      assumed: [],
    });
  });

  test("a loop that is left by the wave's least value is no waterfall", () => {
    const body = `uint n = value / 0x1810203u, light = n; r = 0;
      for (;;) {
        uint least = subgroupMin(light);
        if (least % 5u == 4u) break;
        if (least == light) { r += 0x1810203u; light += 3u; }
      }`;
    expect(draw(guest, body)).toMatchObject({ sources: sourcesIn(drawOriginal(sceneOf(body))), mode: "subgroup" });
  });

  test("a shuffle beyond the quad is refused, unless the user accepts an approximation", () => {
    const body = "r = value + (subgroupShuffleXor(value, 4) == 1 ? 1 : 0);";
    expect(() => draw(guest, body)).toThrow("needs given lanes of its wave");
    const { sources, assumed } = draw(guest, body, { approximateWaves: true });
    expect(sources).toEqual(eachPixel((pixel) => pixel));
    expect(assumed).toEqual([expect.stringContaining("an approximation was accepted")]);
  });
});

test("Maxwell's reduction is the browser's own in WGSL", async () => {
  const scene = sceneOf("r = value; if (value / 0x1810203u % 3u != 0u) r = subgroupMax(value ^ 0x1810203u);");
  const job = GUESTS.maxwell(scene);
  const found = sourcesIn(pictureOf(job, await runOnDawn(job)));
  expect(found).toEqual(sourcesIn(drawOriginal(scene)));
});

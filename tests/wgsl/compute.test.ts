/** Each shader runs as glslang's SPIR-V on lavapipe, and as our WGSL on Dawn. The buffers must come out the same. */

import { describe, expect, test } from "vitest";
import { compileToWgsl } from "../../src/index.js";
import { runOnDawn } from "../../tools/conformance/run/dawn.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { buffersOf, runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch, spirvDispatchJob } from "../../tools/conformance/run/original.js";
import { CASES, INPUTS, LANES, puts, rows, shader } from "../support/compute-cases.js";
import { bytesOf, floatsOf, wordsOf } from "../support/toolchain.js";

async function spirvOnDawn(spirv, inputs, options?) {
  const { job, buffers } = spirvDispatchJob(spirv, inputs);
  return buffersOf(buffers, await runOnDawn(job, options));
}

async function bothWays(spirv, options) {
  const buffers = { 0: INPUTS, 1: new Uint32Array(64 * LANES), 2: INPUTS };
  const inputs = { groups: [1, 1, 1], buffers, pushConstants: INPUTS.subarray(0, 32) };
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, inputs));
  expect(wordsOf(wanted[1]).some((word) => word !== 0)).toBe(true);
  return { wanted, found: await spirvOnDawn(spirv, inputs, options) };
}

async function expectSame(spirv, options) {
  const { found, wanted } = await bothWays(spirv, options);
  expect({ ...rows(found[1]) }).toEqual({ ...rows(wanted[1]) });
  expect(wordsOf(found[2])).toEqual(wordsOf(wanted[2]));
}

describe("compute shaders as WGSL", () => {
  test.each(Object.entries(CASES))("%s", (_, [body, declarations]) => expectSame(shader(body, declarations)));

  test.each([true, false])("halves, with shaderFloat16 %s", (shaderFloat16) => {
    const body = `float16_t h = float16_t(x * 1.001), g = float16_t(y / 3.0); f16vec2 v = f16vec2(h, g) * g;
      ${puts(`float(h * g); float(h + g); h < g; packFloat2x16(v); float(unpackFloat2x16(a & 0x3fff3fffu | 0x04000400u).y); packFloat2x16(f16vec2(b % 3000));
      int(h); packFloat2x16(f16vec2(y * 1e-6, y * 5000));
      packFloat2x16(transpose(f16mat2(x, 1, 2, y))[a & 1] + f16mat2(x, 1, 2, y) * f16vec2(1, 2))`)}`;
    return expectSame(shader(body), { host: { profile: { features: { shaderFloat16 } } } });
  });

  // Vulkan leaves this undefined and lavapipe gets it otherwise, so the reference is SPIR-V's definition.
  test("a signed modulus has the divisor's sign", async () => {
    const body = "int i = int(a), j = int(b) | 2; put(i % j); put(int64_t(i) * 9 % int64_t(j));";
    const { found } = await bothWays(shader(body));
    const modulus = (scale) =>
      Array.from({ length: LANES }, (_, id) => {
        const [i, j] = [(INPUTS[id] | 0) * scale, INPUTS[id + 32] | 2];
        return (((i % j) + j) % j) >>> 0;
      }).join(" ");
    expect(rows(found[1]).slice(0, 2)).toEqual([modulus(1), modulus(9)]);
  });

  // lavapipe lacks the extension, so the reference is the same in core functions.
  test("the least, the greatest and the middle of three", async () => {
    const operands = ["a, b, c", "int(a), int(b), int(c)", "x, y, 2.0"];
    const body = ["min3", "max3", "mid3"].flatMap((name) => operands.map((each) => `put(${name}(${each}));`)).join("");
    const core = `#define min3(a, b, c) min(a, min(b, c))
      #define max3(a, b, c) max(a, max(b, c))
      #define mid3(a, b, c) clamp(c, min(a, b), max(a, b))`;
    const { wanted } = await bothWays(shader(body, core));
    const buffers = { 0: INPUTS, 1: new Uint32Array(64 * LANES) };
    expect(rows((await spirvOnDawn(shader(body), { groups: [1, 1, 1], buffers }))[1])).toEqual(rows(wanted[1]));
  });

  test("geometry and the functions with two results", async () => {
    const body = `mat3 m = mat3(x, 1, 2, 3, y + 9, 4, 1, -2, 40); vec3 v = vec3(x, y, 1); float whole; int exponent;
      v[a % 3] = 2; put(modf(x, whole)); put(whole); put(frexp(y, exponent)); put(float(exponent));
      ${puts(`vec4(inverse(m) * v, determinant(m)); outerProduct(v, v.yx)[1].xyzz; vec4(v * transpose(m), mod(x, y)); normalize(y);
      reflect(x, 1.0); refract(x / 4, -1.0, 0.5); faceforward(x, y, x); smoothstep(-4.0, y, x); atan(x, y); unpackSnorm4x8(a)`)}`;
    const { found, wanted } = await bothWays(shader(body));
    expect([...floatsOf(found[1])]).toEqual([...floatsOf(wanted[1])].map((value) => expect.closeTo(value, 3)));
  });

  test("only a barrier that WGSL cannot prove uniform gets a vote", () => {
    const wgslOf = (bound) =>
      compileToWgsl(bytesOf(shader(`for (uint i = 0; i < ${bound}; i++) { put(i); barrier(); }`))).wgsl;
    expect(wgslOf("inputs[3]")).toContain("workgroupUniformLoad");
    expect(wgslOf("gl_WorkGroupID.x + 4")).not.toContain("workgroupUniformLoad");
  });
});

/** What passes between stages in another form than SPIR-V has it. */

import { expect, test } from "vitest";
import { runOnDawn } from "../../tools/conformance/run/dawn.js";
import { pictureOf } from "../../tools/conformance/run/launch.js";
import { assembleSpirv, bytesOf, compileGlsl, disassembleSpirv } from "../support/toolchain.js";

const SIZE = 4;
const HEAD = `#version 460
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  #extension GL_EXT_demote_to_helper_invocation : require
  `;

/** The pixels of a triangle that covers those with x + y < 3. */
async function draw(varyings, vertex, fragment) {
  const position = "gl_Position = vec4((gl_VertexIndex & 1) * 1.75 - 1, (gl_VertexIndex >> 1) * 1.75 - 1, 0, 1);";
  const sources = {
    vert: `${varyings.replaceAll("inout", "out")} void main() { ${position} ${vertex} }`,
    frag: `${varyings.replaceAll("inout", "in")} layout(location = 0) out vec4 color; void main() { ${fragment} }`,
  };
  const shaders = Object.entries(sources).map(([stage, text]) => ({ code: bytesOf(compileGlsl(HEAD + text, stage)) }));
  const target = { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [SIZE, SIZE, 1] };
  const host = { profile: { features: { shaderFloat16: false } } };
  const job = { shaders, draw: { count: 3, targets: [target] } };
  const { pixels } = pictureOf(job, await runOnDawn(job, { host }));
  return (x, y) => [...pixels.subarray(4 * (y * SIZE + x), 4 * (y * SIZE + x + 1))];
}

test("16-bit and 64-bit values travel in words", async () => {
  const at = await draw(
    `layout(location = 0) flat inout f16vec2 h; layout(location = 1) flat inout int16_t i;
    layout(location = 2) flat inout i64vec3 v; layout(location = 3, component = 2) flat inout uint64_t u;`,
    "h = f16vec2(1, -2.5); i = -300s; v = i64vec3(1, -(5l << 36), 7l << 40); u = 9ul << 32 | 4;",
    "color = vec4(h.y + i, v.x + (v.y >> 36), v.z >> 40, (u >> 32) * uint(u));",
  );
  expect(at(0, 0)).toEqual([-302.5, -4, 7, 36]);
});

test("no invocation is a helper, unless the difference could be seen", async () => {
  const at = await draw(
    "",
    "",
    "if (int(gl_FragCoord.x) == 1) demote; color = vec4(gl_HelperInvocation, helperInvocationEXT(), 1, 1);",
  );
  expect([...at(0, 0), ...at(1, 0)]).toEqual([0, 0, 1, 1, 0, 0, 0, 0]);
  await expect(draw("", "", "color = dFdx(vec4(gl_HelperInvocation));")).rejects.toThrow("no way to tell a helper");
});

test("an output keeps its initial value where nothing writes it", async () => {
  /** GLSL cannot say this, so each private `NAME_first` hands its initialiser to the output `NAME`. */
  const initialised = (stage, text) => {
    const lines = disassembleSpirv(compileGlsl(HEAD + text, stage))
      .replace(
        /(%\w+ = OpVariable %_ptr_Output_gl_PerVertex Output)/,
        "%zeros = OpConstantNull %gl_PerVertex\n$1 %zeros",
      )
      .replace(
        /(%(given|color) = OpVariable \S+ Output)/,
        "%p = OpConstant %float 0.5\n%q = OpConstant %float 7\n%first = OpConstantComposite %v4float %p %q %p %q\n$1 %first",
      );
    return { code: bytesOf(assembleSpirv(lines)) };
  };
  const position = "gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex >> 1) * 4 - 1, 0, 1);";
  const vertex = initialised("vert", `layout(location = 0) out vec4 given; void main() { ${position} }`);
  const target = { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [1, 1, 1] };
  const colorOf = async (body) => {
    const fragment = initialised(
      "frag",
      `layout(location = 0) flat in vec4 v; layout(location = 0) out vec4 color; void main() { ${body} }`,
    );
    const job = { shaders: [vertex, fragment], draw: { count: 3, targets: [target] } };
    return [...pictureOf(job, await runOnDawn(job)).pixels];
  };
  expect(await colorOf("")).toEqual([0.5, 7, 0.5, 7]);
  expect(await colorOf("color.x = v.y + 1;")).toEqual([8, 7, 0.5, 7]);
});

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { compile, decompile } from "../../src/index.js";
import { compareOnSeeds } from "../../src/runtime/compare/index.js";
import { NAK, radv } from "../../tools/conformance/compilers.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { spirvOfGlsl } from "../../tools/conformance/run/glsl.js";
import { fragmentShader } from "../../tools/corpus/switch-samples.js";
import { thrownBy } from "../support/failures.js";
import { bare, channel, draw, VERTEX } from "../support/maxwell-draws.js";
import { bytesOf, compileGlsl, linkGlsl } from "../support/toolchain.js";

/** Gives the shader's hash, and its GLSL after each pair of `changes`, as a replacement. */
function edited({ code, state }, ...changes) {
  let glsl = decompile(code, { state });
  for (let at = 0; at < changes.length; at += 2) {
    expect(glsl).toMatch(changes[at]);
    glsl = glsl.replace(changes[at], changes[at + 1]);
  }
  return [/Shader (\w+)/.exec(glsl)[1], { name: "edit.spv", spirv: bytesOf(spirvOfGlsl(glsl)) }];
}

function places(shader, ...changes) {
  const loaded = loadShader(shader.code, undefined, shader);
  const findings = compareOnSeeds(loaded, edited(shader, ...changes)[1], lavapipe(), {
    compile: {},
    seed: 1,
    tolerance: 1e-4,
  });
  return findings.flatMap(({ pair, differing }) => differing.slice(0, 20).map((index) => pair.describe(index).place));
}

const lit = (name) => readFileSync(`bench/decompile/lit/phong.${name}`, "utf8");
const { vert, frag } = linkGlsl({ vert: lit("vert"), frag: lit("frag") });
const phong = (compiler) => compiler.stages({ vertex: vert, fragment: frag });
const spirv = (stage, body) => ({ code: bytesOf(compileGlsl(`#version 450\n${body}`, stage)) });
const allLike = (found, pattern) =>
  expect([found.length > 0, found.filter((place) => !pattern.test(place))]).toEqual([true, []]);

test.each([
  ["ACO's vertex shader", () => phong(radv())[0], "gl_Position.z *= 1.001; }", /Position\.z$/],
  ["NAK's fragment shader", () => phong(NAK)[1], "color0.g *= 1.002; }", /^target 0, .*\.g$/],
])("%s agrees with its GLSL, and not with a small change", (_, build, ending, pattern) => {
  const shader = build();
  expect(places(shader)).toEqual([]);
  allLike(places(shader, /}\n$/, ending), pattern);
});

test.each([
  [
    "comp",
    `layout(local_size_x = 8) in; layout(binding = 2) buffer B { uint turns; float v[]; };
    void main() { for (uint i = 0; i < turns; i++) v[gl_GlobalInvocationID.x] += 1.5; }`,
    /^binding 2 of set 0, byte/,
  ],
  [
    "geom",
    `layout(lines) in; layout(line_strip, max_vertices = 2) out;
    void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); gl_Position = gl_in[1].gl_Position * 1.5; EmitVertex(); }`,
    /vertex 1, Position/,
  ],
  [
    "tesc",
    `layout(vertices = 2) out; layout(location = 0) in float a[]; layout(location = 0) out float b[];
    void main() { b[gl_InvocationID] = a[gl_InvocationID]; barrier(); gl_TessLevelOuter[gl_InvocationID] = b[1 - gl_InvocationID] * 1.5; }`,
    /TessLevelOuter\[[01]\]$/,
  ],
  [
    "tese",
    "layout(quads) in; void main() { gl_Position = vec4(gl_TessCoord.x * 1.5, gl_in[2].gl_Position.yzw); }",
    /Position\.x$/,
  ],
])("a change to a %s shader shows where it is", (stage, body, pattern) => {
  const shader = spirv(stage, body);
  expect(places(shader)).toEqual([]);
  allLike(places(shader, "1.5", "1.75"), pattern);
});

test("shaders that write nothing are not said to agree", () => {
  const shader = spirv(
    "comp",
    "layout(binding = 0) buffer B { uint key; }; void main() { if (key == 0xc0ffee) key = 1; }",
  );
  expect(thrownBy(() => places(shader)).message).toMatch(/neither shader writes/);
});

describe("a replacement", () => {
  const replaced = (shader, changes, options) =>
    compile(shader.code, { state: shader.state, replacements: new Map([edited(shader, ...changes)]), ...options });

  test.each([
    [
      "an input of its own",
      ["void main() {", "layout(location = 9) in float more; void main() { if (more > 0) discard;"],
      /input at location 9/,
    ],
    [
      "another kind of image",
      [
        /\btexture2D\b/g,
        "texture2DArray",
        /void main[\s\S]*/,
        "void main() { color0 = vec4(textureQueryLevels(sampler2DArray(texture0, sampler0))); }",
      ],
      /2D array/,
    ],
    [
      "a binding of its own",
      ["void main() {", "layout(binding = 20) uniform U { float u; }; void main() { if (u > 0) discard;"],
      /binding 20 of set 0/,
    ],
    ["an output elsewhere", ["location = 0) out", "location = 1) out"], /output at location 1/],
  ])("with %s is refused", (_, changes, message) => {
    expect(thrownBy(() => replaced(phong(NAK)[1], changes))).toMatchObject({
      message: expect.stringMatching(message),
      details: { file: "edit.spv" },
    });
  });

  test("takes the bindings of the host that it meets", () => {
    const host = {
      bindings: { buffers: { set: 2, binding: 5 }, images: { set: 1, binding: 0 }, samplers: { set: 1, binding: 9 } },
    };
    const shader = phong(NAK)[1];
    const slots = ({ spirv }) =>
      compile(bytesOf(spirv))
        .reflection.declared.map(({ set, binding, ...rest }) => `${set} ${binding} ${rest.type}`)
        .sort();
    const wanted = slots(compile(shader.code, { state: shader.state, host }));
    expect([...new Set(slots(replaced(shader, [], { host })))]).toEqual([...new Set(wanted)]);
    expect(slots(replaced(shader, []))).not.toEqual(wanted);
  });

  test("is turned over as its original is", () => {
    const vertex = bare(VERTEX, { stage: "vertex" });
    const { code, literals } = fragmentShader(1);
    const shaders = [vertex, { code, constantBuffers: new Map([[1, literals]]) }];
    const ys = (options) => channel(draw(shaders, { options })[0], 1);
    const host = { flipY: true };
    expect(ys({ host })).not.toEqual(ys({}));
    expect(ys({ host, replacements: new Map([edited(vertex, /}\n$/, "out0.y *= 2.0; }")]) })).toEqual(
      ys({ host }).map((y) => 2 * y),
    );
  });
});

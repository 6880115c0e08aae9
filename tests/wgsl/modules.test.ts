import { describe, expect, test } from "vitest";
import { compileToWgsl } from "../../src/index.js";
import { requireAcceptedWgsl } from "../../tools/conformance/run/dawn.js";
import { assembleSpirv, bytesOf, compileGlsl } from "../support/toolchain.js";

const wgslOf = (stage, source, options) =>
  compileToWgsl(bytesOf(compileGlsl(`#version 460\n${source}`, stage)), options);

describe("a WGSL module", () => {
  test("keeps the input's bindings, and puts new ones where all stages agree", async () => {
    const { wgsl, bindings, varyings } = wgslOf(
      "frag",
      `layout(set = 1, binding = 3) uniform sampler2DArrayShadow shadows;
      layout(set = 0, binding = 7) uniform texture3D volume;
      layout(set = 2, binding = 0) uniform sampler smooth_;
      layout(set = 0, binding = 1, r32ui) uniform uimage2D counts;
      layout(push_constant) uniform P { vec4 at; };
      layout(location = 1) noperspective centroid in mat2 turn;
      layout(location = 4, component = 1) flat in ivec2 cell;
      layout(location = 0) out vec4 color;
      void main() {
        if (turn[1].x > 0) color = texture(sampler3D(volume, smooth_), at.xyz) * texture(shadows, at) + dFdx(at.x);
        else discard;
        imageStore(counts, cell, imageLoad(counts, cell) + gl_SampleMaskIn[0]);
        gl_FragDepth = gl_FrontFacing ? gl_FragCoord.z : 0;
      }`,
    );
    await requireAcceptedWgsl(wgsl);
    expect(bindings.map(({ group, binding, kind }) => `${group}.${binding} ${kind}`)).toEqual([
      ...["0.1 storage-texture", "0.7 texture", "0.900 uniform"],
      ...["1.3 texture", "1.503 comparison-sampler", "2.0 sampler"],
    ]);
    expect(varyings.at(-1)).toEqual({ location: 4, type: "i32", components: 3, interpolation: "flat" });
    expect(wgsl).toContain("@location(2) @interpolate(linear, centroid)");
  });

  test("gives a vertex shader the outputs that its fragment shader wants", () => {
    const varyings = [0, 5].map((location) => ({ location, type: "f32", components: 2, interpolation: "flat" }));
    const { wgsl } = wgslOf("vert", "layout(location = 0) out vec4 a; void main() { a = vec4(gl_VertexIndex); }", {
      varyings,
    });
    expect(wgsl.match(/@location\(\d\) @interpolate\(flat\) \w+: vec2f/g)).toHaveLength(2);
    return requireAcceptedWgsl(wgsl);
  });

  test("says that it drops the size of points", () => {
    const { wgsl, assumptions, reflection } = wgslOf(
      "vert",
      "void main() { gl_PointSize = 4; gl_Position.x = gl_PointSize; }",
    );
    expect(assumptions).toMatchObject([{ field: "pointSize", value: 1 }]);
    expect(reflection.assumptions).toEqual(assumptions);
    expect(wgsl).toContain("4.0f");
    return requireAcceptedWgsl(wgsl);
  });

  test("keeps any name as an identifier, with several entry points and an endless loop", async () => {
    const text = String.raw`OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "fn" %a %b
      OpEntryPoint GLCompute %main "x() {} /* é" %a %b
      OpExecutionMode %main LocalSize 1 1 1
      OpName %a "loop"
      OpName %b "__; } fn \" <b>"
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %pointer = OpTypePointer Workgroup %uint
      %a = OpVariable %pointer Workgroup
      %b = OpVariable %pointer Workgroup
      %main = OpFunction %void None %signature
      %top = OpLabel
      OpBranch %again
      %again = OpLabel
      OpCopyMemory %a %b
      OpBranch %again
      OpFunctionEnd`;
    const { wgsl, reflection } = compileToWgsl(bytesOf(assembleSpirv(text)));
    await requireAcceptedWgsl(wgsl);
    expect(reflection.entryPoints.map(({ name }) => name)).toEqual(["fn_main", "x_main"]);
    expect(wgsl).toContain("loop_0 = fn_b_0;");
  });

  const OUT = "layout(binding = 1) buffer B { float f; uint u; };";
  test.each([
    ["64-bit floats", "comp", `${OUT} void main() { f = float(double(f) / 3.0lf); }`],
    ["Geometry shaders", "geom", "layout(points) in; layout(points, max_vertices = 1) out; void main() {}"],
    ["TessellationEvaluation shaders", "tese", "layout(quads) in; void main() {}"],
    [
      "arrays of images",
      "comp",
      `${OUT} layout(binding = 0) uniform sampler2D t[4]; void main() { f = texture(t[u], vec2(0)).x; }`,
    ],
    [
      "subgroups on this host",
      "comp",
      `#extension GL_KHR_shader_subgroup_vote : require\n${OUT} void main() { u = uint(subgroupAny(f > 0)); }`,
    ],
    [
      "atomics on images",
      "comp",
      "layout(binding = 0, r32ui) uniform uimage2D i; void main() { imageAtomicAdd(i, ivec2(0), 1u); }",
    ],
    ["clock", "comp", `#extension GL_ARB_shader_clock : require\n${OUT} void main() { u = clock2x32ARB().x; }`],
    ...["subgroupAdd(1)", "gl_SubgroupSize"].map((value) => [
      "subgroups in vertex shaders",
      "vert",
      `#extension GL_KHR_shader_subgroup_arithmetic : require\nvoid main() { gl_Position = vec4(${value}); }`,
    ]),
    ["way to force early", "frag", `layout(early_fragment_tests) in; ${OUT} void main() { u = 1; }`],
    ["built-in CullDistance", "vert", "void main() { gl_CullDistance[0] = 4; }"],
    ["vertex shaders that write", "vert", `${OUT} void main() { u = 1; }`],
  ])("is refused for %s", (what, stage, source) => {
    const refusal = expect.objectContaining({
      kind: "unsupported",
      message: expect.stringContaining(`WebGPU has no ${what}`),
    });
    expect(() => wgslOf(stage, source)).toThrow(refusal);
  });

  test("stays within WGSL's nesting however deep the ifs were, and says so of loops", async () => {
    const nested = (open, depth) =>
      `${OUT} void main() { ${Array.from({ length: depth }, (_, i) => open(i)).join("")} ${"u++; }".repeat(depth)} }`;
    await requireAcceptedWgsl(
      wgslOf(
        "comp",
        nested((i) => `if (u > ${i}) { f++; `, 150),
      ).wgsl,
    );
    await requireAcceptedWgsl(
      wgslOf(
        "comp",
        nested((i) => `while (u > ${i}) { `, 61),
      ).wgsl,
    );
    expect(() =>
      wgslOf(
        "comp",
        nested((i) => `while (u > ${i}) { `, 70),
      ),
    ).toThrow(expect.objectContaining({ kind: "limit" }));
  });
});

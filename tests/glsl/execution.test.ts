/** Runs the GLSL, by way of glslang, beside the shader that it was made from. */
import { describe, expect, test } from "vitest";
import { decompile } from "../../src/index.js";
import { prepareJob } from "../../src/runtime/job/run.js";
import { GLSLANG, NAK, radv } from "../../tools/conformance/compilers.js";
import { RANDOM_SCENES } from "../../tools/conformance/corpora/draws.js";
import { mixedPrograms } from "../../tools/conformance/corpora/programs.js";
import { matrix } from "../../tools/conformance/matrix.js";
import { requireValid } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { compileThroughGlsl, spirvOfGlsl } from "../../tools/conformance/run/glsl.js";
import { HOST_ROUNDING } from "../../tools/conformance/run/recompiled.js";
import { throughGlsl } from "../../tools/conformance/targets/executed.js";
import { wordsOf } from "../../tools/corpus/bytes.js";
import { Random } from "../../tools/corpus/random.js";
import { thrownBy } from "../support/failures.js";
import { assembleSpirv, bytesOf, compileGlsl, linkGlsl } from "../support/toolchain.js";

const FRONT_ENDS = { GLSLANG, ACO: radv(), NAK };

function contentsOf(job, data, options, compile) {
  const prepared = prepareJob(job, lavapipe(), { verifyEach: true, ...options }, compile);
  try {
    prepared.run();
    return [...wordsOf(prepared.read().get(data))];
  } finally {
    prepared.destroy();
  }
}

/** The words that a shader leaves in binding 1, as SPIR-V and as GLSL. Binding 0 holds seeded floats. */
function bothOutputs(compiler, spirv, options) {
  const random = new Random(1);
  const inputs = new Uint32Array(Float32Array.from({ length: 256 }, () => random.fraction() * 4 - 2).buffer);
  const program = { groups: [1, 1, 1], workgroupSize: [16, 1, 1], buffers: { 0: inputs, 1: new Uint32Array(256) } };
  const { job, results } = compiler.dispatch(program, spirv);
  const [wanted, found] = [undefined, compileThroughGlsl].map((compile) => contentsOf(job, results, options, compile));
  expect(new Set(wanted).size).toBeGreaterThan(8);
  return { wanted, found };
}

const kernel = (body, head = "") =>
  compileGlsl(
    `#version 460
    ${head}
    layout(local_size_x = 16) in;
    layout(binding = 0) readonly buffer In { vec4 v[]; };
    layout(binding = 1) buffer Out { uvec4 o[]; };
    void main() { uint i = gl_LocalInvocationIndex; vec4 a = v[i], b = v[i + 16], c = v[i + 32]; ${body} }`,
    "comp",
    { target: "vulkan1.2" },
  );

test.each([
  ["random programs", mixedPrograms(8), "7", undefined],
  ["random draws", RANDOM_SCENES, "3", HOST_ROUNDING],
])("%s do what their sources do", async (_, corpus, name, options) => {
  const targets = [throughGlsl(undefined, { ...options, verifyEach: true })];
  const results = await matrix({ corpus, compilers: FRONT_ENDS, targets }).run(name);
  expect(results.map(({ outcome, cause, detail }) => detail ?? cause ?? outcome)).toEqual([
    "passed",
    "passed",
    "passed",
  ]);
});

const IDIOMS = kernel(`
  vec3 n = normalize(a.xyz), m = mix(n, cross(b.xyz, c.xyz), smoothstep(-0.5, 1.5, a.w));
  mat4 model = mat4(v[60], v[61], v[62], v[63]);
  o[i] = floatBitsToUint(model * vec4(reflect(m, n), 1.0));
  o[i + 16] = floatBitsToUint(vec4(distance(b, c), pow(abs(b.w), c.w), mod(c.xy, 0.75)) * model / 30.0);`);

describe.each([
  ["ACO", radv()],
  ["NAK", NAK],
])("from %s's code", (_, compiler) => {
  test("idioms come back, and stay within their roundings", () => {
    const [{ code, state }] = compiler.stages(IDIOMS);
    const text = decompile(code, { state });
    for (const name of ["normalize", "cross", "mix", "smoothstep", "reflect", "distance", "pow"])
      expect(text).toContain(`${name}(`);
    const { wanted, found } = bothOutputs(compiler, IDIOMS);
    const [a, b] = [wanted, found].map((words) => new Float32Array(Uint32Array.from(words).buffer));
    expect(
      Math.max(...a.map((value, index) => Math.abs(value - b[index]) / Math.max(1, Math.abs(value)))),
    ).toBeLessThan(1e-5);
  });

  test("indexes and divisions come back, but not a sum that may wrap", () => {
    const integers = kernel(`
      uvec4 u = floatBitsToUint(a);
      o[i] = uvec4(u.x / 18u, u.y / 7u, ((u.z << 4) + 256u) >> 4, (u.w * 0x100040u) & 4032u) + floatBitsToUint(b);`);
    const [{ code, state }] = compiler.stages(integers);
    expect(decompile(code, { state })).toMatch(/^(?=.* \/ 18u)(?=.*\.x \+ 16u\])/s);
    const { wanted, found } = bothOutputs(compiler, integers);
    expect(found).toEqual(wanted);
  });

  test("glslang makes valid code of a choice in a lookup, and of a signed atomic on words", () => {
    const { vert, frag } = linkGlsl({
      vert: "#version 450\nlayout(location = 0) out vec2 p; void main() { p = vec2(gl_VertexIndex); gl_Position = p.xyxy; }",
      frag: `#version 450
        layout(location = 0) in vec2 p; layout(location = 0) out vec4 color; layout(binding = 0) uniform sampler2D image;
        layout(binding = 1) buffer Most { int most; };
        void main() { color = texture(image, vec2(p.x > 0.5 ? p.x * p.y : p.x + p.y, p.y)); atomicMax(most, int(p.x) >> 2); }`,
    });
    const { code, state } = compiler.stages({ vertex: vert, fragment: frag })[1];
    requireValid(spirvOfGlsl(decompile(code, { state })));
  });

  test("--exact keeps every bit", () => {
    const { wanted, found } = bothOutputs(compiler, IDIOMS, { ...HOST_ROUNDING, exact: true });
    expect(found).toEqual(wanted);
  });

  test("a result that hangs on the bits keeps them", () => {
    const sensitive = kernel(`
      precise float sum = a.x + b.x, lost = b.x - (sum - a.x);
      float noise = fract(sin(dot(a.xy, vec2(12.9898, 78.233))) * 43758.5453);
      o[i] = uvec4(floatBitsToUint(vec2(lost, noise)), floatBitsToUint(normalize(c).x / 30.0) * 747796405u, dot(a, b) == dot(b, c));`);
    const { wanted, found } = bothOutputs(compiler, sensitive, HOST_ROUNDING);
    expect(found).toEqual(wanted);
  });
});

describe("SPIR-V input", () => {
  const extensions = (...names) => names.map((name) => `#extension GL_${name} : require`).join("\n");

  test.each([
    [
      "signs and widths",
      extensions("EXT_shader_explicit_arithmetic_types"),
      `ivec4 s = ivec4(a * 1000.0); uvec4 u = floatBitsToUint(b); uvec4 high, low, carry; umulExtended(u, uvec4(s), high, low);
      int64_t wide = int64_t(s.x) * int64_t(u.y) >> 7; ivec4 e; vec4 whole; vec4 parts = frexp(c, e) + modf(b, whole);
      o[i] = uvec4(s >> 2) + (u >> 2) + high + uaddCarry(u, low, carry) + carry + uvec4(findMSB(s) + bitCount(u) + e);
      o[i + 16] = uvec4(unpack32(wide), uint(int8_t(s.z)) + pack32(u16vec2(u.zw)), abs(s.w) % 7);
      o[i + 32] = floatBitsToUint(mix(parts, whole, lessThan(s, ivec4(u))) + vec4(f16vec4(c) * 0.1hf) + vec4(dvec4(a) / 3.0lf));`,
    ],
    [
      "functions, structs and constants",
      `layout(constant_id = 3) const int count = 3; const int twice = 2 * count;
      struct Pair { vec2 place; uint counts[6]; }; const uint table[3] = uint[](5, 7, 11);
      layout(binding = 0, row_major) readonly buffer Again { layout(offset = 32) mat3x2 m; };
      uint grow(inout Pair pair, out float size) { size = length(pair.place); return pair.counts[1] += table[uint(size) % 3]; }`,
      `Pair p; p.place = m * a.xyz; p.counts[1] = i; float size;
      for (int k = 0; k < twice; k++) { if (grow(p, size) % 3 == 0) continue; p.place *= 0.75; }
      switch (i % 4) { case 0: p.counts[1]++; case 1: p.counts[1] *= 3; break; case 3: return; }
      o[i] = uvec4(p.counts[1], floatBitsToUint(size), o.length(), 0);`,
    ],
    [
      "atomics, barriers and subgroups",
      `${extensions("KHR_memory_scope_semantics", ...["ballot", "arithmetic", "quad", "shuffle"].map((kind) => `KHR_shader_subgroup_${kind}`))}
      shared int least; shared uint words[16];`,
      `if (i == 0) least = 0; words[i] = floatBitsToUint(a.x); barrier(); atomicMin(least, int(b.x * 99.0));
      controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, gl_StorageSemanticsShared | gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
      atomicCompSwap(o[i + 16].x, 0, atomicLoad(words[15 - i], gl_ScopeWorkgroup, 0, 0));
      o[i] = uvec4(least, subgroupExclusiveMax(int(c.x * 99.0)), subgroupBallotBitCount(subgroupBallot(a.x > 0)), subgroupQuadSwapDiagonal(i));`,
    ],
  ])("keeps its %s", (_, head, body) => {
    const { wanted, found } = bothOutputs(GLSLANG, kernel(body, head));
    expect(found).toEqual(wanted);
  });

  const HEAD = `OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "a\\"
*/" %id
    OpExecutionMode %main LocalSize 16 1 1
    OpName %out "while"
    OpName %a "gl_Position; }"
    OpDecorate %id BuiltIn LocalInvocationIndex
    OpDecorate %words ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %pointer = OpTypePointer Uniform %block
    %word = OpTypePointer Uniform %uint
    %input = OpTypePointer Input %uint
    %out = OpVariable %pointer Uniform
    %id = OpVariable %input Input
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %main = OpFunction %void None %signature
    %top = OpLabel
    %i = OpLoad %uint %id
    %p = OpAccessChain %word %out %zero %i`;

  test("swaps phis, keeps the old value of one, and moves no load past a store", () => {
    const spirv = assembleSpirv(
      `${HEAD}
      OpBranch %loop
      %loop = OpLabel
      %a = OpPhi %uint %one %top %b %loop
      %b = OpPhi %uint %i %top %a %loop
      %n = OpPhi %uint %zero %top %next %loop
      %next = OpIAdd %uint %n %one
      %old = OpLoad %uint %p
      OpStore %p %n
      %again = OpULessThan %bool %n %i
      OpBranchConditional %again %loop %done
      %done = OpLabel
      %negative = OpISub %uint %old %next
      %shifted = OpShiftRightArithmetic %uint %negative %one
      %product = OpIMul %uint %shifted %a
      %sum = OpIAdd %uint %product %n
      %all = OpShiftLeftLogical %uint %sum %n
      OpStore %p %all
      OpReturn
      OpFunctionEnd`,
      "spv1.3",
    );
    const { wanted, found } = bothOutputs(GLSLANG, spirv);
    expect(found).toEqual(wanted);
  });

  test("keeps all five graphics stages", () => {
    const stages = linkGlsl({
      vert: `#version 460
        layout(location = 0) out Block { vec2 place; flat int id; } result;
        void main() { result.place = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 3.0 - 1.0; result.id = gl_VertexIndex; }`,
      tesc: `#version 460
        layout(vertices = 3) out;
        layout(location = 0) in Block { vec2 place; flat int id; } given[];
        layout(location = 0) patch out float shade;
        void main() {
          gl_out[gl_InvocationID].gl_Position = vec4(given[gl_InvocationID].place, 0, 1);
          barrier();
          if (gl_InvocationID == 0) { shade = gl_out[2].gl_Position.y * given[1].id; gl_TessLevelOuter = float[](2, 3, 2, 1); gl_TessLevelInner[0] = 3; }
        }`,
      tese: `#version 460
        layout(triangles, fractional_odd_spacing, cw) in;
        layout(location = 0) patch in float shade;
        layout(location = 0) out vec3 tint;
        void main() { tint = gl_TessCoord * shade; gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }`,
      geom: `#version 460
        layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in vec3 tint[];
        layout(location = 0, component = 1) noperspective out vec3 color;
        out float gl_ClipDistance[1];
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; gl_ClipDistance[0] = 0.8 - gl_Position.x; color = tint[i]; EmitVertex(); } }`,
      frag: `#version 460
        layout(location = 0, component = 1) noperspective in vec3 color;
        layout(location = 0) out vec4 target;
        void main() { if (gl_FragCoord.y < 1.0) discard; target = vec4(color, fwidth(color.x)); }`,
    });
    const target = { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [8, 8, 1] };
    const job = {
      shaders: Object.values(stages).map((spirv) => ({ code: bytesOf(spirv) })),
      draw: { topology: "patches", patchVertices: 3, count: 3, targets: [target] },
    };
    const wanted = contentsOf(job, target);
    expect(new Set(wanted).size).toBeGreaterThan(20);
    expect(contentsOf(job, target, {}, compileThroughGlsl)).toEqual(wanted);
  });

  test("that GLSL cannot say is refused by name", () => {
    const miss = compileGlsl("#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}", "rmiss", {
      target: "vulkan1.2",
    });
    expect(thrownBy(() => decompile(bytesOf(miss)))).toMatchObject({
      kind: "unsupported",
      message: expect.stringMatching(/Miss/),
    });
  });
});

import { afterAll, describe, expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { compile } from "../../src/index.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { structureModule } from "../../src/structure/ir/index.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { STRUCTURIZERS } from "../../tools/conformance/run/structurizers.js";
import { graphShader, withMaximalReconvergence } from "../../tools/corpus/graphs/programs.js";
import { randomGraph } from "../../tools/corpus/graphs/random.js";
import {
  assembleSpirv,
  bytesOf,
  compileGlsl,
  disassembleSpirv,
  floatsOf,
  validateSpirv,
} from "../support/toolchain.js";
import { runOnWords } from "../support/words.js";
import { NAMED_GRAPHS } from "./named-graphs.js";

const device = openVulkan();
afterAll(() => device.destroy());

const range = (length) => Array.from({ length }, (_, index) => index);

function structured(graphs, structurizer) {
  const { module, seeds, expected } = graphShader(graphs);
  structureModule(module, { structurizer });
  verifyModule(module);
  const plain = emitSpirv(module).words;
  const spirv = withMaximalReconvergence(module);
  validateSpirv(spirv);
  return { spirv: device.profile.features.shaderMaximalReconvergence ? spirv : plain, seeds, expected };
}

function recompiled(spirv, options = {}) {
  const result = compile(bytesOf(spirv), options);
  validateSpirv(result.spirv);
  return result;
}

function computeShader(body) {
  const head = `#version 460
    #extension GL_KHR_shader_subgroup_ballot : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer B { uint words[]; };
    #define lane gl_LocalInvocationID.x`;
  return compileGlsl(`${head}\n${body}`, "comp", { target: "vulkan1.2" });
}

/** A compute shader of four lanes, where `%word` points at the lane's word and `%n` is its value. */
function assembled(code, functions = "") {
  return assembleSpirv(`OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %id %buffer
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %id BuiltIn LocalInvocationIndex
    OpDecorate %array ArrayStride 4
    OpDecorate %B Block
    OpMemberDecorate %B 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %array = OpTypeRuntimeArray %uint
    %B = OpTypeStruct %array
    %pB = OpTypePointer StorageBuffer %B
    %pWord = OpTypePointer StorageBuffer %uint
    %pInput = OpTypePointer Input %uint
    %buffer = OpVariable %pB StorageBuffer
    %id = OpVariable %pInput Input
    ${[0, 1, 2, 10].map((value) => `%c${value} = OpConstant %uint ${value}`).join("\n")}
    %mainType = OpTypeFunction %void
    %unaryType = OpTypeFunction %uint %uint
    %main = OpFunction %void None %mainType
    %entry = OpLabel
    %lane = OpLoad %uint %id
    %word = OpAccessChain %pWord %buffer %c0 %lane
    %n = OpLoad %uint %word
    ${code}
    OpFunctionEnd
    ${functions}`);
}

describe.each(STRUCTURIZERS)("%s", (structurizer) => {
  test("makes valid SPIR-V of 150 random graphs, also under maximal reconvergence", () => {
    expect(() => structured(range(150).map(randomGraph), structurizer)).not.toThrow();
  });

  test("runs the named graphs and some random ones right on Vulkan", () => {
    const graphs = [...NAMED_GRAPHS.map(({ graph }) => graph), ...range(6).map(randomGraph)];
    // One shader each, since lavapipe's compile time grows much faster than a dispatcher's size.
    for (const graph of graphs.filter(({ length }) => length < 20)) {
      const { spirv, seeds, expected } = structured([graph], structurizer);
      expect(runOnWords(device, spirv, seeds)).toEqual(expected);
    }
  });

  test("keeps two phis that swap in a loop parallel", () => {
    const swap = assembled(`OpBranch %loop
      %loop = OpLabel
      %a = OpPhi %uint %c1 %entry %b %loop
      %b = OpPhi %uint %c2 %entry %a %loop
      %i = OpPhi %uint %c0 %entry %next %loop
      %next = OpIAdd %uint %i %c1
      %again = OpULessThan %bool %i %n
      OpBranchConditional %again %loop %done
      %done = OpLabel
      %tens = OpIMul %uint %a %c10
      %both = OpIAdd %uint %tens %b
      OpStore %word %both
      OpReturn`);
    expect(runOnWords(device, recompiled(swap, { structurizer }).spirv, [0, 1, 2, 3])).toEqual([12, 21, 12, 21]);
  });

  test("takes a call with an early return inlined into a one-block loop", () => {
    const main = `OpBranch %loop
      %loop = OpLabel
      %x = OpPhi %uint %n %entry %grown %loop
      %grown = OpFunctionCall %uint %grow %x
      %again = OpULessThan %bool %grown %c10
      OpLoopMerge %done %loop None
      OpBranchConditional %again %loop %done
      %done = OpLabel
      OpStore %word %grown
      OpReturn`;
    const grow = `%grow = OpFunction %uint None %unaryType
      %value = OpFunctionParameter %uint
      %start = OpLabel
      %isZero = OpIEqual %bool %value %c0
      OpSelectionMerge %double None
      OpBranchConditional %isZero %early %double
      %early = OpLabel
      OpReturnValue %c1
      %double = OpLabel
      %twice = OpIMul %uint %value %c2
      OpReturnValue %twice
      OpFunctionEnd`;
    const { spirv } = recompiled(assembled(main, grow), { structurizer, inline: true });
    expect(disassembleSpirv(spirv)).not.toContain("OpFunctionCall");
    expect(runOnWords(device, spirv, [0, 3, 5, 7])).toEqual([16, 12, 10, 14]);
  });

  test("takes a call that discards in a loop's increment", () => {
    const glsl = (source, stage) => compileGlsl(`#version 460\n${source}`, stage, { target: "vulkan1.2" });
    const vertex = glsl(
      "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
      "vert",
    );
    const fragment = glsl(
      `layout(location = 0) out float color;
      int step(int i) { if (i == 4) discard; return i + 1; }
      void main() {
        color = 0;
        for (int i = 0; i < int(gl_FragCoord.x); i = step(i)) { if (i == 1) continue; color += i + 1; }
      }`,
      "frag",
    );
    const { spirv } = recompiled(fragment, { structurizer, inline: true });
    const image = device.createImage({ dimension: "2d", format: "R32_SFLOAT", size: [7, 1, 1] });
    const shaders = [
      { stage: "vertex", spirv: vertex },
      { stage: "fragment", spirv },
    ];
    device.prepareDraw({ shaders, bindings: [], count: 3, colors: [{ image, clear: [-1, 0, 0, 0] }] }).run();
    expect([...floatsOf(image.read())]).toEqual([0, 1, 1, 4, 8, -1, -1]);
  });
});

test("a hinted loop whose header returns at once is valid", () => {
  const { spirv, seeds, expected } = structured([randomGraph(60_000)], "auto");
  expect(runOnWords(device, spirv, seeds)).toEqual(expected);
});

test("an image and a pointer are computed again where they lose dominance", () => {
  const glsl = `#version 460
    layout(binding = 0) uniform sampler2D images[4];
    layout(binding = 1) buffer B { vec4 colors[]; };
    layout(push_constant) uniform P { int n; };
    void main() { if (n > 0) colors[n] = textureLod(images[n], n > 1 ? colors[0].xy : colors[1].xy, 0); }`;
  const imageLoads = (structurizer) => {
    const text = disassembleSpirv(recompiled(compileGlsl(glsl, "comp"), { structurizer }).spirv);
    return text.split(`OpLoad ${text.match(/(%\w+) = OpTypeSampledImage/)[1]} `).length - 1;
  };
  expect([imageLoads("auto"), imageLoads("dispatch")]).toEqual([1, 2]);
});

describe("subgroup operations", () => {
  const beforeBreak = computeShader(`void main() {
    uint turns = words[lane];
    for (uint i = 0; ; i++) { if (i != turns) continue; words[lane] = subgroupBallot(true).x; break; }
  }`);

  test("just before a break see only the lanes of that turn", () => {
    const { spirv, stats } = recompiled(beforeBreak);
    expect(stats.guards).toBe(0);
    expect(runOnWords(device, spirv, [2, 0, 2, 1])).toEqual([0b0101, 0b0010, 0b0101, 0b1000]);
  });

  test.each(["goto", "dispatch"])("just before a break are refused by %s", (structurizer) => {
    expect(() => recompiled(beforeBreak, { structurizer })).toThrow(expect.objectContaining({ exitCode: 3 }));
  });

  test("in a loop that all lanes share keep a divergent if inside the dispatcher's case", () => {
    const shader = computeShader(`void main() {
      do { if (words[lane] < 3) words[lane] += 2; } while (subgroupBallot(words[lane] < 3).x != 0);
      words[lane] += subgroupBallot(words[lane] == 3).x * 10;
    }`);
    const { spirv } = recompiled(shader, { structurizer: "dispatch" });
    expect(disassembleSpirv(spirv)).toContain("OpSwitch");
    expect(runOnWords(device, spirv, [0, 1, 3, 9])).toEqual([64, 63, 63, 69]);
  });

  test.each(STRUCTURIZERS)("after a loop and a join see every lane under %s", (structurizer) => {
    const shader = computeShader(`uint find(uint n) { for (uint i = 0; ; i++) if (i >= n) return i; }
      void main() {
        uint found = words[lane] > 0 ? find(words[lane]) : 7;
        words[lane] = found * 100 + subgroupBallot(true).x;
      }`);
    const { spirv } = recompiled(shader, { structurizer, inline: true });
    expect(runOnWords(device, spirv, [2, 0, 3, 1])).toEqual([215, 715, 315, 115]);
  });
});

import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { readBinary } from "../../src/spirv-binary/binary.js";
import { disassemble } from "../../src/spirv-binary/disassemble.js";
import { opcodeName } from "../../src/spirv-binary/grammar.js";
import { eraseMerges, opcodeCounts } from "../../tools/corpus/spirv-words.js";
import { assembleSpirv, bytesOf, compileGlsl, disassembleSpirv, validateSpirv } from "../support/toolchain.js";

const LOOP = "for (int i = 0; i < n; i++) { if (i == 3) continue; if (i == 9) break; sum += i; }";

/** Each has control flow beside features that the IR does not model. */
const SHADERS = {
  "specialisation constants": [
    "comp",
    `layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int n = 4;
    layout(constant_id = 2) const bool on = true;
    const ivec2 both = ivec2(n, n * 2 + 1);
    shared float cells[both.y];
    layout(binding = 0) buffer B { int sum; double scale; };
    void main() { ${LOOP} if (on) cells[sum] = float(scale * -2.5lf) + gl_WorkGroupSize.x; }`,
  ],
  "pointers to their own struct": [
    "comp",
    `#extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Tree;
    layout(buffer_reference) buffer List;
    layout(buffer_reference, std430) buffer List { List next; Tree owner; int value; };
    layout(buffer_reference, std430) buffer Tree { Tree children[2]; List items; };
    layout(push_constant) uniform P { Tree root; int n; };
    void main() { List at = root.children[1].items; int sum = 0; while (at.value != 0) { ${LOOP} at = at.next; } at.value = sum; }`,
  ],
  "ray queries and printf": [
    "comp",
    `#extension GL_EXT_ray_query : require
    #extension GL_EXT_debug_printf : require
    layout(binding = 0) uniform accelerationStructureEXT scene;
    void main() {
      rayQueryEXT query;
      rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.0, vec3(1), 9.0);
      while (rayQueryProceedEXT(query)) { if (rayQueryGetIntersectionTEXT(query, false) > 1.0) break; debugPrintfEXT("hit %d", 1); }
    }`,
  ],
  "narrow types in storage alone": [
    "comp",
    `#extension GL_EXT_shader_16bit_storage : require
    layout(binding = 0) buffer B { int16_t small; float16_t half_; int n, sum; };
    void main() { ${LOOP} small = int16_t(sum); half_ = float16_t(float(n)); }`,
  ],
  "sparse and non-uniform images": [
    "frag",
    `#extension GL_ARB_sparse_texture2 : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_AMD_shader_trinary_minmax : require
    layout(binding = 0) uniform sampler2D images[];
    layout(location = 0) flat in int n;
    layout(location = 0) out mediump vec4 color;
    void main() {
      int sum = 0; ${LOOP}
      if (!sparseTexelsResidentARB(sparseTextureARB(images[nonuniformEXT(sum)], vec2(0), color))) discard;
      precise float exact = color.x * color.y + color.z;
      color.w = mid3(exact, 0.0, 1.0);
    }`,
  ],
  "a terminator of an extension": [
    "rahit",
    `#extension GL_EXT_ray_tracing : require
    layout(location = 0) rayPayloadInEXT int sum;
    void main() { int n = gl_PrimitiveID; ${LOOP} if (sum > 5) ignoreIntersectionEXT; }`,
  ],
  "a mesh task": [
    "task",
    `#extension GL_EXT_mesh_shader : require
    taskPayloadSharedEXT int sum;
    void main() { int n = int(gl_WorkGroupID.x); ${LOOP} EmitMeshTasksEXT(sum, 1, 1); }`,
  ],
  "a geometry shader with transform feedback": [
    "geom",
    `layout(points) in; layout(points, max_vertices = 4) out;
    layout(location = 0, xfb_buffer = 1, xfb_offset = 4, stream = 1) out int sum;
    void main() { int n = gl_PrimitiveIDIn; sum = 0; ${LOOP} EmitStreamVertex(1); }`,
  ],
};

const built = ([stage, source], flags = []) =>
  compileGlsl(`#version 460\n${source}`, stage, { target: "vulkan1.2", flags });

const STRUCTURE = /^Op(Label|Branch|Phi|LoopMerge|SelectionMerge|Unreachable|Return$|Constant|Undef|Line|NoLine)/;

function countsOf(module) {
  const named = [...opcodeCounts(module)].map(([opcode, count]) => [opcodeName(opcode), count]);
  return Object.fromEntries(named.filter(([name]) => !STRUCTURE.test(name)));
}

/** All that spirv-dis prints before the types, without the ids that have only a number. */
function preambleOf(module) {
  const lines = disassembleSpirv(module).split("\n");
  const kept = lines.filter((line) =>
    /^\s*(%\S+ = )?Op(Cap|Ext(ension|InstImport)|Memory|Entry|Exec|Source|String|Module|(Member)?(Name|Decorate))/.test(
      line,
    ),
  );
  return kept
    .map((line) =>
      line
        .trim()
        .replace(/%(\d+|_\w+|\w+_\d+)\b/g, "%")
        .replace(/\s*;.*/, ""),
    )
    .sort();
}

describe("SPIR-V in, SPIR-V out", () => {
  test.each(Object.entries(SHADERS))("keeps %s", (_, shader) => {
    const original = built(shader);
    const { spirv } = compile(bytesOf(eraseMerges(original)));
    validateSpirv(spirv, "vulkan1.2");
    expect(countsOf(spirv)).toEqual(countsOf(original));
    expect(preambleOf(spirv)).toEqual(preambleOf(original));
  });

  const WITH_CALL = [
    "comp",
    `layout(binding = 0) buffer B { int n, sum; };
    int first(int limit) {
      for (int i = 0; i < n; i++)
        if (i * i > limit) return i;
      return -1;
    }
    void main() {
      sum = first(7) - first(90);
    }`,
  ];

  test("keeps each instruction on its source line", () => {
    const linesOf = (module) => {
      let line = 0;
      return disassembleSpirv(module)
        .split("\n")
        .flatMap((text) => {
          line = Number(/OpLine \S+ (\d+)/.exec(text)?.[1] ?? line);
          return /Op(IMul|ISub|SGreaterThan|IAdd)/.exec(text)?.[1].concat(` ${line}`) ?? [];
        });
    };
    const original = built(WITH_CALL, ["-g"]);
    expect(linesOf(original)).toHaveLength(4);
    expect(linesOf(compile(bytesOf(eraseMerges(original))).spirv).sort()).toEqual(linesOf(original).sort());
    expect(new Set(linesOf(compile(bytesOf(original), { inline: true }).spirv))).toEqual(new Set(linesOf(original)));
  });

  test("keeps non-semantic debug information", () => {
    const original = built(WITH_CALL, ["-gVS"]);
    const debugOf = (module) =>
      disassembleSpirv(module)
        .match(/ Debug[A-Z]\w+/g)
        .sort();
    const { spirv } = compile(bytesOf(eraseMerges(original)));
    validateSpirv(spirv, "vulkan1.2");
    expect(debugOf(spirv)).toEqual(debugOf(original));
    const inlined = compile(bytesOf(original), { inline: true }).spirv;
    validateSpirv(inlined, "vulkan1.2");
    expect(debugOf(inlined).filter((name) => name === " DebugFunctionDefinition")).toHaveLength(1);
  });

  test("reads either byte order", () => {
    const bytes = bytesOf(built(WITH_CALL));
    expect(compile(Buffer.from(bytes).swap32()).spirv).toEqual(compile(bytes).spirv);
  });

  test("gives an id a decoration once, however often groups do", () => {
    const text = `OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %first Offset 0
      OpDecorate %again Offset 0
      OpDecorate %block Block
      %first = OpDecorationGroup
      %again = OpDecorationGroup
      %block = OpDecorationGroup
      OpGroupDecorate %block %pair %pair
      OpGroupDecorate %block %pair
      OpGroupMemberDecorate %first %pair 0 %pair 0
      OpGroupMemberDecorate %again %pair 0
      OpMemberDecorate %pair 1 Offset 4
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %float = OpTypeFloat 32
      %pair = OpTypeStruct %float %float
      %main = OpFunction %void None %signature
      %top = OpLabel
      OpReturn
      OpFunctionEnd`;
    const { spirv } = compile(bytesOf(assembleSpirv(text)));
    validateSpirv(spirv);
    expect(
      disassembleSpirv(spirv)
        .match(/Block|\d Offset \d/g)
        .sort(),
    ).toEqual(["0 Offset 0", "1 Offset 4", "Block"]);
  });

  test("dissolves decoration groups, and tells pointers apart by their stride", () => {
    const text = `OpCapability Shader
      OpCapability VariablePointers
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpName %a "a"
      OpName %b "b"
      OpDecorate %group RelaxedPrecision
      %group = OpDecorationGroup
      OpGroupDecorate %group %a %b
      OpDecorate %narrow ArrayStride 4
      OpDecorate %wide ArrayStride 16
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %float = OpTypeFloat 32
      %narrow = OpTypePointer StorageBuffer %float
      %wide = OpTypePointer StorageBuffer %float
      %own = OpTypePointer Private %float
      %a = OpVariable %own Private
      %b = OpVariable %own Private
      %main = OpFunction %void None %signature
      %top = OpLabel
      OpReturn
      OpFunctionEnd`;
    const { spirv } = compile(bytesOf(assembleSpirv(text)));
    validateSpirv(spirv);
    const decorations = disassembleSpirv(spirv).match(/%\w RelaxedPrecision|ArrayStride \d+$/gm);
    expect(decorations.sort()).toEqual([
      "%a RelaxedPrecision",
      "%b RelaxedPrecision",
      "ArrayStride 16",
      "ArrayStride 4",
    ]);
  });
});

describe("the disassembler", () => {
  test.each(Object.entries(SHADERS))("prints %s as spirv-as reads it", (_, shader) => {
    const original = built(shader);
    const again = assembleSpirv(disassemble(readBinary(bytesOf(original))).join("\n"), "vulkan1.2");
    const canonical = (module) => assembleSpirv(disassembleSpirv(module), "vulkan1.2");
    expect(canonical(again)).toEqual(canonical(original));
  });

  test("prints the bits of every kind of float", () => {
    const floats = ["0x1p+128", "-0x1.8p+128", "0x1p-149", "-0.0", "3.4028235e38", "0.1"];
    const text = `%f = OpTypeFloat 32\n${floats.map((value, index) => `%c${index} = OpConstant %f ${value}`).join("\n")}`;
    const original = assembleSpirv(text);
    expect(assembleSpirv(disassemble(readBinary(bytesOf(original))).join("\n"))).toEqual(original);
  });
});

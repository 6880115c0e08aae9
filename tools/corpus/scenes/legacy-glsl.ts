/** Makes Vulkan SPIR-V of GLSL that was written for OpenGL, with its loose uniforms and compatibility built-ins. */
import { readBinary } from "../../../src/spirv-binary/binary.js";
import { Decoration, SpvOp, StorageClass } from "../../../src/spirv-binary/enums.js";
import { bytesOf } from "../bytes.js";
import { compileGlsl, linkGlsl } from "../glslang.js";
import { readInterface } from "../spirv-interface.js";
import type { Program } from "./scene.js";

type Stage = "vert" | "frag" | "comp";

/** The names that stand in for OpenGL's vertex attributes and fixed-function state. */
export const LEGACY = {
  position: "legacyVertex",
  color: "legacyColor",
  texCoord: "legacyMultiTexCoord",
  transform: "legacyTransform",
} as const;

/** A built-in, what it becomes, and the declaration that this needs. */
type Replacement = readonly [pattern: string, text: string, declaration?: string];

const COMMON: readonly Replacement[] = [
  ["texture(?:[123]D|Cube)(?:Array)?(Proj|)(Lod|Grad|)(?:ARB)?(?=\\s*\\()", "texture$1$2"],
  ["shadow[12]D(?:Array)?(Proj|)(Lod|Grad|)(?:ARB)?(?=\\s*\\()", "legacyShadow$1$2"],
  // A keyword in Vulkan.
  ["sampler", "legacySampler"],
];

const VARYINGS = (direction: string, color: string): Replacement[] => [
  ["varying", direction],
  [color, "legacyFrontColor", `${direction} vec4 legacyFrontColor;`],
  ["gl_TexCoord", "legacyTexCoord", `${direction} vec4 legacyTexCoord[8];`],
];

const REPLACEMENTS: Record<Stage, readonly Replacement[]> = {
  comp: COMMON,
  vert: [
    ...COMMON,
    ...VARYINGS("out", "gl_FrontColor"),
    ["attribute", "in"],
    ["gl_VertexID", "gl_VertexIndex"],
    ["gl_InstanceID(?:ARB)?", "gl_InstanceIndex"],
    ["ftransform\\s*\\(\\s*\\)", "(gl_ProjectionMatrix * gl_Vertex)"],
    ["gl_(?:ModelView)?ProjectionMatrix", LEGACY.transform, `uniform mat4 ${LEGACY.transform};`],
    ["gl_Vertex", LEGACY.position, `in vec4 ${LEGACY.position};`],
    ["gl_Color", LEGACY.color, `in vec4 ${LEGACY.color};`],
    ["gl_MultiTexCoord0", LEGACY.texCoord, `in vec4 ${LEGACY.texCoord};`],
  ],
  frag: [
    ...COMMON,
    ...VARYINGS("in", "gl_Color"),
    ["gl_FragColor|gl_FragData\\[0\\]", "legacyFragColor", "layout(location = 0) out vec4 legacyFragColor;"],
  ],
};

/** The old shadow lookups give a vec4: the comparison as luminance. */
const SHADOW_MACROS = [
  ...["", "Proj"].map((form) => `#define legacyShadow${form}(s, p) vec4(vec3(texture${form}(s, p)), 1.0)`),
  ...["Lod", "ProjLod"].map((form) => `#define legacyShadow${form}(s, p, l) vec4(vec3(texture${form}(s, p, l)), 1.0)`),
];

/** The extensions that GLSL 4.50 did not take in. */
const LIVE_EXTENSION = /^\s*#\s*extension\s+\w*(int64|ballot|group_vote|trinary|atomic_float|clock|demote|derivatives)/;

function modernise(source: string, stage: Stage): string {
  const head = ["#version 450", ...source.split("\n").filter((line) => LIVE_EXTENSION.test(line))];
  let text = source
    .replace(/^\s*#\s*(version|extension).*$/gm, "")
    .replace(/^(?=\s*writeonly uniform image2D)/gm, "layout(rgba8) ");
  for (const [pattern, replacement, declaration] of REPLACEMENTS[stage]) {
    const replaced = text.replace(new RegExp(`\\b(?:${pattern})(?!\\w)`, "g"), replacement);
    if (replaced !== text && declaration) head.push(declaration);
    text = replaced;
  }
  return [...head, ...(text.includes("legacyShadow") ? SHADOW_MACROS : []), text].join("\n");
}

export function compileLegacyCompute(source: string): Uint32Array {
  return compileGlsl(modernise(source, "comp"), "comp", { relaxed: true });
}

export function linkLegacyProgram(vertex: string, fragment: string): Program {
  const sources = { vert: modernise(vertex, "vert"), frag: modernise(fragment, "frag") };
  const { vert, frag } = linkGlsl(sources, { relaxed: true });
  return { vertex: vert, fragment: matchByName(vert, frag) };
}

/** OpenGL matches stages by name, while glslang numbers each stage's locations and bindings on their own. */
function matchByName(vertex: Uint32Array, fragment: Uint32Array): Uint32Array {
  const [before, after] = [readInterface(vertex), readInterface(fragment)];
  const locations = new Map(
    after.inputs.map(({ name, location }) => [location, before.outputs.find((out) => out.name === name)?.location]),
  );
  const firstFree = Math.max(-1, ...before.resources.map(({ binding }) => binding)) + 1;
  // glslang can give the block of loose uniforms the number of a sampler.
  const bindingOf = (binding: number, isBlock: boolean): number => {
    const own = after.resources.find(
      (each) => each.binding === binding && /^(uniform|storage)-buffer/.test(each.kind) === isBlock,
    );
    return own ? (before.resources.find(({ name }) => name === own.name)?.binding ?? firstFree + binding) : binding;
  };
  const { words, instructions, definitions } = readBinary(bytesOf(fragment));
  const patched = words.slice();
  for (const { opcode, operands } of instructions) {
    if (opcode !== SpvOp.Decorate) continue;
    const [target, decoration, value] = words.subarray(operands, operands + 3);
    const storage = words[definitions[target!]!.operands];
    const isInput = storage === StorageClass.Input;
    if (decoration === Decoration.Binding)
      patched[operands + 2] = bindingOf(value!, storage !== StorageClass.UniformConstant);
    if (decoration === Decoration.Location && isInput) patched[operands + 2] = locations.get(value!) ?? value!;
  }
  return patched;
}

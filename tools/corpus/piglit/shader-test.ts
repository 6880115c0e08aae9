/** Reads piglit's `.shader_test` files: GLSL sources, vertex data, and a script of draws and probes. */
import { readFileSync } from "node:fs";
import { compileLegacyCompute, linkLegacyProgram } from "../scenes/legacy-glsl.js";
import type { Program } from "../scenes/scene.js";
import { piglitPath } from "./files.js";

export interface ShaderTest {
  name: string;
  /** By title. The texts of sections that share a title are joined. */
  sections: Map<string, string>;
}

const PASSTHROUGH = "in vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }";
/** What OpenGL does where a program has no vertex shader. */
const FIXED_FUNCTION =
  "void main() { gl_Position = ftransform(); gl_TexCoord[0] = gl_MultiTexCoord0; gl_FrontColor = gl_Color; }";

export function readShaderTest(name: string): ShaderTest {
  const parts = readFileSync(piglitPath(name), "latin1").split(/^\[([a-z ]+)\][ \t]*$/m);
  const sections = new Map<string, string>();
  for (let index = 1; index < parts.length; index += 2) {
    const title = parts[index]!;
    sections.set(title, (sections.get(title) ?? "") + parts[index + 1]);
  }
  return { name, sections };
}

/** A section's lines, without comments and blank lines. */
export function sectionLines(test: ShaderTest, title: string): string[] {
  return (test.sections.get(title) ?? "")
    .split("\n")
    .map((line) => line.replace(/#.*/, "").trim())
    .filter((line) => line !== "");
}

/** Whether it has a fragment shader in GLSL, and no other stage but a vertex shader. */
export function isVertexFragmentTest({ sections }: ShaderTest): boolean {
  const others = [...sections.keys()].some((title) => /^(geometry|tessellation|compute)|spirv/.test(title));
  return sections.has("fragment shader") && !others;
}

export function graphicsProgram({ sections }: ShaderTest): Program {
  const standIn = sections.has("vertex shader passthrough") ? PASSTHROUGH : FIXED_FUNCTION;
  return linkLegacyProgram(sections.get("vertex shader") ?? standIn, sections.get("fragment shader")!);
}

export function computeModule({ sections }: ShaderTest): Uint32Array {
  return compileLegacyCompute(sections.get("compute shader")!);
}

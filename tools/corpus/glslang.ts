/** GLSL to SPIR-V, by Khronos's compiler. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, readBytes } from "./cache.js";
import { execute, versionStamp } from "./programs.js";

const GLSLANG = "glslangValidator";

/** glslang's name for a stage, which is also its file extension. */
export type GlslStage = "comp" | "vert" | "tesc" | "tese" | "geom" | "frag" | RayGlslStage;
export type RayGlslStage = "rgen" | "rcall" | "rmiss" | "rchit" | "rahit" | "rint";

export interface GlslOptions {
  /** By default Vulkan 1.1. */
  target?: "vulkan1.0" | "vulkan1.1" | "vulkan1.2" | "vulkan1.3";
  /** Takes OpenGL's ways: gathers loose uniforms into one block, and numbers bindings and locations. */
  relaxed?: boolean;
  flags?: readonly string[];
}

/** Compiles and links the stages of one pipeline. */
export function linkGlsl<Stage extends GlslStage>(
  sources: Record<Stage, string>,
  options: GlslOptions = {},
): Record<Stage, Uint32Array> {
  const stages = Object.keys(sources) as Stage[];
  const args = [
    ...["-V", "--target-env", options.target ?? "vulkan1.1", "-l"],
    ...(options.relaxed ? ["-R", "--amb", "--aml"] : []),
    ...(options.flags ?? []),
    ...stages.map((stage) => `source.${stage}`),
  ];
  const texts = stages.map((stage) => sources[stage]);
  const folder = cached("glslang", [versionStamp(GLSLANG), ...args, ...texts], (cwd) => {
    for (const stage of stages) writeFileSync(join(cwd, `source.${stage}`), sources[stage]);
    execute(GLSLANG, args, { cwd });
  });
  const modules = stages.map((stage) => [stage, new Uint32Array(readBytes(folder, `${stage}.spv`).buffer)]);
  return Object.fromEntries(modules);
}

export function compileGlsl(source: string, stage: GlslStage = "comp", options: GlslOptions = {}): Uint32Array {
  return linkGlsl({ [stage]: source } as Record<GlslStage, string>, options)[stage];
}

/** Compute shaders by one start of glslc, which has glslang inside. Starting takes twenty times what a shader does. */
export function compileManyGlsl(sources: readonly string[]): Uint32Array[] {
  const names = sources.map((_, index) => `${index}.comp`);
  const folder = cached("glslc", [versionStamp("glslc"), ...sources], (cwd) => {
    for (const [index, source] of sources.entries()) writeFileSync(join(cwd, names[index]!), source);
    execute("glslc", ["--target-env=vulkan1.1", "-c", ...names], { cwd });
  });
  return names.map((name) => new Uint32Array(readBytes(folder, `${name}.spv`).buffer));
}

/** GLSL to SPIR-V, by Khronos's compiler. */
import { cached, compiling, readBytes } from "./cache.js";
import { versionStamp } from "./programs.js";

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
  const files = Object.fromEntries(stages.map((stage) => [`source.${stage}`, sources[stage]]));
  const args = [
    ...["-V", "--target-env", options.target ?? "vulkan1.1", "-l"],
    ...(options.relaxed ? ["-R", "--amb", "--aml"] : []),
    ...(options.flags ?? []),
    ...Object.keys(files),
  ];
  const inputs = [versionStamp(GLSLANG), ...args, ...Object.values(files)];
  const folder = cached("glslang", inputs, compiling(files, [GLSLANG, ...args]));
  const modules = stages.map((stage) => [stage, new Uint32Array(readBytes(folder, `${stage}.spv`).buffer)]);
  return Object.fromEntries(modules);
}

export function compileGlsl(source: string, stage: GlslStage = "comp", options: GlslOptions = {}): Uint32Array {
  return linkGlsl({ [stage]: source } as Record<GlslStage, string>, options)[stage];
}

/** Compute shaders by one start of glslc, which has glslang inside. Starting takes twenty times what a shader does. */
export function compileManyGlsl(sources: readonly string[]): Uint32Array[] {
  const files = Object.fromEntries(sources.map((source, index) => [`${index}.comp`, source]));
  const build = compiling(files, ["glslc", "--target-env=vulkan1.1", "-c", ...Object.keys(files)]);
  const folder = cached("glslc", [versionStamp("glslc"), ...sources], build);
  return Object.keys(files).map((name) => new Uint32Array(readBytes(folder, `${name}.spv`).buffer));
}

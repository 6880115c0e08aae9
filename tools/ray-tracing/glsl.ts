/** GLSL for the ray-tracing stages. */
import type { RayShader } from "../../src/index.js";
import { compileGlsl, type RayGlslStage } from "../corpus/glslang.js";

const HEAD = "#version 460\n#extension GL_EXT_ray_tracing : require\n";

/** The version line may be left out. */
export function rayShader(stage: RayGlslStage, source: string, name = `shader.${stage}`): RayShader {
  const whole = source.startsWith("#version") ? source : HEAD + source;
  return { name, spirv: compileGlsl(whole, stage, { target: "vulkan1.2" }) };
}

/** Takes wavelift's GLSL through glslang, as its own heading says to. */
import { compileStages } from "../../../src/driver/index.js";
import type { JobCompiler } from "../../../src/runtime/job/compile-stages.js";
import { GLSL_TARGET } from "../../../src/targets/glsl/index.js";
import { compileGlsl, type GlslStage } from "../../corpus/glslang.js";
import { Refusal } from "../../corpus/programs.js";
import { Mismatch } from "../harness/suite.js";

export function spirvOfGlsl(text: string): Uint32Array {
  try {
    return compileGlsl(text, /-S (\w+)/.exec(text)![1] as GlslStage, { target: "vulkan1.2" });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const [, line, cause = error.message] = /ERROR: \S+?:(\d+): (.*)/.exec(error.message) ?? [];
    throw new Mismatch(
      `glslang: ${cause.replace(/\d+/g, "N").slice(0, 120)}`,
      text.split("\n")[Number(line) - 1] ?? "",
    );
  }
}

export const compileThroughGlsl: JobCompiler = (sources, joining) =>
  compileStages(sources, GLSL_TARGET, joining).map((stage) => {
    const { code, reflection } = GLSL_TARGET.files(stage.output);
    return { ...stage, output: { spirv: spirvOfGlsl(new TextDecoder().decode(code)), reflection } };
  });

/** piglit's GLSL compute shaders through ACO: each must compile to valid SPIR-V. */
import { compile } from "../../../src/api/compile.js";
import { type AcoStage, acoCompute } from "../../corpus/aco/compile.js";
import { shaderTestNames } from "../../corpus/piglit/files.js";
import { computeModule, readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { requireValid } from "../run/compare.js";

/** Some 1,700 generated tests differ in one built-in call, and store their verdict in an image. */
const GENERATED_STRIDE = 8;

function source(name: string): string | undefined {
  return readShaderTest(name).sections.get("compute shader");
}

function kind(text: string): string {
  if (/\b[iu]?(image|sampler)(\dD|Cube|Buffer)/.test(text)) return "with images";
  return /ballot|group_vote|derivative_group/i.test(text) ? "with subgroup operations" : "plain";
}

function cases(): string[] {
  return shaderTestNames()
    .filter((name) => source(name) !== undefined)
    .filter(
      (name, i) => i % GENERATED_STRIDE === 0 || name.startsWith("tests/") || kind(source(name)!) !== "with images",
    );
}

function run(name: string): Result[] {
  let builds: AcoStage[];
  try {
    const spirv = computeModule(readShaderTest(name));
    builds = [acoCompute(spirv, { waveSize: 64 }), acoCompute(spirv, { waveSize: 32, family: "navi10" })];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, "glslang or ACO cannot build it for Vulkan", error.message)];
  }
  return builds.map(({ code, state }) =>
    check(name, `${kind(source(name)!)}, wave${state.waveSize}`, () => requireValid(compile(code, { state }).spirv)),
  );
}

export const suite: Suite = { goal: 1, cases, run };

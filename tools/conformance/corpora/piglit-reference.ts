/** Which of piglit's vertex and fragment tests can judge a recompiler: those whose original passes here. */

import { readFileSync } from "node:fs";
import { WaveliftError } from "../../../src/support/errors.js";
import { pipelineLayout } from "../../corpus/aco/compile.js";
import { bytesOf } from "../../corpus/bytes.js";
import { cachedFile } from "../../corpus/cache.js";
import { shaderTestNames } from "../../corpus/piglit/files.js";
import { replay } from "../../corpus/piglit/script.js";
import { Unreplayable } from "../../corpus/piglit/script-text.js";
import {
  graphicsProgram,
  isVertexFragmentTest,
  readShaderTest,
  type ShaderTest,
} from "../../corpus/piglit/shader-test.js";
import { orRefusal, Refusal } from "../../corpus/programs.js";
import type { Program } from "../../corpus/scenes/scene.js";
import { readInterface } from "../../corpus/spirv-interface.js";
import { spirvFault } from "../../corpus/spirv-tools.js";
import { drawOriginal } from "../run/original.js";

const STRIDE = 7;
/** Generated tests of 64-bit vertex attributes. They are two thirds of all tests, and the replayer has no such input. */
const WIDE_ATTRIBUTES = /\/vs_in\//;
const BINDABLE = ["uniform-buffer", "combined-image-sampler"];

export function texturesOrDiscards({ sections }: ShaderTest): boolean {
  return /^texture /m.test(sections.get("test") ?? "") || /\bdiscard\s*;/.test(sections.get("fragment shader") ?? "");
}

/** Every seventh by name, and all that texture, discard or clip. */
export function chosenShaderTests(): string[] {
  return shaderTestNames()
    .filter((name) => !WIDE_ATTRIBUTES.test(name))
    .map(readShaderTest)
    .filter(isVertexFragmentTest)
    .filter((test, index) => index % STRIDE === 0 || texturesOrDiscards(test) || test.name.includes("clip-distance"))
    .map(({ name }) => name);
}

export type Obstacle = [cause: string, detail?: string];

/** The test's program, or why it can judge nothing. */
export function referenceProgram(test: ShaderTest): Program | Obstacle {
  if (/^link error/m.test(test.sections.get("test") ?? "")) return ["it expects a link error"];
  const program = orRefusal(() => graphicsProgram(test));
  if (program instanceof Refusal) return ["glslang cannot build it for Vulkan", /ERROR.*/.exec(program.message)?.[0]];
  const inputs = [replayerSource(), test.name, bytesOf(program.vertex), bytesOf(program.fragment)];
  const find = (): string => JSON.stringify(findObstacle(test, program) ?? null);
  return JSON.parse(cachedFile("piglit-reference", inputs, "obstacle.json", find).toString()) ?? program;
}

/** A verdict holds only for the replayer that gave it. */
function replayerSource(): string {
  const files = ["script", "script-text", "script-textures"];
  return files.map((file) => readFileSync(new URL(`../../corpus/piglit/${file}.ts`, import.meta.url), "utf8")).join();
}

function findObstacle(test: ShaderTest, program: Program): Obstacle | undefined {
  const fault = spirvFault(program.vertex) ?? spirvFault(program.fragment);
  if (fault) return ["glslang cannot build it for Vulkan", fault];
  const layout = pipelineLayout([program.vertex, program.fragment]);
  const declared = new Set(
    [program.vertex, program.fragment].flatMap((m) => readInterface(m).resources.map((r) => r.name)),
  );
  if (declared.size > layout.length) return ["glslang cannot build it for Vulkan", "two resources share a binding"];
  try {
    const other = layout.find(({ kind }) => !BINDABLE.includes(kind));
    if (other) throw new Unreplayable(other.kind);
    const failure = replay(test, program, drawOriginal);
    return failure === undefined ? undefined : ["the original fails on lavapipe", failure];
  } catch (error) {
    if (error instanceof WaveliftError) return ["lavapipe refuses the original", error.message];
    if (!(error instanceof Unreplayable)) throw error;
    return ["it needs OpenGL state that the replayer lacks", error.message];
  }
}

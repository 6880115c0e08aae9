/** Shaders that are only compiled, as the files that a user could give to `wavelift compile`. */

import { lowerCalls } from "../../../src/api/lower-calls.js";
import { loadShader } from "../../../src/driver/load.js";
import { bankReader } from "../../../src/formats/memory.js";
import type { JobShader } from "../../../src/jobs/job.js";
import { bytesOf } from "../../corpus/bytes.js";
import { packagePath } from "../../corpus/cache.js";
import type { CodeObject, OpenClOptions } from "../../corpus/clang.js";
import { buildDarktable, darktablePrograms } from "../../corpus/darktable.js";
import { embeddedCodeObjects } from "../../corpus/embedded.js";
import { compileGlsl } from "../../corpus/glslang.js";
import { displayShaders } from "../../corpus/nvidia-display.js";
import { buildClProgram, clProgramNames, readClProgram } from "../../corpus/piglit/cl-program.js";
import { shaderTestNames } from "../../corpus/piglit/files.js";
import { computeModule, graphicsProgram, readShaderTest } from "../../corpus/piglit/shader-test.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import type { Program } from "../../corpus/scenes/scene.js";
import { RANDOM_DEPTH, randomPipeline } from "../../ray-tracing/random-pipeline.js";
import type { Compiler, OpenClCompiler, SpirvCompiler } from "../compilers.js";
import type { Build, Corpus } from "../matrix.js";
import { firstShadersOnNouveau, PIGLIT_ON_NOUVEAU } from "../suites/maxwell-piglit.js";
import { SHADER_CALLS } from "../suites/shader-calls.js";
import { chosenShaderTests } from "./piglit-reference.js";
import { mixedProgram, programSeeds } from "./programs.js";

function modules(
  cases: () => string[],
  sourceOf: (name: string) => Uint32Array | Program,
  groupOf?: (name: string) => string,
): Corpus<SpirvCompiler> {
  return {
    cases,
    open: (name) => (compiler) => [{ name, group: groupOf?.(name), job: { shaders: compiler.stages(sourceOf(name)) } }],
  };
}

function kernelsIn(name: string, code: Uint8Array): Build[] {
  return loadShader(code).entries.map(({ name: entry, state }) => ({
    name: `${name.split("/").at(-1)}: ${entry}`,
    group: state.kernel!.arguments.some(({ kind }) => kind === "image") ? "with images" : "without images",
    job: { shaders: [{ code, entry }] },
  }));
}

function kernels(
  cases: () => string[],
  build: (name: string, options: OpenClOptions) => CodeObject,
): Corpus<OpenClCompiler> {
  return { cases, open: (name) => (compiler) => kernelsIn(name, build(name, compiler.options).bytes) };
}

/** A corpus that comes as code. A row only names the compiler that made it. */
function prebuilt(cases: () => string[], shadersOf: (name: string) => JobShader[]): Corpus<Compiler> {
  return { cases, open: (name) => () => [{ name, job: { shaders: shadersOf(name) } }] };
}

/** Some 1,700 generated tests differ in one built-in call, and store their verdict in an image. */
const GENERATED_STRIDE = 8;

function computeKind(name: string): string {
  const text = readShaderTest(name).sections.get("compute shader")!;
  if (/\b[iu]?(image|sampler)(\dD|Cube|Buffer)/.test(text)) return "with images";
  return /ballot|group_vote|derivative_group/i.test(text) ? "with subgroup operations" : "plain";
}

function computeTests(): string[] {
  return shaderTestNames()
    .filter((name) => readShaderTest(name).sections.has("compute shader"))
    .filter(
      (name, i) => i % GENERATED_STRIDE === 0 || name.startsWith("tests/") || computeKind(name) !== "with images",
    );
}

export const sceneShaders = (prefix: string): Corpus<SpirvCompiler> =>
  modules(
    () => sceneNames(prefix),
    (name) => sceneNamed(name).program,
  );

export const RANDOM_SHADERS = modules(programSeeds(100), (seed) => compileGlsl(mixedProgram(seed).source));
export const PIGLIT_GRAPHICS = modules(chosenShaderTests, (name) => graphicsProgram(readShaderTest(name)));
export const PIGLIT_COMPUTE = modules(computeTests, (name) => computeModule(readShaderTest(name)), computeKind);
export const PIGLIT_KERNELS = kernels(clProgramNames, (name, options) => buildClProgram(readClProgram(name), options));
export const DARKTABLE_KERNELS = kernels(darktablePrograms, buildDarktable);
/** By LLVM's numbers. */
const RDNA2_CHIPS = {
  54: "gfx1030",
  55: "gfx1031",
  56: "gfx1032",
  57: "gfx1033",
  61: "gfx1035",
  62: "gfx1034",
  66: "gfx1013",
  69: "gfx1036",
};

const rocrObjects = (): Record<string, Uint8Array> =>
  embeddedCodeObjects(packagePath("rocr", "usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1"), RDNA2_CHIPS);

/** The kernels with which AMD's runtime copies and clears images. */
export const ROCR_KERNELS: Corpus<Compiler> = {
  cases: () => Object.keys(rocrObjects()).sort(),
  open: (chip) => () => kernelsIn(chip, rocrObjects()[chip]!),
};

export const NOUVEAU_SHADERS = prebuilt(PIGLIT_ON_NOUVEAU.cases, firstShadersOnNouveau);

export const DISPLAY_SHADERS = prebuilt(
  () => displayShaders().map(({ name }) => name),
  (name) => {
    const { code, constants } = displayShaders()[Number(name)]!;
    return [{ code, state: { readConstantBank: bankReader(new Map(constants && [[1, constants]])) } }];
  },
);

export const LOWERED_CALLS = prebuilt(SHADER_CALLS.cases, (seed) => {
  const { spirv } = lowerCalls(randomPipeline(Number(seed)), { launchSize: [5, 3, 1], maxDepth: RANDOM_DEPTH });
  return [{ code: bytesOf(spirv) }];
});

/** The real shaders whose compile time is measured. */
import type { CompileOptions } from "../../src/options.js";
import { bindCompute, type GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { acoCompute } from "../../tools/corpus/aco/compile.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { nakDispatch, nakStages } from "../../tools/corpus/nak/bind.js";
import { featuresOfSeed, randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { sceneNamed, sceneNames } from "../../tools/corpus/scenes/catalogue.js";
import { kernelInputs } from "../gpu/cases.js";
import { kernelSource } from "../gpu/instanced-scene.js";

export interface Shader {
  code: Uint8Array;
  options: CompileOptions;
}

type Build = typeof nakDispatch;

const aco: Build = (spirv, inputs) => bindCompute(acoCompute(spirv), inputs);
const shaderOf = ({ code, state }: Partial<Pick<GuestDispatch, "state">> & { code: Uint8Array }): Shader => ({
  code,
  options: { state },
});

function branchy(build: Build): Shader[] {
  const programs = Array.from({ length: 40 }, (_, seed) => randomProgram(seed, featuresOfSeed(seed)));
  return programs.map((program) => shaderOf(build(compileGlsl(program.source), program)));
}

const big = (build: Build): Shader[] => [
  shaderOf(build(compileGlsl(kernelSource("big.comp")), kernelInputs("big", 128))),
];
const scenes = () =>
  sceneNames().flatMap((name, index) =>
    name.startsWith("gl-transitions") && index % 3 === 0 ? [sceneNamed(name)] : [],
  );

export const CORPORA: Record<string, () => Shader[]> = {
  "RDNA2, branchy compute": () => branchy(aco),
  "RDNA2, the big kernel": () => big(aco),
  "RDNA2, graphics": () => scenes().flatMap((scene) => acoDrawJob(scene).shaders.map(shaderOf)),
  "Maxwell, branchy compute": () => branchy(nakDispatch),
  "Maxwell, the big kernel": () => big(nakDispatch),
  "Maxwell, graphics": () => scenes().flatMap((scene) => nakStages(scene.program).map(shaderOf)),
};

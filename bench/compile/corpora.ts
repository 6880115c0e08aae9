/** The real shaders whose compile time is measured. */

import type { CompileOptions } from "../../src/api/options.js";
import { loadShader } from "../../src/driver/load.js";
import { parseState } from "../../src/driver/state-file.js";
import { NAK, radv } from "../../tools/conformance/compilers.js";
import { bindCompute, type GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { acoCompute, pipelineLayout } from "../../tools/corpus/aco/compile.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { buildDarktable, darktablePrograms } from "../../tools/corpus/darktable.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { nakDispatch, nakStages } from "../../tools/corpus/nak/bind.js";
import { nakCompile } from "../../tools/corpus/nak/compile.js";
import { shaderTestNames } from "../../tools/corpus/piglit/files.js";
import { computeModule, readShaderTest } from "../../tools/corpus/piglit/shader-test.js";
import { Refusal } from "../../tools/corpus/programs.js";
import { featuresOfSeed, randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { sceneNamed, sceneNames } from "../../tools/corpus/scenes/catalogue.js";
import { type StatedShader, stated } from "../../tools/corpus/stated.js";
import { inputsOf } from "../gpu/cases.js";
import { ownKernels } from "../gpu/own-kernels.js";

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

/** `size` is chosen to give some 5,000 instructions. */
function long(build: Build, size: number): Shader[] {
  const program = randomProgram(1, { size, floats: true });
  return [shaderOf(build(compileGlsl(program.source), program))];
}

function big(build: Build): Shader[] {
  const { source, launch } = ownKernels(true).find(({ name }) => name === "big")!;
  return [shaderOf(build(source(32), inputsOf(launch())))];
}

/** The kernels of bench/kernels/game, with the memory that leads to their buffers. */
export function gameShaders(guest: "RDNA2" | "Maxwell"): StatedShader[] {
  const compilers = guest === "RDNA2" ? [radv({ waveSize: 64 }), radv({ waveSize: 32 })] : [NAK];
  const kernels = ownKernels(true).filter(({ set }) => set === "game");
  return compilers.flatMap(({ bind, waveSize = 32 }) =>
    kernels.map(({ source, launch }) => {
      const built = bind(source(waveSize), inputsOf(launch()));
      return stated(built, built);
    }),
  );
}

const game = (guest: "RDNA2" | "Maxwell"): Shader[] =>
  gameShaders(guest).map(({ code, state }) => ({ code, options: { state: parseState(state) } }));

const scenes = () =>
  sceneNames().flatMap((name, index) =>
    name.startsWith("gl-transitions") && index % 3 === 0 ? [sceneNamed(name)] : [],
  );

/** Every third kernel. Each compile reads its whole code object. */
function darktable(): Shader[] {
  const kernels = darktablePrograms().flatMap((program) => {
    const { bytes } = buildDarktable(program);
    return loadShader(bytes).entries.map(({ name }) => ({ code: bytes, options: { entry: name } }));
  });
  return kernels.filter((_, index) => index % 3 === 0);
}

/** Those that people wrote, and that the guest's compiler builds. */
function piglitCompute(build: (spirv: Uint32Array) => Parameters<typeof shaderOf>[0]): Shader[] {
  const tests = shaderTestNames()
    .filter((name) => name.startsWith("tests/"))
    .map(readShaderTest);
  return tests.flatMap((test) => {
    try {
      return test.sections.has("compute shader") ? [shaderOf(build(computeModule(test)))] : [];
    } catch (error) {
      if (error instanceof Refusal) return [];
      throw error;
    }
  });
}

const nakCompute = (spirv: Uint32Array) => nakCompile(spirv, "compute", pipelineLayout([spirv]));

export interface Corpus {
  /** A probe of size is left out of the totals. */
  kind: "compute" | "graphics" | "probe";
  load(): Shader[];
}

const compute = (load: () => Shader[]): Corpus => ({ kind: "compute", load });
const graphics = (load: () => Shader[]): Corpus => ({ kind: "graphics", load });
const probe = (load: () => Shader[]): Corpus => ({ kind: "probe", load });

export const CORPORA: Record<string, Record<string, Corpus>> = {
  RDNA2: {
    "random compute programs": compute(() => branchy(aco)),
    "one of them, long": probe(() => long(aco, 520)),
    "the big kernel": compute(() => big(aco)),
    "piglit's compute shaders": compute(() => piglitCompute(acoCompute)),
    "shaped like a game's": compute(() => game("RDNA2")),
    darktable: compute(darktable),
    "gl-transitions": graphics(() => scenes().flatMap((scene) => acoDrawJob(scene).shaders.map(shaderOf))),
  },
  Maxwell: {
    "random compute programs": compute(() => branchy(nakDispatch)),
    "one of them, long": probe(() => long(nakDispatch, 450)),
    "the big kernel": compute(() => big(nakDispatch)),
    "piglit's compute shaders": compute(() => piglitCompute(nakCompute)),
    "shaped like a game's": compute(() => game("Maxwell")),
    "gl-transitions": graphics(() => scenes().flatMap((scene) => nakStages(scene.program).map(shaderOf))),
  },
};

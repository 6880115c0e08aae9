/** Every corpus of shaders that the suites have, as files that a user could give to `wavelift compile`. */

import { lowerCalls } from "../../../src/api/lower-calls.js";
import type { CompileOptions } from "../../../src/api/options.js";
import { loadShader } from "../../../src/driver/load.js";
import { bankReader, GuestMemory } from "../../../src/formats/memory.js";
import type { LoadedShader } from "../../../src/guests/guest.js";
import type { JobShader } from "../../../src/jobs/job.js";
import { acoCompute, acoGraphics } from "../../corpus/aco/compile.js";
import { bytesOf } from "../../corpus/bytes.js";
import { buildDarktable, darktablePrograms } from "../../corpus/darktable.js";
import { nakStages } from "../../corpus/nak/bind.js";
import { LIBRARY } from "../../corpus/nouveau/dispatch.js";
import { Gpu } from "../../corpus/nouveau/gpu.js";
import { runOnNouveau } from "../../corpus/nouveau/link.js";
import { NotModelled } from "../../corpus/nouveau/methods.js";
import { displayShaders } from "../../corpus/nvidia-display.js";
import { buildClProgram, clProgramNames, readClProgram } from "../../corpus/piglit/cl-program.js";
import { piglitPath } from "../../corpus/piglit/files.js";
import { computeModule, graphicsProgram, readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { RANDOM_DEPTH, randomPipeline } from "../../ray-tracing/random-pipeline.js";
import { suite as glslCompute } from "../suites/glsl-compute.js";
import { chosenTests as nouveauTests } from "../suites/maxwell-piglit.js";
import { suite as shaderCalls } from "../suites/shader-calls.js";
import { builds as waveBuilds, buildCase as waveCase } from "../suites/waves.js";
import { acoBuildFor } from "./aco-builds.js";
import { chosenShaderTests } from "./piglit-reference.js";

/** One of a pipeline's stages. */
export interface CorpusShader {
  shader: LoadedShader;
  options: CompileOptions;
}

/** The stages of a pipeline, or one kernel. */
export interface Pipeline {
  /** What tells it from the case's other pipelines of the same source. */
  part?: string;
  stages: CorpusShader[];
}

export interface Corpus {
  cases(): string[];
  /** By the front end that reads them. Each throws a `Refusal` where the outside compiler cannot build the case. */
  sources: Record<string, (name: string) => Pipeline[]>;
}

/** nouveau's code is not cached, and each test starts an OpenGL driver. */
const NOUVEAU_STRIDE = 6;

function pipeline(...shaders: Pick<JobShader, "code" | "state">[]): Pipeline[] {
  const stageOf = ({ code, state }: JobShader): CorpusShader => ({
    shader: loadShader(code, undefined, { state }),
    options: { state },
  });
  return [{ stages: shaders.map(stageOf) }];
}

function modules(...all: Uint32Array[]): Pipeline[] {
  return pipeline(...all.map((spirv) => ({ code: bytesOf(spirv) })));
}

function kernels({ bytes }: { bytes: Uint8Array }): Pipeline[] {
  const shader = loadShader(bytes);
  return shader.entries.map(({ name }) => ({ part: name, stages: [{ shader, options: { entry: name } }] }));
}

function scenes(prefix: string): Corpus {
  const programOf = (name: string) => sceneNamed(prefix + name).program;
  return {
    cases: () => sceneNames().flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : [])),
    sources: {
      "SPIR-V": (name) => modules(programOf(name).vertex, programOf(name).fragment),
      RDNA2: (name) => pipeline(...Object.values(acoGraphics(programOf(name).vertex, programOf(name).fragment))),
      Maxwell: (name) => pipeline(...nakStages(programOf(name))),
    },
  };
}

/** With copies of what the compiler may read: the banks for jump tables, and the routines that the shader calls. */
function outlivingDriver({ code, state = {}, constantBuffers = new Map() }: JobShader): JobShader {
  const bytes = state.readMemory?.(LIBRARY.address, LIBRARY.bytes);
  const memory = new GuestMemory(bytes ? [{ address: LIBRARY.address, bytes }] : []);
  return { code, state: { ...state, readMemory: memory.read, readConstantBank: bankReader(constantBuffers) } };
}

/** The shaders of a test's first draw or launch. */
function nouveauPipeline(name: string): Pipeline[] {
  let first: JobShader[] | undefined;
  try {
    runOnNouveau(piglitPath(name), (memory) => {
      const gpu = new Gpu(memory, ({ shaders }) => {
        first ??= shaders.map(outlivingDriver);
        return new Map();
      });
      return (commands) => gpu.submit(commands);
    });
  } catch (error) {
    if (!(error instanceof NotModelled)) throw error;
  }
  if (first === undefined) throw new Refusal("nouveau gives no code");
  return pipeline(...first);
}

export const CORPORA: Record<string, Corpus> = {
  "gl-transitions": scenes("gl-transitions/"),
  glmark2: scenes("glmark2/"),
  "piglit's graphics": {
    cases: chosenShaderTests,
    sources: {
      "SPIR-V"(name) {
        const { vertex, fragment } = graphicsProgram(readShaderTest(name));
        return modules(vertex, fragment);
      },
      RDNA2(name) {
        const { vertex, fragment } = graphicsProgram(readShaderTest(name));
        return pipeline(...Object.values(acoGraphics(vertex, fragment, acoBuildFor(name)[1])));
      },
    },
  },
  "piglit's compute": {
    cases: glslCompute.cases,
    sources: {
      "SPIR-V": (name) => modules(computeModule(readShaderTest(name))),
      RDNA2: (name) => pipeline(acoCompute(computeModule(readShaderTest(name)))),
    },
  },
  "piglit on nouveau": {
    cases: () => nouveauTests().filter((_, index) => index % NOUVEAU_STRIDE === 0),
    sources: { Maxwell: nouveauPipeline },
  },
  "piglit's OpenCL": {
    cases: clProgramNames,
    sources: { RDNA2: (name) => kernels(buildClProgram(readClProgram(name), 64)) },
  },
  darktable: { cases: darktablePrograms, sources: { RDNA2: (name) => kernels(buildDarktable(name, 64)) } },
  "NVIDIA's display driver": {
    cases: () => displayShaders().map(({ name }) => name),
    sources: {
      Maxwell(name) {
        const { code, constants } = displayShaders()[Number(name)]!;
        return pipeline({ code, state: { readConstantBank: bankReader(new Map(constants && [[1, constants]])) } });
      },
    },
  },
  "wave programs": { cases: waveBuilds, sources: { "both guests": (name) => pipeline(waveCase(name).guest) } },
  "lowered shader calls": {
    cases: shaderCalls.cases,
    sources: {
      "SPIR-V": (name) =>
        modules(lowerCalls(randomPipeline(Number(name)), { launchSize: [5, 3, 1], maxDepth: RANDOM_DEPTH }).spirv),
    },
  },
};

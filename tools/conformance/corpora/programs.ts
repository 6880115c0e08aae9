/** Seeded compute programs, which must leave the words that their source leaves on lavapipe. */

import { emitSpirv } from "../../../src/targets/spirv/emit.js";
import { bytesOf } from "../../corpus/bytes.js";
import { compileGlsl, compileManyGlsl } from "../../corpus/glslang.js";
import { graphShader } from "../../corpus/graphs/programs.js";
import { randomGraph } from "../../corpus/graphs/random.js";
import {
  denseProgram,
  featuresOfSeed,
  type RandomProgram,
  RESULT_BINDING,
  randomProgram,
} from "../../corpus/random-glsl/program.js";
import type { Compiler, ProgramCompiler } from "../compilers.js";
import { seeds } from "../harness/suite.js";
import type { Corpus } from "../matrix.js";
import { requireSameWords } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch, spirvDispatchJob } from "../run/original.js";

function programs(
  cases: () => string[],
  programOf: (name: string) => RandomProgram,
  spirvOf = (name: string): Uint32Array => compileGlsl(programOf(name).source),
): Corpus<ProgramCompiler> {
  return {
    cases,
    open(name) {
      const [program, spirv] = [programOf(name), spirvOf(name)];
      let words: Uint8Array | undefined;
      const wanted = (): Uint8Array =>
        (words ??= runOnce(originalDispatch(lavapipe(), spirv, program))[RESULT_BINDING]!);
      return (compiler) => {
        const { job, results } = compiler.dispatch(program, spirv);
        return [{ name, job, judge: async (run) => requireSameWords((await run(job))(results), wanted()) }];
      };
    },
  };
}

/** `$PROGRAMS` asks for another number. */
export const programSeeds = (count: number): (() => string[]) => seeds(Number(process.env.PROGRAMS ?? count));

/** A seed's low three bits choose its features. */
export const mixedProgram = (seed: string): RandomProgram => randomProgram(Number(seed), featuresOfSeed(Number(seed)));

export const mixedPrograms = (count: number): Corpus<ProgramCompiler> => programs(programSeeds(count), mixedProgram);

const BATCH_SIZE = 50;
let batch: { first: number; modules: Uint32Array[] } | undefined;

function denseSpirv(name: string): Uint32Array {
  const first = Number(name) - (Number(name) % BATCH_SIZE);
  if (batch?.first !== first) {
    const sources = Array.from({ length: BATCH_SIZE }, (_, index) => denseProgram(first + index).source);
    batch = { first, modules: compileManyGlsl(sources) };
  }
  return batch.modules[Number(name) - first]!;
}

export const DENSE_PROGRAMS = programs(programSeeds(5000), (seed) => denseProgram(Number(seed)), denseSpirv);

/** What clang can build too: it has memory, and no float operation rounds. */
const portableProgram = (seed: number, size?: number): RandomProgram =>
  randomProgram(seed, { size, floats: true, exactFloats: true, memory: true, calls: true });

export const PORTABLE_PROGRAMS = programs(programSeeds(400), (seed) => portableProgram(Number(seed)));

/** How many long programs there are with each number of statements. */
const LENGTHS = { 12: 60, 30: 40, 100: 20, 300: 8, 1000: 4 };

export const LONG_PROGRAMS = programs(
  () =>
    Object.entries(LENGTHS).flatMap(([size, count]) =>
      seeds(count)().map((seed) => `${size} statements, seed ${seed}`),
    ),
  (name) => {
    const [size, seed] = name.match(/\d+/g)!.map(Number);
    return portableProgram(seed!, size);
  },
);

/** Whether a `continue` has two switches between it and its loop. The generator indents each level. */
export function continuesThroughTwoSwitches(seed: string): boolean {
  const open: string[] = [];
  const lines = mixedProgram(seed).source.split("\n");
  return lines.some((line) => {
    const [, indent = "", word = ""] = /^( *)(\w*)/.exec(line)!;
    if (word !== "case" && word !== "default") open.splice(indent.length / 2, open.length, word);
    const loop = open.findLastIndex((head) => ["for", "while", "do"].includes(head));
    return word === "continue" && open.slice(loop).filter((head) => head === "switch").length > 1;
  });
}

/** Three random graphs as one unstructured module, which must give what walking them gives. */
export const GRAPH_PROGRAMS: Corpus<Compiler> = {
  cases: programSeeds(96),
  open: (name) => () => {
    const { module, seeds, expected } = graphShader([0, 1, 2].map((index) => randomGraph(3 * Number(name) + index)));
    const inputs = { groups: [1, 1, 1] as const, buffers: { 0: Uint32Array.from(seeds) } };
    const { job, buffers } = spirvDispatchJob(emitSpirv(module).words, inputs);
    const wanted = bytesOf(Uint32Array.from(expected));
    return [{ name, job, judge: async (run) => requireSameWords((await run(job))(buffers[0]!), wanted) }];
  },
};

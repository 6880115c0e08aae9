/** One random program through each guest's compiler, then on the interpreter, lavapipe and Dawn, against its source. */
import { bindCompute, type GuestDispatch } from "../../corpus/aco/bind.js";
import { acoCompute } from "../../corpus/aco/compile.js";
import { compileManyGlsl } from "../../corpus/glslang.js";
import { nakDispatch } from "../../corpus/nak/bind.js";
import { outline } from "../../corpus/nak/outline.js";
import { denseProgram, RESULT_BINDING } from "../../corpus/random-glsl/program.js";
import { type AsyncSuite, excluded, type Result } from "../harness/suite.js";
import { lavapipe } from "../run/devices.js";
import { builtByClang, checkGuest, dispatched, type Guest } from "../run/guests.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";

const PROGRAMS = Number(process.env.PROGRAMS ?? 5000);
const PROGRAMS_PER_BATCH = 50;
/** clang takes as long as all the rest. An odd step meets both wave sizes. */
const CLANG_EVERY = 25;
const OUTLINED_EVERY = 15;

/** The seeds that clang miscompiles. The suite's page has the evidence. */
const CLANG_MISCOMPILES = [1900];

let batch: { first: number; modules: Uint32Array[] } | undefined;

function spirvOf(seed: number): Uint32Array {
  const first = seed - (seed % PROGRAMS_PER_BATCH);
  if (batch?.first !== first) {
    const sources = Array.from({ length: PROGRAMS_PER_BATCH }, (_, index) => denseProgram(first + index).source);
    batch = { first, modules: compileManyGlsl(sources) };
  }
  return batch.modules[seed - first]!;
}

function outlined(dispatch: GuestDispatch, seed: number): Guest {
  return dispatched({ ...dispatch, code: outline(dispatch.code, seed) });
}

/** A seed's low two bits choose the wave size and the family. */
export function guestsOf(seed: number): Record<string, () => Guest> {
  const [program, spirv] = [denseProgram(seed), spirvOf(seed)];
  const build = { waveSize: seed & 1 ? 32 : 64, family: seed & 2 ? "navi10" : "navi21" } as const;
  return {
    [`RDNA2 by ACO, wave${build.waveSize}`]: () => dispatched(bindCompute(acoCompute(spirv, build), program)),
    "Maxwell by NAK": () => dispatched(nakDispatch(spirv, program)),
    ...(seed % OUTLINED_EVERY === 0 && {
      "Maxwell by NAK, with calls": () => outlined(nakDispatch(spirv, program), seed),
    }),
    ...(seed % CLANG_EVERY === 0 && { "RDNA2 by clang, with calls": () => builtByClang(program, build.waveSize) }),
  };
}

async function run(name: string): Promise<Result[]> {
  const seed = Number(name);
  const wanted = runOnce(originalDispatch(lavapipe(), spirvOf(seed), denseProgram(seed)))[RESULT_BINDING]!;
  const results: Result[] = [];
  for (const [compiler, build] of Object.entries(guestsOf(seed))) {
    if (compiler.includes("clang") && CLANG_MISCOMPILES.includes(seed)) {
      results.push(excluded(`seed ${seed}`, "clang miscompiles an unsigned remainder"));
      continue;
    }
    results.push(...(await checkGuest(`seed ${seed}`, compiler, build, wanted)));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 1,
  environmentOf: () => ({ MESA_SHADER_CACHE_DISABLE: "true", LP_NUM_THREADS: "0", LP_NATIVE_VECTOR_WIDTH: "128" }),
  cases: () => Array.from({ length: PROGRAMS }, (_, seed) => `${seed}`),
  run,
};

/** One random program through each guest's compiler, then on the interpreter, lavapipe and Dawn, against its source. */

import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import type { Job, JobData } from "../../../src/runtime/job/job.js";
import { bindCompute, type GuestDispatch } from "../../corpus/aco/bind.js";
import { acoCompute } from "../../corpus/aco/compile.js";
import { bytesOf } from "../../corpus/bytes.js";
import { compileOpenCl } from "../../corpus/clang.js";
import { compileManyGlsl } from "../../corpus/glslang.js";
import { nakDispatch } from "../../corpus/nak/bind.js";
import { outline } from "../../corpus/nak/outline.js";
import { Refusal } from "../../corpus/programs.js";
import { asOpenCl, OPENCL_FLAGS } from "../../corpus/random-glsl/opencl.js";
import { denseProgram, INPUT_BINDING, type RandomProgram, RESULT_BINDING } from "../../corpus/random-glsl/program.js";
import { type AsyncSuite, checkAsync, excluded, type Result } from "../harness/suite.js";
import { requireSameWords } from "../run/compare.js";
import { dawn } from "../run/dawn.js";
import { interpreter, lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";
import { recompiledJob } from "../run/recompiled.js";

const PROGRAMS = Number(process.env.PROGRAMS ?? 5000);
const PROGRAMS_PER_BATCH = 50;
/** clang takes as long as all the rest. An odd step meets both wave sizes. */
const CLANG_EVERY = 25;
const OUTLINED_EVERY = 15;

/** The seeds that clang miscompiles. The suite's page has the evidence. */
const CLANG_MISCOMPILES = [1900];

export interface Guest {
  job: Job;
  /** Where the job leaves its results. */
  results: JobData;
  waveSize: number;
}

let batch: { first: number; modules: Uint32Array[] } | undefined;

function spirvOf(seed: number): Uint32Array {
  const first = seed - (seed % PROGRAMS_PER_BATCH);
  if (batch?.first !== first) {
    const sources = Array.from({ length: PROGRAMS_PER_BATCH }, (_, index) => denseProgram(first + index).source);
    batch = { first, modules: compileManyGlsl(sources) };
  }
  return batch.modules[seed - first]!;
}

function dispatched({ code, state, addresses, ...rest }: GuestDispatch): Guest {
  const results = rest.memory.find(({ address }) => address === addresses[RESULT_BINDING])!;
  return { job: { ...rest, shaders: [{ code, state }] }, results, waveSize: state.waveSize ?? 32 };
}

function builtByClang(program: RandomProgram, waveSize: 32 | 64): Guest {
  const { groups, workgroupSize, buffers } = program;
  const code = compileOpenCl(asOpenCl(program), { waveSize, flags: OPENCL_FLAGS }).bytes;
  const args = [INPUT_BINDING, RESULT_BINDING].map((at) => ({ kind: "buffer" as const, bytes: bytesOf(buffers[at]!) }));
  return { job: { shaders: [{ code }], groups, workgroupSize, args }, results: args[1]!, waveSize };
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

const DEVICES: Record<string, (guest: Guest) => Promise<Uint8Array>> = {
  interpreter: async ({ job, results, waveSize }) => runOnce(recompiledJob(interpreter(waveSize), job))(results),
  lavapipe: async ({ job, results }) => runOnce(recompiledJob(lavapipe(), job))(results),
  "WGSL on Dawn": async ({ job, results }) => (await runOnWebGpu(await dawn(), job)).contents.get(results)!,
};

async function checkGuest(name: string, compiler: string, build: () => Guest, wanted: Uint8Array): Promise<Result[]> {
  try {
    const guest = build();
    const results: Result[] = [];
    for (const [device, runOn] of Object.entries(DEVICES)) {
      const compare = async (): Promise<void> => requireSameWords(await runOn(guest), wanted);
      results.push(await checkAsync(name, `${compiler}, ${device}`, compare));
    }
    return results;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, `${compiler}: the compiler gives no code`, error.message)];
  }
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
  cases: () => Array.from({ length: PROGRAMS }, (_, seed) => `${seed}`),
  run,
};

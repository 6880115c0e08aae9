/** A random program as a guest's compiler built it, and its check on the interpreter, lavapipe and Dawn. */
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import type { Job, JobData } from "../../../src/jobs/job.js";
import type { GuestDispatch } from "../../corpus/aco/bind.js";
import { bytesOf } from "../../corpus/bytes.js";
import { compileOpenCl } from "../../corpus/clang.js";
import { Refusal } from "../../corpus/programs.js";
import { asOpenCl, OPENCL_FLAGS } from "../../corpus/random-glsl/opencl.js";
import { INPUT_BINDING, type RandomProgram, RESULT_BINDING } from "../../corpus/random-glsl/program.js";
import { checkAsync, excluded, type Result } from "../harness/suite.js";
import { requireSameWords } from "./compare.js";
import { dawn } from "./dawn.js";
import { interpreter, lavapipe } from "./devices.js";
import { runOnce } from "./launch.js";
import { recompiledJob } from "./recompiled.js";

export interface Guest {
  job: Job;
  /** Where the job leaves its results. */
  results: JobData;
  waveSize: number;
}

export function dispatched({ code, state, addresses, ...rest }: GuestDispatch): Guest {
  const results = rest.memory.find(({ address }) => address === addresses[RESULT_BINDING])!;
  return { job: { ...rest, shaders: [{ code, state }] }, results, waveSize: state.waveSize ?? 32 };
}

export function builtByClang(program: RandomProgram, waveSize: 32 | 64): Guest {
  const { groups, workgroupSize, buffers } = program;
  const code = compileOpenCl(asOpenCl(program), { waveSize, flags: OPENCL_FLAGS }).bytes;
  const args = [INPUT_BINDING, RESULT_BINDING].map((at) => ({ kind: "buffer" as const, bytes: bytesOf(buffers[at]!) }));
  return { job: { shaders: [{ code }], groups, workgroupSize, args }, results: args[1]!, waveSize };
}

const DEVICES: Record<string, (guest: Guest) => Promise<Uint8Array>> = {
  interpreter: async ({ job, results, waveSize }) => runOnce(recompiledJob(interpreter(waveSize), job))(results),
  lavapipe: async ({ job, results }) => runOnce(recompiledJob(lavapipe(), job))(results),
  "WGSL on Dawn": async ({ job, results }) => (await runOnWebGpu(await dawn(), job)).contents.get(results)!,
};

export async function checkGuest(
  name: string,
  compiler: string,
  build: () => Guest,
  wanted: Uint8Array,
  devices = Object.keys(DEVICES),
): Promise<Result[]> {
  try {
    const guest = build();
    const results: Result[] = [];
    for (const device of devices) {
      const compare = async (): Promise<void> => requireSameWords(await DEVICES[device]!(guest), wanted);
      results.push(await checkAsync(name, `${compiler}, ${device}`, compare));
    }
    return results;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, `${compiler}: the compiler gives no code`, error.message)];
  }
}

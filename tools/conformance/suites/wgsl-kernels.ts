/** piglit's OpenCL tests through clang and WGSL, on Dawn, against the values that their authors state. */
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import { loadShader } from "../../../src/formats/load.js";
import { buildClProgram, clProgramNames, passesOnPocl, readClProgram } from "../../corpus/piglit/cl-program.js";
import type { AsyncSuite, Result } from "../harness/suite.js";
import { checkOnWebGpu, dawn } from "../run/dawn.js";
import { clJob, judge } from "../run/opencl-jobs.js";

const STRIDE = 4;

/** A program's tests differ mostly in their data or in a vector's length, so the first and the last stand for all. */
async function run(name: string): Promise<Result[]> {
  const program = readClProgram(name);
  const onPocl = passesOnPocl(program);
  const tests = program.tests.filter((_, index) => onPocl[index]);
  if (tests.length === 0) return [];
  const { bytes } = buildClProgram(program, 64);
  const kernels = new Map(loadShader(bytes).entries.map((entry) => [entry.name, entry.state.kernel!]));
  const results: Result[] = [];
  for (const test of new Set([tests[0]!, tests.at(-1)!])) {
    const run = async (): Promise<void> => {
      const { job, outputsIn } = clJob(test, bytes, kernels.get(test.kernel)!);
      const { contents } = await runOnWebGpu(await dawn(), job);
      judge(
        outputsIn((data) => contents.get(data)!),
        "piglit",
      );
    };
    results.push(await checkOnWebGpu(`${name.split("/").at(-1)}: ${test.name}`, "gives the stated values", run));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 0.95,
  cases: () => clProgramNames().filter((_, index) => index % STRIDE === 0),
  run,
};

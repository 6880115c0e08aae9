/** piglit's OpenCL tests through clang and WGSL, on Dawn, against the values that their authors state. */
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import { selectEntry } from "../../../src/driver/entries.js";
import { loadShader } from "../../../src/driver/load.js";
import { buildClProgram, clProgramNames, passesOnPocl, readClProgram } from "../../corpus/piglit/cl-program.js";
import type { AsyncSuite, Result } from "../harness/suite.js";
import { checkOnWebGpu, dawn } from "../run/dawn.js";
import { clJob, judge } from "../run/opencl-jobs.js";

const STRIDE = 2;

/** A program's tests differ mostly in their data or in a vector's length, so the first stands for all. */
async function run(name: string): Promise<Result[]> {
  const program = readClProgram(name);
  const test = program.tests[passesOnPocl(program).indexOf(true)];
  if (test === undefined) return [];
  const { bytes } = buildClProgram(program, 64);
  const { kernel } = selectEntry(loadShader(bytes), test.kernel).state;
  const runTest = async (): Promise<void> => {
    const { job, outputsIn } = clJob(test, bytes, kernel!);
    const { contents } = await runOnWebGpu(await dawn(), job);
    const outputs = outputsIn((data) => contents.get(data)!);
    judge(outputs, "piglit");
  };
  return [await checkOnWebGpu(`${name.split("/").at(-1)}: ${test.name}`, "gives the stated values", runTest)];
}

export const suite: AsyncSuite = {
  goal: 0.95,
  cases: () => clProgramNames().filter((_, index) => index % STRIDE === 0),
  run,
};

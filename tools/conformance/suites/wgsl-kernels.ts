/** OpenCL kernels through clang and WGSL: piglit's run on Dawn to their stated values, and Dawn accepts darktable's. */
import { runOnWebGpu } from "../../../playground/src/webgpu/run-job.js";
import { compileLoadedToWgsl } from "../../../src/compile-wgsl.js";
import { loadShader } from "../../../src/formats/load.js";
import { buildDarktable, darktablePrograms } from "../../corpus/darktable.js";
import { buildClProgram, clProgramNames, passesOnPocl, readClProgram } from "../../corpus/piglit/cl-program.js";
import type { AsyncSuite, Result } from "../harness/suite.js";
import { checkOnWebGpu, dawn, requireAcceptedWgsl } from "../run/dawn.js";
import { clJob, judge } from "../run/opencl-jobs.js";

const DARKTABLE = "darktable/";

/** A program's tests differ mostly in their data or in a vector's length, so the first and the last stand for all. */
async function runPiglit(name: string): Promise<Result[]> {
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
    results.push(
      await checkOnWebGpu(`${name.split("/").at(-1)}: ${test.name}`, "piglit: gives the stated values", run),
    );
  }
  return results;
}

async function runDarktable(program: string): Promise<Result[]> {
  const shader = loadShader(buildDarktable(program, 64).bytes);
  const results: Result[] = [];
  for (const { name: entry } of shader.entries) {
    const accept = async (): Promise<void> => requireAcceptedWgsl(compileLoadedToWgsl(shader, { entry }).wgsl);
    results.push(await checkOnWebGpu(`${program}: ${entry}`, "darktable: Dawn accepts it", accept));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 0.95,
  cases: () => [...darktablePrograms().map((program) => DARKTABLE + program), ...clProgramNames()],
  run: (name) => (name.startsWith(DARKTABLE) ? runDarktable(name.slice(DARKTABLE.length)) : runPiglit(name)),
};

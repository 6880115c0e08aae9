/** piglit's OpenCL execution tests through clang, against the values that their authors state. */
import { loadShader } from "../../../src/driver/load.js";
import { parseClArgument, rulesMayDiffer } from "../../corpus/piglit/cl-arguments.js";
import {
  buildClProgram,
  type ClTest,
  clProgramNames,
  passesOnPocl,
  readClProgram,
} from "../../corpus/piglit/cl-program.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { interpreter, lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { type ClOutputs, clJob, judge } from "../run/opencl-jobs.js";
import { recompiledJob } from "../run/recompiled.js";

function run(name: string): Result[] {
  const program = readClProgram(name);
  const onPocl = passesOnPocl(program);
  const title = (test: ClTest): string => `${name.split("/").at(-1)}: ${test.name}`;
  const results = program.tests.flatMap((test, i) =>
    onPocl[i] ? [] : [excluded(title(test), "it does not pass on PoCL")],
  );
  const tests = program.tests.filter((_, index) => onPocl[index]);
  for (const waveSize of tests.length > 0 ? ([64, 32] as const) : []) {
    const { bytes } = buildClProgram(program, waveSize);
    const kernels = new Map(loadShader(bytes).entries.map((entry) => [entry.name, entry.state.kernel!]));
    for (const [host, device] of Object.entries({ lavapipe: lavapipe(), interpreter: interpreter(waveSize) })) {
      const variant = `${program.needsImages ? "with images" : "without images"}, wave${waveSize}, ${host}`;
      for (const test of tests) {
        let outputs: ClOutputs = [];
        const result = check(title(test), variant, () => {
          const { job, outputsIn } = clJob(test, bytes, kernels.get(test.kernel)!);
          outputs = outputsIn(runOnce(recompiledJob(device, job)));
          judge(outputs, "piglit");
        });
        results.push(result);
        if (waveSize === 32 || !test.outputs.map(parseClArgument).some(rulesMayDiffer)) continue;
        const strictly = `to the letter, wave64, ${host}`;
        const hasPassed = result.outcome === "passed";
        results.push(
          hasPassed ? check(title(test), strictly, () => judge(outputs, "stated")) : { ...result, variant: strictly },
        );
      }
    }
  }
  return results;
}

export const suite: Suite = {
  environmentOf: () => ({ LP_NATIVE_VECTOR_WIDTH: "128" }),
  goal: 0.995,
  ungraded: /^to the letter/,
  cases: clProgramNames,
  run,
};

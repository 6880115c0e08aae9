/** piglit's OpenCL execution tests through clang, against the values that their authors state. */
import { loadShader } from "../../../src/formats/load.js";
import type { Device, SamplerDescription, Wrap } from "../../../src/runtime/device.js";
import type { Job, JobArgument, JobImage } from "../../../src/runtime/job/job.js";
import type { KernelSetup, Size3 } from "../../../src/state.js";
import { type ClArgument, clMismatch, parseClArgument, type Rule } from "../../corpus/piglit/cl-arguments.js";
import {
  buildClProgram,
  type ClTest,
  clProgramNames,
  passesOnPocl,
  readClProgram,
} from "../../corpus/piglit/cl-program.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { interpreter, lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { recompiledJob } from "../run/recompiled.js";

/** What an output holds before the run, so that a store that is lost shows. */
const UNWRITTEN = 0xcd;

const CHANNEL_TYPES: Record<string, string> = {
  FLOAT: "R32G32B32A32_SFLOAT",
  SIGNED_INT8: "R8G8B8A8_SINT",
  UNSIGNED_INT8: "R8G8B8A8_UINT",
};
const ADDRESSING: Record<string, Wrap> = { NONE: "clamp-to-edge", CLAMP_TO_EDGE: "clamp-to-edge" };

function image({ properties }: ClArgument, bytes: Uint8Array): JobImage {
  const size: Size3 = [Number(properties.image_width), Number(properties.image_height), 1];
  return { dimension: "2d", format: CHANNEL_TYPES[properties.image_channel_data_type!]!, size, bytes };
}

function sampler({ properties }: ClArgument): SamplerDescription {
  const filter = properties.filter_mode === "LINEAR" ? "linear" : "nearest";
  const wrap = ADDRESSING[properties.addressing_mode!]!;
  const unnormalized = properties.normalized_coords === "0";
  return { magFilter: filter, minFilter: filter, wrap: [wrap, wrap, wrap], unnormalized };
}

function jobArgument(argument: ClArgument, bytes: Uint8Array, kernel: KernelSetup): JobArgument {
  switch (argument.kind) {
    case "image":
      return { image: image(argument, bytes) };
    case "sampler":
      return { sampler: sampler(argument) };
    case "null": {
      const isLocal = kernel.arguments[argument.index]?.kind === "dynamic_shared_pointer";
      return isLocal ? { localBytes: bytes.length } : { kind: "value", bytes: new Uint8Array(8) };
    }
    default:
      return { kind: argument.kind, bytes };
  }
}

/** Where a test leaves it to the runtime: the largest workgroup along X that divides the grid. */
function workgroupSize({ localSize, globalSize }: ClTest, kernel: KernelSetup): Size3 {
  let width = Math.min(globalSize[0], kernel.maxWorkgroupSize);
  while (globalSize[0] % width !== 0) width--;
  return localSize ?? [width, 1, 1];
}

/** Runs a test, and pairs each stated output with what was found. */
function execute(test: ClTest, code: Uint8Array, kernel: KernelSetup, device: Device): [ClArgument, Uint8Array][] {
  const outputs = test.outputs.map(parseClArgument);
  const args: JobArgument[] = [];
  for (const output of outputs)
    args[output.index] = jobArgument(
      output,
      output.bytes.map(() => UNWRITTEN),
      kernel,
    );
  for (const input of test.inputs.map(parseClArgument)) args[input.index] = jobArgument(input, input.bytes, kernel);
  const job: Job = {
    shaders: [{ code, entry: test.kernel }],
    threads: test.globalSize,
    workgroupSize: workgroupSize(test, kernel),
    globalOffset: test.globalOffset,
    dimensions: test.dimensions,
    args,
  };
  const contents = runOnce(recompiledJob(device, job));
  return outputs.map((output) => {
    const argument = args[output.index]!;
    return [output, contents("image" in argument ? argument.image : (argument as { bytes: Uint8Array }))];
  });
}

function judge(outputs: readonly [ClArgument, Uint8Array][], rule: Rule): void {
  for (const [expected, found] of outputs) {
    const mismatch = clMismatch(expected, found, rule);
    if (mismatch) throw new Mismatch(rule === "piglit" ? "wrong result" : "outside the stated ulps", mismatch);
  }
}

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
        let outputs: [ClArgument, Uint8Array][] = [];
        const result = check(title(test), variant, () => {
          outputs = execute(test, bytes, kernels.get(test.kernel)!, device);
          judge(outputs, "piglit");
        });
        results.push(result);
        if (waveSize === 64 && outputs.some(([{ tolerance }]) => tolerance.inUlps && tolerance.amount > 0)) {
          results.push(check(title(test), `ulps counted strictly, ${host}`, () => judge(outputs, "stated")));
        }
      }
    }
  }
  return results;
}

export const suite: Suite = { goal: 0.95, cases: clProgramNames, run };

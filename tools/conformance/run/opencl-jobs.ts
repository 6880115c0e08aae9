/** One of piglit's OpenCL tests as a job, and the verdict on what it leaves. */

import type { KernelSetup } from "../../../src/guests/amd/state.js";
import type { Size3 } from "../../../src/guests/state.js";
import type { SamplerDescription, Wrap } from "../../../src/jobs/descriptions.js";
import type { Job, JobArgument, JobImage } from "../../../src/jobs/job.js";
import { type ClArgument, clMismatch, parseClArgument, type Rule } from "../../corpus/piglit/cl-arguments.js";
import type { ClTest } from "../../corpus/piglit/cl-program.js";
import { Mismatch } from "../harness/suite.js";
import type { Contents } from "./recompiled.js";

/** Each stated output, with what was found. */
export type ClOutputs = [ClArgument, Uint8Array][];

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

export function clJob(
  test: ClTest,
  code: Uint8Array,
  kernel: KernelSetup,
): { job: Job; outputsIn(contents: Contents): ClOutputs } {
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
  const outputsIn = (contents: Contents): ClOutputs =>
    outputs.map((output) => {
      const argument = args[output.index]!;
      return [output, contents("image" in argument ? argument.image : (argument as { bytes: Uint8Array }))];
    });
  return { job, outputsIn };
}

export function judge(outputs: ClOutputs, rule: Rule): void {
  for (const [expected, found] of outputs) {
    const mismatch = clMismatch(expected, found, rule);
    if (mismatch) throw new Mismatch(rule === "piglit" ? "wrong result" : "not the stated value", mismatch);
  }
}

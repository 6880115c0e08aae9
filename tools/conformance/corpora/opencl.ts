/** piglit's OpenCL execution tests that pass on PoCL, judged by the values that their authors state. */

import { loadShader } from "../../../src/driver/load.js";
import type { KernelSetup } from "../../../src/guests/amd/state.js";
import type { Size3 } from "../../../src/guests/state.js";
import type { SamplerDescription, Wrap } from "../../../src/jobs/descriptions.js";
import type { Job, JobArgument, JobImage } from "../../../src/jobs/job.js";
import {
  type ClArgument,
  clMismatch,
  parseClArgument,
  type Rule,
  rulesMayDiffer,
} from "../../corpus/piglit/cl-arguments.js";
import type { ClTest } from "../../corpus/piglit/cl-program.js";
import { buildClProgram, clProgramNames, passesOnPocl, readClProgram } from "../../corpus/piglit/cl-program.js";
import type { OpenClCompiler } from "../compilers.js";
import { check, excluded, Mismatch } from "../harness/suite.js";
import type { Build, Corpus, Target } from "../matrix.js";
import type { Contents } from "../run/launch.js";

interface ClBuild extends Build {
  /** Judges the last run again, and accepts only what is stated. Absent where that is no stricter. */
  judgeToTheLetter?(): void;
}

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

function buildOf(test: ClTest, code: Uint8Array, kernel: KernelSetup): Omit<ClBuild, "name"> {
  const outputs = test.outputs.map(parseClArgument);
  const args: JobArgument[] = [];
  for (const output of outputs)
    args[output.index] = jobArgument(output, new Uint8Array(output.bytes.length).fill(UNWRITTEN), kernel);
  for (const input of test.inputs.map(parseClArgument)) args[input.index] = jobArgument(input, input.bytes, kernel);
  const job: Job = {
    shaders: [{ code, entry: test.kernel }],
    threads: test.globalSize,
    workgroupSize: workgroupSize(test, kernel),
    globalOffset: test.globalOffset,
    dimensions: test.dimensions,
    args,
  };
  let contents: Contents;
  const judgeBy = (rule: Rule): void => {
    for (const output of outputs) {
      const argument = args[output.index]!;
      const found = contents("image" in argument ? argument.image : (argument as { bytes: Uint8Array }));
      const mismatch = clMismatch(output, found, rule);
      if (mismatch) throw new Mismatch(rule === "piglit" ? "wrong result" : "not the stated value", mismatch);
    }
  };
  return {
    job,
    async judge(run) {
      contents = await run(job);
      judgeBy("piglit");
    },
    judgeToTheLetter: outputs.some(rulesMayDiffer) ? () => judgeBy("stated") : undefined,
  };
}

/** A program's tests differ mostly in their data or in a vector's length, so the first can stand for all. */
export function openClTests(which: "all" | "first"): Corpus<OpenClCompiler, ClBuild> {
  return {
    cases: clProgramNames,
    open(name) {
      const program = readClProgram(name);
      const title = (test: ClTest): string => `${name.split("/").at(-1)}: ${test.name}`;
      const onPocl = passesOnPocl(program);
      const tests = program.tests.filter((_, index) => onPocl[index]).slice(0, which === "all" ? undefined : 1);
      const unjudged = which === "all" ? program.tests.filter((_, index) => !onPocl[index]) : [];
      const exclusions = unjudged.map((test) => excluded(title(test), "it does not pass on PoCL"));
      const group = which === "all" ? `${program.needsImages ? "with" : "without"} images` : undefined;
      return ({ options }) => {
        if (tests.length === 0) return exclusions;
        const { bytes } = buildClProgram(program, options);
        const kernels = new Map(loadShader(bytes).entries.map((entry) => [entry.name, entry.state.kernel!]));
        const builds = tests.map((test) => ({
          name: title(test),
          group,
          ...buildOf(test, bytes, kernels.get(test.kernel)!),
        }));
        return [...exclusions, ...builds];
      };
    },
  };
}

/** In wave64 alone. */
export function alsoToTheLetter(target: Target): Target<ClBuild> {
  return async (build, trial) => {
    const result = (await target(build, trial))[0]!;
    if (trial.waveSize !== 64 || build.judgeToTheLetter === undefined) return [result];
    const variant = result.variant.replace(build.group!, "to the letter");
    return [
      result,
      result.outcome === "passed" ? check(build.name, variant, build.judgeToTheLetter) : { ...result, variant },
    ];
  };
}

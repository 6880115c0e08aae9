/** Runs a shader and an edit of it on the same inputs. See docs/modding.md. */
import type { CompileOptions, Replacement } from "../../api/options.js";
import { hashOf, selectEntry } from "../../driver/entries.js";
import { compileStage } from "../../driver/index.js";
import { loadShader } from "../../driver/load.js";
import type { LoadedShader } from "../../guests/guest.js";
import type { Job } from "../../jobs/job.js";
import { hex } from "../../support/bytes.js";
import { badInput, unsupported } from "../../support/errors.js";
import { GLSL_TARGET } from "../../targets/glsl/index.js";
import { SPIRV_TARGET } from "../../targets/spirv/index.js";
import type { Device } from "../device.js";
import { type JobOptions, runJob } from "../job/run.js";
import { type Output, Pair, type Values, valuesOf } from "./differences.js";
import { type Rig, rigFor } from "./rigs.js";
import { ROUNDS, Seeds } from "./seeds.js";

export interface CompareOptions extends Pick<JobOptions, "timeLimitMs"> {
  compile: CompileOptions;
  /** As a share of a float's size. */
  tolerance: number;
  seed: number;
}

/** One output in one run, with the indexes of the values that differ. */
export interface Finding {
  pair: Pair;
  differing: number[];
  /** Of the others that differ, where made-up inputs have taken the original to a NaN or an infinity. */
  undefinedCount?: number;
}

/** How often the original is run again, on inputs that differ in their last places, to explain what differs. */
const NUDGES = 6;
/** Beyond these shares of an output's values and of a value's size, no rounding is an excuse. */
const MOST_EDGES = 0.01;
const MOST_DRIFT = 0.02;

function results(job: Job, outputs: readonly Output[], device: Device, options: JobOptions): Values[] {
  const { contents } = runJob(job, device, options);
  return outputs.map((output) => valuesOf(output, contents.get(output.data)!));
}

export function compareOnSeeds(
  shader: LoadedShader,
  replacement: Replacement,
  device: Device,
  options: CompareOptions,
): Finding[] {
  const host = { ...options.compile.host, flipY: false, depthRange: "zero-to-one" } as const;
  const source = (more: CompileOptions = {}) => ({ shader, options: { ...options.compile, host, ...more } });
  const replacements = new Map([[hashOf(shader, selectEntry(shader, options.compile.entry)), replacement]]);
  const [original, edited] = [source(), source({ replacements })].map((each) => compileStage(each, SPIRV_TARGET));
  const { reflection } = original!.output;
  const { subgroupSize } = reflection.needs;
  if (subgroupSize !== undefined && subgroupSize !== device.profile.subgroupSize) {
    throw unsupported(
      `the shader is made for subgroups of ${subgroupSize}, and those of ${device.name} have ${device.profile.subgroupSize}`,
      {
        advice: `Compare with --on interpreter --lanes ${subgroupSize}, or decompile and compare with the --host that \`wavelift profile\` prints.`,
      },
    );
  }
  const typed = original!.compilation.isMachineCode ? compileStage(source(), GLSL_TARGET) : original!;
  const rig = rigFor([original!.output.spirv, edited!.output.spirv], typed.compilation.module, reflection);
  const findings = ROUNDS.flatMap((_, round) => compareRound(rig, round, device, options));
  if (findings.some(({ pair, differing }) => differing.length > 0 || writtenCount(pair) > 0)) return findings;
  throw unsupported("on made-up inputs neither shader writes anything", { advice: "Give the real ones with --job." });
}

function compareRound(
  rig: Rig,
  round: number,
  device: Device,
  { seed, tolerance, timeLimitMs }: CompareOptions,
): Finding[] {
  const run = (version: number, nudge: number): [Output[], Values[]] => {
    const { job, outputs } = rig(version, new Seeds(seed, round, nudge));
    return [outputs, results(job, outputs, device, { timeLimitMs })];
  };
  const [[outputs, original], [, edited]] = [run(0, 0), run(1, 0)];
  const findings = outputs.map((output, index): Finding => {
    const pair = new Pair(output, original[index]!, edited[index]!);
    const beyond = pair.beyond(tolerance);
    const differing = tolerance === 0 ? beyond : beyond.filter((at) => pair.isFinite(at));
    return { pair, differing, undefinedCount: beyond.length - differing.length };
  });
  const doubtful = findings.map(({ pair, differing }) => {
    const isFew = differing.length <= MOST_EDGES * writtenCount(pair);
    return new Set(
      tolerance === 0 ? [] : differing.filter((index) => isFew || pair.gap(index, pair.edited, true) <= MOST_DRIFT),
    );
  });
  // A value that the original itself moves as much, when its inputs move by a rounding, is on an edge or ill-conditioned.
  for (let nudge = 1; nudge <= NUDGES && doubtful.some(({ size }) => size > 0); nudge++) {
    for (const [at, moved] of run(0, nudge)[1].entries()) {
      const { pair, differing } = findings[at]!;
      const isExplained = (index: number): boolean =>
        4 * pair.gap(index, moved) >= pair.gap(index) && doubtful[at]!.delete(index);
      findings[at]!.differing = differing.filter((index) => !isExplained(index));
    }
  }
  return findings;
}

/** Of the values that the original has changed. */
function writtenCount({ output, original }: Pair): number {
  const before = output.data.bytes && valuesOf(output, output.data.bytes);
  return before ? original.filter((value, index) => value !== before[index]).length : original.length;
}

/** `shader` is one of the job's. */
export function compareInJob(
  job: Job,
  shader: LoadedShader,
  replacement: Replacement,
  device: Device,
  options: CompareOptions,
): Finding[] {
  const { compile, timeLimitMs, tolerance } = options;
  const hash = hashOf(shader, selectEntry(shader, compile.entry));
  const hashes = job.shaders.map((each) => {
    const loaded = loadShader(each.code, each.name, each);
    return hashOf(loaded, selectEntry(loaded, each.entry));
  });
  if (!hashes.includes(hash))
    throw badInput(`the job does not have this shader, ${hash}, but only ${hashes.join(" and ")}`);
  const outputs = outputsOf(job);
  const [original, edited] = [undefined, new Map([[hash, replacement]])].map((replacements) =>
    results(job, outputs, device, { ...compile, timeLimitMs, replacements }),
  );
  return outputs.map((output, index) => {
    const pair = new Pair(output, original![index]!, edited![index]!);
    return { pair, differing: pair.beyond(tolerance) };
  });
}

function outputsOf({ draw, images = [], memory = [], args = [], bindings = [] }: Job): Output[] {
  const pictures = [
    ...(draw?.targets ?? []).map((image, index) => [`target ${index}`, image] as const),
    ...(draw?.depth ? [["the depth", draw.depth] as const] : []),
    ...images.map((image, index) => [`images[${index}]`, image] as const),
  ];
  const held = [
    ...args.map((each, index) => [`args[${index}]`, each] as const),
    ...bindings.flatMap(({ set = 0, binding, descriptors }) =>
      descriptors.map((each) => [`binding ${binding} of set ${set}`, each] as const),
    ),
  ];
  return [
    ...pictures.map(([name, image]) => ({ name, data: image, image: isPlain(image.format) ? image : undefined })),
    ...memory.map((region) => ({ name: `the memory at ${hex(region.address)}`, data: region })),
    ...held.flatMap(([name, each]): Output[] => {
      const image = "storageImage" in each ? each.storageImage : "image" in each ? each.image : undefined;
      const data = image ?? ("storageBuffer" in each ? each.storageBuffer : "bytes" in each ? each : undefined);
      return data ? [{ name, data, image: image && isPlain(image.format) ? image : undefined }] : [];
    }),
  ];
}

/** Others are compared by their bytes. */
function isPlain(format: string): boolean {
  return !/_BLOCK|_S8_|_422_/.test(format);
}

/** Runs a job: compiles its shaders, resolves their reflections against guest memory, binds, and dispatches or draws. */

import type { CompileResult } from "../../api/options.js";
import type { Size3 } from "../../guests/state.js";
import { mergedNeeds } from "../../host/contract.js";
import { NAMED_HOSTS } from "../../host/named.js";
import { VULKAN_HOST } from "../../host/options.js";
import type { DrawInputs } from "../../host/origins.js";
import { imageBytes } from "../../jobs/image-layout.js";
import { descriptionOf, type Job, type JobData, type JobImage } from "../../jobs/job.js";
import { badInput, unsupported } from "../../support/errors.js";
import type { Binding, Destroyable, Device, Prepared } from "../device.js";
import { bindGuest, bindListed, type JobResources } from "./bind.js";
import {
  type CompiledJob,
  type CompiledStage,
  compileStages,
  compileToSpirv,
  deviceShader,
  type JobCompileOptions,
  type JobCompiler,
} from "./compile-stages.js";
import { DeviceData } from "./device-data.js";
import { DeviceMemory } from "./device-memory.js";
import { type BindStages, prepareJobDraw } from "./draw.js";
import { GuestImages } from "./guest-images.js";
import { checkListedBindings } from "./spirv-bindings.js";
import { type DispatchPart, fitsDevice, prepareInTurn, splitDispatch } from "./split-dispatch.js";

const DEFAULT_TIME_LIMIT_MS = 60_000;

export interface JobOptions extends JobCompileOptions {
  /** How long the shaders may run, a minute by default. A Vulkan device that goes past it is of no more use. */
  timeLimitMs?: number;
}

export interface JobResult<Key = JobData> {
  /** What each of the job's regions, arguments, buffers and images holds at the end, by the job's own object. */
  contents: Map<Key, Uint8Array>;
  /** The host's stages, in the order of the job's shaders that they come from. */
  shaders: CompileResult[];
  /** The device's time in milliseconds. */
  deviceMs: number;
}

/** The job's own bytes are left as they were. */
export function runJob(job: Job, device: Device, options: JobOptions = {}): JobResult {
  const prepared = prepareJob(job, device, options);
  try {
    const deviceMs = prepared.run();
    return { contents: prepared.read(), shaders: prepared.shaders, deviceMs };
  } finally {
    prepared.destroy();
  }
}

/** A job that is compiled and bound, and can be run many times. */
export interface PreparedJob extends Destroyable {
  readonly shaders: CompileResult[];
  /** Milliseconds that the driver took to create the pipeline. */
  readonly creationMs: number;
  /** Goes on from what the last run left. Returns the device's time in milliseconds. */
  run(): number;
  /** Puts back the contents that the job started with. */
  reset(): void;
  read(): JobResult["contents"];
}

export function prepareJob(job: Job, device: Device, options: JobOptions = {}, compile = compileToSpirv): PreparedJob {
  const { timeLimitMs = DEFAULT_TIME_LIMIT_MS, ...compileOptions } = options;
  if (!job.draw && job.shaders.length !== 1) throw badInput("a dispatch takes exactly one shader");
  const built = compileToFit(job, device, compileOptions, compile);
  const needs = mergedNeeds(built.stages.map(({ compiled }) => compiled.reflection.needs));
  const data = new DeviceData(device.fittedTo?.(needs) ?? device);
  try {
    const resources: JobResources = {
      data,
      memory: new DeviceMemory(
        data,
        built.memory,
        (options.host?.pointers ?? NAMED_HOSTS[options.host?.base ?? "desktop"].pointers) === "arena",
      ),
      images: new GuestImages(data, built.memory),
    };
    const prepared = preparePipeline(job, built.stages, resources);
    return {
      shaders: built.stages
        .toSorted((a, b) => a.shader - b.shader)
        .map(({ compiled: { module, state, ...result } }) => result),
      creationMs: prepared.creationMs,
      run: () => prepared.run(timeLimitMs),
      reset: () => data.reset(),
      read: () => readContents(job, built.stages[0]!, resources),
      destroy() {
        prepared.destroy();
        data.destroy();
      },
    };
  } catch (error) {
    data.destroy();
    throw error;
  }
}

/** The number of workgroups may depend on a size that is known only from compiling. */
function compileToFit(job: Job, device: Device, given: JobCompileOptions, compile: JobCompiler): CompiledJob {
  const maxGroups = Math.max(given.host?.maxGroups ?? VULKAN_HOST.maxGroups, ...(job.groups ?? job.threads ?? []));
  const options = { ...given, host: { ...given.host, maxGroups } };
  const built = compileStages(job, device.profile, options, compile);
  if (job.draw || !isSplit(job, built.stages[0]!, device)) return built;
  return compileStages(job, device.profile, { ...options, host: { ...options.host, groupOffset: true } }, compile);
}

function isSplit(job: Job, stage: CompiledStage, device: Device): boolean {
  const isGuestCompute = stage.launch !== undefined && stage.compiled.reflection.stage === "compute";
  return isGuestCompute && !fitsDevice(groupsOf(job, stage), mostGroups(job, stage, device));
}

/** The least `maxStorageBufferRange` of any device. */
const OVERFLOW_BYTES = 1 << 27;

function overflowPerGroup({ compiled }: CompiledStage): number {
  const sizes = compiled.reflection.ssbos.map(({ source }) => (source.kind === "shared" ? source.bytesPerGroup : 0));
  return Math.max(0, ...sizes);
}

function mostGroups(job: Job, stage: CompiledStage, { maxGroups }: Device): Size3 | undefined {
  if (stage.compiled.reflection.needs.groupsInTurn) return [1, 1, 1];
  if (overflowPerGroup(stage) === 0) return maxGroups;
  let room = OVERFLOW_BYTES / overflowPerGroup(stage);
  const along = (axis: 0 | 1 | 2): number => {
    const count = Math.max(Math.floor(Math.min(groupsOf(job, stage)[axis], maxGroups?.[axis] ?? room, room)), 1);
    room /= count;
    return count;
  };
  return [along(0), along(1), along(2)];
}

function preparePipeline(job: Job, stages: readonly CompiledStage[], resources: JobResources): Prepared {
  const { device } = resources.data;
  const bind: BindStages = (some, values) => bindAll(job, some, resources, values);
  if (job.draw) return prepareJobDraw(job.draw, stages, resources.data, bind);
  const shader = deviceShader(stages[0]!);
  if (shader.stage !== "compute")
    throw badInput(`a ${shader.stage} shader cannot be dispatched`, { advice: 'Give the job a "draw".' });
  const most = mostGroups(job, stages[0]!, device);
  const overflow = {
    bytes: new Uint8Array((most ?? []).reduce((all, count) => all * count, overflowPerGroup(stages[0]!))),
  };
  const prepare = ({ firstGroup, groups }: DispatchPart): Prepared =>
    device.prepareDispatch({ ...bindAll(job, stages, { ...resources, overflow }, { firstGroup }), shader, groups });
  const groups = groupsOf(job, stages[0]!);
  if (!isSplit(job, stages[0]!, device)) return prepare({ firstGroup: [0, 0, 0], groups });
  return prepareInTurn(splitDispatch(groups, most!), prepare);
}

function bindAll(
  job: Job,
  stages: readonly CompiledStage[],
  resources: JobResources,
  values: DrawInputs,
): ReturnType<BindStages> {
  const listed = (job.bindings ?? []).map((binding) => bindListed(resources.data, binding));
  const bindings: Binding[] = [...listed];
  const attributes = [];
  const pushes = [{ offset: 0, bytes: job.pushConstants ?? new Uint8Array() }];
  for (const { compiled, banks, launch } of stages) {
    if (!launch) {
      checkListedBindings(compiled.reflection, listed);
      continue;
    }
    const inputs = { ...compiled.state, threads: job.threads, ...values };
    const bound = bindGuest(resources, launch, compiled.reflection, inputs, banks);
    bindings.push(...bound.bindings);
    attributes.push(...bound.attributes);
    pushes.push(bound.pushConstants);
  }
  const pushConstants = new Uint8Array(Math.max(...pushes.map(({ offset, bytes }) => offset + bytes.length)));
  for (const { offset, bytes } of pushes) pushConstants.set(bytes, offset);
  return { bindings, pushConstants, attributes };
}

function groupsOf({ groups, threads }: Job, { compiled: { state, reflection }, launch }: CompiledStage): Size3 {
  if (groups) return groups;
  if (!threads) throw badInput('a job needs "groups", "threads" or a "draw"');
  const size = state.workgroupSize ?? reflection.entryPoints[0]!.workgroup_size;
  const exact = threads.map((count, axis) => count / (size?.[axis] ?? Number.NaN));
  if (!launch && !exact.every(Number.isInteger)) {
    throw unsupported("a SPIR-V shader runs in whole workgroups", { advice: 'Give "groups" instead of "threads".' });
  }
  return [Math.ceil(exact[0]!), Math.ceil(exact[1]!), Math.ceil(exact[2]!)];
}

function readContents(
  job: Job,
  { launch }: CompiledStage,
  { data, memory, images }: JobResources,
): JobResult["contents"] {
  const regions = memory.read();
  images.writeBack(regions);
  const contents = new Map<JobData, Uint8Array>((job.memory ?? []).map((region) => [region, regions.get(region)!]));
  const holders = [...(job.args ?? []), ...(job.bindings ?? []).flatMap(({ descriptors }) => descriptors)];
  const pictures: JobImage[] = [
    ...(job.images ?? []),
    ...(job.draw?.targets ?? []),
    ...(job.draw?.depth ? [job.draw.depth] : []),
  ];
  for (const holder of holders) {
    if ("image" in holder) pictures.push(holder.image);
    else if ("storageImage" in holder) pictures.push(holder.storageImage);
    else if ("bytes" in holder) contents.set(holder, regions.get(launch!.buffers!.get(holder)!) ?? holder.bytes);
    else if ("storageBuffer" in holder) contents.set(holder.storageBuffer, data.read(holder.storageBuffer)!);
    else if ("uniformBuffer" in holder) contents.set(holder.uniformBuffer, holder.uniformBuffer.bytes);
  }
  for (const buffer of [...(job.draw?.feedback ?? []), job.draw?.feedbackCounters ?? []].flat()) {
    contents.set(buffer, data.read(buffer) ?? buffer.bytes);
  }
  // An image that no shader uses has no copy on the device.
  for (const image of pictures)
    contents.set(image, data.read(image) ?? image.bytes ?? new Uint8Array(imageBytes(descriptionOf(image))));
  return contents;
}

/** Compiles a job's shaders for the device that will run them, against the job's memory. */

import { type Compiled, compiledOf } from "../../api/compile.js";
import type { CompileOptions } from "../../api/options.js";
import type { StageSource } from "../../driver/compilation.js";
import { codeOf, selectEntry } from "../../driver/entries.js";
import { compileStages as compileAll, type CompiledStage as DriverStage } from "../../driver/index.js";
import { loadShader } from "../../driver/load.js";
import type { Joining } from "../../driver/pipeline.js";
import { bankReader, GuestMemory } from "../../formats/memory.js";
import type { Guest, LoadedShader, ShaderEntry } from "../../guests/guest.js";
import type { MachineState } from "../../guests/index.js";
import type { Launch } from "../../guests/launcher.js";
import type { Size3 } from "../../guests/state.js";
import { restrictedTo } from "../../host/named.js";
import { type HostProfile, type HostSettings, SPARSE_PAGE_TABLE, VULKAN_HOST } from "../../host/options.js";
import type { Job, JobShader } from "../../jobs/job.js";
import { alignUp } from "../../support/bytes.js";
import { badInput, blaming } from "../../support/errors.js";
import { SPIRV_TARGET, type SpirvTargetOutput } from "../../targets/spirv/index.js";
import type { DeviceShader } from "../device.js";
import { pipelineStateOf } from "./draw-state.js";

/** How to compile a job's shaders. The job itself says what they are. */
export type JobCompileOptions = Omit<CompileOptions, "name" | "state" | "entry" | "target">;

export interface CompiledStage {
  compiled: Compiled;
  /** The place among the job's shaders of the one that it comes from. */
  shader: number;
  /** It is one of a pipeline's, whose reflection says all that the draw needs. */
  isLinked: boolean;
  /** It maps clip-space depth onto Vulkan's range by itself. */
  mapsDepth: boolean;
  /** The stage's constant banks. */
  banks: ReadonlyMap<number, Uint8Array>;
  /** Undefined for SPIR-V, whose bindings the job lists. */
  launch: Launch | undefined;
}

export interface CompiledJob {
  stages: CompiledStage[];
  /** The job's regions, with those that its launches add. */
  memory: GuestMemory;
}

interface Source {
  shader: JobShader;
  loaded: LoadedShader<MachineState>;
  /** Null for SPIR-V. */
  entry: ShaderEntry<MachineState> | null;
}

/** Another is for a device that takes other code than SPIR-V. */
export type JobCompiler = (sources: StageSource[], joining: Joining) => DriverStage<SpirvTargetOutput>[];

export const compileToSpirv: JobCompiler = (sources, joining) => compileAll(sources, SPIRV_TARGET, joining);

export function compileStages(
  job: Job,
  device: HostProfile,
  options: JobCompileOptions,
  compile = compileToSpirv,
): CompiledJob {
  const sources = job.shaders.map((shader) => blaming(shader.name, () => load(shader, job)));
  const launches = launchGuests(job, sources);
  const added = [...launches.values()].flatMap(({ regions = [] }) => regions);
  const memory = new GuestMemory([...(job.memory ?? []), ...added]);
  const banks = job.shaders.map(
    (shader) => new Map([...(job.constantBuffers ?? []), ...(shader.constantBuffers ?? [])]),
  );

  const base = options.host?.base;
  const isScaled = [...(job.images ?? []), ...(job.draw?.targets ?? []), job.draw?.depth].some((image) => image?.scale);
  const profile = base && base !== "desktop" ? restrictedTo(base, device) : device;
  const mapsDepth = job.draw?.depthMinusOneToOne && !profile.features.depthClipControl;
  const pool = Math.max(0, ...[...(job.images ?? []), ...(job.samplers ?? [])].map(({ slot = 0 }) => slot + 1));
  const stageSources = sources.map(({ shader, loaded, entry }, index): StageSource => {
    if (entry) entry.state = runState(entry.state, job, memory, banks[index]!);
    // SPIR-V input keeps its features, which the device knows by more names than a profile has.
    const features = entry ? profile.features : {};
    const host: HostSettings = {
      ...(pool > VULKAN_HOST.bindlessCount && { bindlessCount: pool }),
      ...(mapsDepth && { depthRange: "minus-one-to-one" }),
      ...(isScaled && { resolutionScaling: true }),
      ...options.host,
      ...freeSlots(job),
      profile: {
        ...profile,
        ...options.host?.profile,
        features: { ...features, ...options.host?.profile?.features },
        limits: { ...profile.limits, ...options.host?.profile?.limits },
      },
      translation: SPARSE_PAGE_TABLE,
      threadLimit: hasPartialGroups(job.threads, entry?.state.workgroupSize),
    };
    const name = shader.name ?? (job.draw && `shaders[${index}]`);
    return { shader: loaded, options: { ...options, entry: shader.entry, host }, name };
  });
  const stages = compile(stageSources, job.draw ? "draw" : "alone").map((stage): CompiledStage => {
    const { plan, shader, host, isLinked, isMachineCode } = stage.compilation;
    const mapsDepth = isMachineCode && host.depthRange !== "zero-to-one";
    const own = new Map(plan.shaders.toReversed().flatMap((index) => [...banks[index]!]));
    return {
      compiled: compiledOf(stage),
      shader: plan.shaders[0]!,
      isLinked,
      mapsDepth,
      banks: own,
      launch: launches.get(shader.guest),
    };
  });
  return { stages, memory };
}

function load(shader: JobShader, { workgroupSize, draw }: Job): Source {
  const loaded = loadShader(shader.code, shader.name, shader);
  if (loaded.entries.length === 0) return { shader, loaded, entry: null };
  const entry = jobEntry(loaded, shader.entry);
  if (draw) entry.state.pipeline = { ...pipelineStateOf(draw), ...entry.state.pipeline };
  else entry.state.stage ??= "compute";
  const stated = entry.state.workgroupSize;
  if (workgroupSize && stated?.some((length, axis) => length !== workgroupSize[axis])) {
    throw badInput(`the job's workgroupSize is ${workgroupSize.join(" x ")}, and the shader's ${stated.join(" x ")}`, {
      advice: "Give it once.",
    });
  }
  entry.state.workgroupSize ??= workgroupSize;
  return { shader, loaded, entry };
}

/** A wrong entry is a fault of the job, and not of the command line. */
function jobEntry(loaded: LoadedShader<MachineState>, name: string | undefined): ShaderEntry<MachineState> {
  try {
    return selectEntry(loaded, name);
  } catch (error) {
    const names = loaded.entries.map((entry) => entry.name).join(", ");
    throw badInput((error as Error).message, { advice: `Set the job's "entry" to one of: ${names}.` });
  }
}

/** Each guest is launched once, with all of its shaders. One without a launcher needs nothing but its state. */
function launchGuests(job: Job, sources: readonly Source[]): Map<Guest, Launch> {
  const launches = new Map<Guest, Launch>();
  for (const guest of new Set(sources.map(({ loaded }) => loaded.guest))) {
    const shaders = sources.flatMap(({ loaded, entry }, index) =>
      entry && loaded.guest === guest ? [{ code: codeOf(loaded, entry), entry, index }] : [],
    );
    if (shaders.length > 0) launches.set(guest, guest.launcher?.launch(job, shaders) ?? {});
  }
  if (job.args && ![...launches.values()].some(({ buffers }) => buffers))
    throw badInput('"args" are for the kernels of a code object', { advice: 'Use "memory" or "bindings".' });
  return launches;
}

function hasPartialGroups(threads: Size3 | undefined, workgroupSize: Size3 | undefined): boolean {
  return threads?.some((count, axis) => !workgroupSize || count % workgroupSize[axis]! !== 0) ?? false;
}

/** The job's memory, banks and resident descriptors, in front of any that the shader brought. */
function runState(
  state: MachineState,
  job: Job,
  memory: GuestMemory,
  banks: ReadonlyMap<number, Uint8Array>,
): MachineState {
  const readBank = bankReader(banks);
  return {
    ...state,
    resident: job.resident ?? state.resident,
    readMemory: (...where) => memory.read(...where) ?? state.readMemory?.(...where),
    allocationAt: (address) => memory.allocationAt(address) ?? state.allocationAt?.(address),
    readConstantBank: (...where) => readBank(...where) ?? state.readConstantBank?.(...where),
  };
}

/** What the job's own bindings and push constants leave to the guests' stages. */
function freeSlots({ bindings = [], pushConstants }: Job): Pick<HostSettings, "bindings" | "pushConstants"> {
  const base = { set: Math.max(0, ...bindings.map(({ set = 0 }) => set + 1)), binding: 0 };
  const offset = alignUp(pushConstants?.length ?? 0, 4);
  return {
    bindings: { buffers: base, images: base, samplers: base },
    pushConstants: { offset, size: Math.max(0, VULKAN_HOST.pushConstants.size - offset) },
  };
}

export function deviceShader({ compiled: { spirv, module, reflection } }: CompiledStage): DeviceShader {
  const { stage, entryPoints, needs } = reflection;
  if (entryPoints.length !== 1) {
    throw badInput(`the module has ${entryPoints.length} entry points`, { advice: 'Name one in the job\'s "entry".' });
  }
  return {
    stage,
    spirv,
    module,
    entry: entryPoints[0]!.name,
    subgroupSize: needs.subgroupSize,
    partialSubgroups: reflection.invocations !== undefined,
  };
}

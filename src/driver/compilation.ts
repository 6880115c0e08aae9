/** One stage on its way through the driver. */

import type { CompileOptions, Replacement } from "../api/options.js";
import { isMachineCode, type Lifted, type LoadedShader, type PlannedStage, type ShaderEntry } from "../guests/guest.js";
import type { CommonState } from "../guests/state.js";
import { ASSUMED, type Assumption, assumption } from "../host/assumptions.js";
import { NAMED_HOSTS } from "../host/named.js";
import { type HostFeatures, type HostOptions, hostOptions, VULKAN_HOST, WEBGPU_HOST } from "../host/options.js";
import type { DrawReflection } from "../host/reflection.js";
import type { Func } from "../ir/func.js";
import type { EntryPoint, Module } from "../ir/module.js";
import type { HostStage } from "../link/stage.js";
import type { LoweredResources } from "../resources/index.js";
import { MemoryObjects } from "../simt/races/objects.js";
import type { WaveOutcome } from "../simt/waves/index.js";
import type { WaveReason } from "../simt/waves/survey.js";
import type { Budget } from "../support/budgets.js";
import { badUsage } from "../support/errors.js";
import { codeOf, hashOf, selectEntry } from "./entries.js";

/** A shader to compile. */
export interface StageSource {
  shader: LoadedShader;
  options: CompileOptions;
  /** In a pipeline, what a failure blames. */
  name?: string;
}

export interface Pass<Subject = Compilation> {
  name: string;
  /** By default it always runs. */
  when?(subject: Subject): boolean;
  /** It leaves the blocks in reverse postorder, which the verifier then checks. */
  ordered?: true;
  run(subject: Subject): void;
}

/** What the passes are given, and then what each has found. */
export class Compilation<State extends CommonState = CommonState> {
  readonly shader: LoadedShader;
  readonly options: CompileOptions;
  /** In a pipeline, with what the stages before it have left. */
  host: HostOptions;
  readonly entry: ShaderEntry;
  readonly assumptions: Assumption[];
  readonly replacement: Replacement | undefined;
  private readonly isForVulkan: boolean;
  readonly spentBudgets = new Set<Budget>();

  readonly name: string | undefined;
  plan: PlannedStage = { shaders: [0], lift: (host) => this.shader.guest.lift(this.code, this.entry, host) };
  /** The slots that its pipeline has handed out. */
  takenSlots = new Set<string>();

  /** From `lift`. */
  lifted!: Lifted<State>;
  /** From a guest's idioms, where its code is still the whole wave's, with masks and scalar branches: why it is. */
  whyMasked: WaveReason | null = null;
  /** From `waves` and `resources`, which only machine code needs. */
  waves: WaveOutcome | null = null;
  resources: LoweredResources | null = null;
  /** From `link`. */
  linked!: HostStage;
  isLinked = false;
  draw: DrawReflection = {};
  /** From `structure`. */
  structured = { blocks: 0, guards: 0 };
  private knownObjects: MemoryObjects | undefined;

  constructor({ shader, options, name }: StageSource, defaultHost: HostOptions) {
    this.name = name;
    this.shader = shader;
    this.options = options;
    const base = options.host?.base ? NAMED_HOSTS[options.host.base] : defaultHost;
    if (defaultHost === WEBGPU_HOST && base !== WEBGPU_HOST)
      throw badUsage(`WGSL is for WebGPU, not for ${options.host!.base}`);
    this.host = options.host ? hostOptions(options.host, base) : base;
    this.isForVulkan = base === VULKAN_HOST;
    this.entry = selectEntry(shader, options.entry);
    this.assumptions = [...this.entry.assumptions];
    this.replacement = options.replacements?.get(hashOf(shader, this.entry));
  }

  /** Takes a Vulkan host to have a feature of which it has said nothing, and reports that. False where it lacks it. */
  assumeFeature(feature: keyof HostFeatures, reason: string): boolean {
    if (!this.isForVulkan || this.options.host?.profile?.features?.[feature] !== undefined) return false;
    this.host = hostOptions({ profile: { features: { [feature]: true } } }, this.host);
    this.assumptions.push(assumption(ASSUMED.hostFeature, { [feature]: true }, reason));
    return true;
  }

  get isMachineCode(): boolean {
    return isMachineCode(this.shader.guest);
  }

  /** What the entry's offsets count in. */
  get code(): Uint8Array {
    return codeOf(this.shader, this.entry);
  }

  /** What machine code reaches in memory. Every pass must ask these same ones, so that `stale` watches what it was told. */
  get objects(): MemoryObjects {
    const { state, shader, host } = this;
    this.knownObjects ??= new MemoryObjects(state, this.code, shader.guest.resources!(state), host);
    return this.knownObjects;
  }

  get module(): Module {
    return this.lifted.module;
  }

  get state(): Lifted<State>["state"] {
    return this.lifted.state;
  }

  /** Machine code has one entry point, with one function. */
  get entryPoint(): EntryPoint {
    return this.module.entryPoints[0]!;
  }

  get fn(): Func {
    return this.entryPoint.func;
  }
}

/** One shader on its way through the pipeline: what the passes read, and what they leave for each other. */

import type { CompileOptions } from "../api/options.js";
import type { LoadedShader, ShaderEntry } from "../guests/program.js";
import type { Assumption, MachineState, Stage } from "../guests/state.js";
import { type HostOptions, hostOptions, VULKAN_HOST } from "../host/options.js";
import type { Needs, ResourceLayout, WaveMode } from "../host/reflection.js";
import type { Func } from "../ir/func.js";
import { Module } from "../ir/module.js";
import type { WaveReason } from "../simt/waves/survey.js";
import { selectEntry } from "./load.js";

export class Compilation {
  readonly host: HostOptions;
  /** Null for SPIR-V input. */
  readonly entry: ShaderEntry | null;
  readonly assumptions: Assumption[];
  module = new Module();
  /** Complete once the front end has run. */
  state: MachineState & { stage: Stage } = { stage: "compute" };
  /** Set while AMD code is still the whole wave's, with masks and scalar branches: why it is. */
  whyMasked: WaveReason | null = null;
  waveMode: WaveMode = "lane";
  waveModeReason: string | undefined;
  /** Lanes would race if two buffers, images or pointers led to the same memory. */
  dependsOnAliasing = false;
  layout: ResourceLayout | null = null;
  readonly needs: Needs = { features: [] };
  instructions = 0;
  blocks = 0;
  guards = 0;

  constructor(
    readonly shader: LoadedShader,
    readonly options: CompileOptions,
    defaultHost = VULKAN_HOST,
  ) {
    this.host = options.host ? hostOptions(options.host, defaultHost) : defaultHost;
    this.entry = shader.isa === "spirv" ? null : selectEntry(shader, options.entry);
    this.assumptions = [...(this.entry?.assumptions ?? [])];
  }

  /** A guest shader's one function. */
  get fn(): Func {
    return this.module.entryPoints[0]!.func;
  }
}

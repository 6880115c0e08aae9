/** One stage on its way through the driver. */

import type { CompileOptions } from "../api/options.js";
import { isMachineCode, type Lifted, type LoadedShader, type ShaderEntry } from "../guests/guest.js";
import type { CommonState } from "../guests/state.js";
import type { Assumption } from "../host/assumptions.js";
import { type HostOptions, hostOptions } from "../host/options.js";
import type { Func } from "../ir/func.js";
import type { EntryPoint, Module } from "../ir/module.js";
import type { LoweredResources } from "../resources/index.js";
import type { WaveOutcome } from "../simt/waves/index.js";
import type { WaveReason } from "../simt/waves/survey.js";
import type { Budget } from "../support/budgets.js";
import { selectEntry } from "./entries.js";

/** A shader to compile. */
export interface StageSource {
  shader: LoadedShader;
  options: CompileOptions;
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
  readonly host: HostOptions;
  readonly entry: ShaderEntry;
  readonly assumptions: Assumption[];
  readonly spentBudgets = new Set<Budget>();

  /** From `lift`. */
  lifted!: Lifted<State>;
  /** From a guest's idioms, where its code is still the whole wave's, with masks and scalar branches: why it is. */
  whyMasked: WaveReason | null = null;
  /** From `waves` and `resources`, which only machine code needs. */
  waves: WaveOutcome | null = null;
  resources: LoweredResources | null = null;
  /** From `structure`. */
  structured = { blocks: 0, guards: 0 };

  constructor({ shader, options }: StageSource, defaultHost: HostOptions) {
    this.shader = shader;
    this.options = options;
    this.host = options.host ? hostOptions(options.host, defaultHost) : defaultHost;
    this.entry = selectEntry(shader, options.entry);
    this.assumptions = [...this.entry.assumptions];
  }

  get isMachineCode(): boolean {
    return isMachineCode(this.shader.guest);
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

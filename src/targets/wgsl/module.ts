/** What the WGSL passes share: the facts that they leave for the printer, and the operations that only WGSL has. */

import type { Assumption } from "../../host/assumptions.js";
import type { HostOptions, HostProfile } from "../../host/options.js";
import type { Builder } from "../../ir/builder.js";
import { type Inst, NO_OFFSET } from "../../ir/inst.js";
import { usedVariables } from "../../ir/interface.js";
import type { EntryPoint, Global, Module } from "../../ir/module.js";
import { annotationValue } from "../../ir/module.js";
import { Effect, family, type Op, row } from "../../ir/op.js";
import { storageOf } from "../../ir/pointers.js";
import type { Type } from "../../ir/types.js";
import { pointeeOf } from "../../ir/types.js";
import { Decoration, ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { unsupported, type WaveliftError } from "../../support/errors.js";
import { type Slot, slotOf } from "../legalize/resource-arrays.js";

/** A call of one of WGSL's built-in functions. */
export interface Builtin {
  /** Empty where only `member` is taken, of the first operand. */
  readonly name: string;
  /** A member of the result that is wanted instead of the whole. */
  readonly member?: string;
  /** The types that its operands must have. */
  readonly operands: readonly Type[];
}

const builtinRow = (effects: number): Op<Builtin> => row({ type: "... -> given", effects });

export const wgslOps = family({
  wgslPure: builtinRow(Effect.None),
  wgslRead: builtinRow(Effect.Reads | Effect.Varies),
  wgslWrite: builtinRow(Effect.Reads | Effect.Writes | Effect.Varies),
  wgslAcrossLanes: builtinRow(Effect.Convergent | Effect.Varies),
  /** WGSL wants proof that the whole workgroup reaches it together. */
  wgslBarrier: builtinRow(Effect.Reads | Effect.Writes | Effect.Convergent),
});

export function isBuiltinCall({ op }: Inst): boolean {
  return op.index >= wgslOps.wgslPure.index && op.index <= wgslOps.wgslBarrier.index;
}

/** `callee` is a function's name, a `.member`, or both. */
export function callBuiltin(b: Builder, kind: Op<Builtin>, callee: string, type: Type, args: Inst[]): Inst {
  const [name = "", member] = callee.split(".");
  return b.emit(kind, type, args, { name, member, operands: args.map((arg) => arg.type) });
}

/** A fragment shader's input. WebGPU wants the vertex shader to declare its output in just the same way. */
export interface WgslVarying {
  location: number;
  type: "f32" | "f16" | "i32" | "u32";
  components: number;
  interpolation: "perspective" | "linear" | "flat";
  sampling?: "centroid" | "sample";
}

/** What the passes need to know beyond the module. */
export interface TargetOptions {
  profile: HostProfile;
  /** What is still to be done to a vertex shader's position. */
  clipSpace?: Pick<HostOptions, "flipY" | "depthRange">;
  /** The workgroup is a single wave of a guest. */
  isOneWave?: boolean;
  /** The size of subgroup that a compute shader is to ask for. */
  pinnedSubgroupSize?: number;
  /** What a vertex shader's outputs must be. */
  varyings?: readonly WgslVarying[];
}

/** A parameter of an entry point, or a member of its result. */
export interface StageVariable {
  variable: Global;
  attributes: string;
  /** Set for what passes from the vertex stage to the fragment stage. */
  varying?: WgslVarying;
}

export interface StageInterface {
  inputs: StageVariable[];
  outputs: StageVariable[];
}

export interface Resource extends Slot {
  kind: "uniform" | "storage" | "read-only-storage" | "texture" | "storage-texture" | "sampler" | "comparison-sampler";
  /** How a storage texture is used. */
  access?: "read" | "write" | "read_write";
  /** Where it has no binding of its own in the input: what it stands for. */
  replaces?: "push-constants" | ReplacedSlot;
}

export interface ReplacedSlot extends Slot {
  /** Of an array, counted through all its dimensions. By default 0. */
  element?: number;
}

/** How far a resource moves from a binding that another keeps. The class with the most comes first. */
const SHIFTS = { uniform: 800, storage: 700, texture: 600, sampler: 500 };

type ResourceClass = keyof typeof SHIFTS;

export function classOf(variable: Global): ResourceClass {
  let type = pointeeOf(variable);
  while (type.kind === "array") type = type.element;
  if (type.kind !== "struct") return type.kind === "sampler" ? "sampler" : "texture";
  const isBufferBlock = annotationValue(type.decorations, Decoration.BufferBlock) !== undefined;
  return storageOf(variable) === StorageClass.Uniform && !isBufferBlock ? "uniform" : "storage";
}

export class WgslModule {
  readonly interfaces = new Map<EntryPoint, StageInterface>();
  readonly resources = new Map<Global, Resource>();
  /** Variables that stand for an element of an array of resources. */
  elements = new Map<Global, ReplacedSlot>();
  /** What the shader asks for and WebGPU fixes. */
  readonly assumptions: Assumption[] = [];
  /** Variables whose words are `atomic<u32>`. */
  readonly atomics = new Set<Global>();
  /** The specialisation constants that a pipeline may override. */
  readonly overrides = new Set<Global>();
  /** WGSL's `enable`, `requires` and `diagnostic` directives. */
  readonly directives = new Set<string>();
  /** The GPUFeatureNames that the device must have. */
  readonly features = new Set<string>();
  private readonly takenSlots: Slot[];
  /** By group and binding. */
  private readonly firstClasses = new Map<string, ResourceClass>();
  private readonly placed = new Set<string>();

  constructor(
    readonly module: Module,
    readonly options: TargetOptions,
  ) {
    this.takenSlots = module.globals.map(slotOf);
    for (const variable of usedVariables(module)) {
      const { group, binding } = slotOf(variable);
      const [kind, other] = [classOf(variable), this.firstClasses.get(`${group} ${binding}`)];
      if (other === undefined || SHIFTS[kind] > SHIFTS[other]) this.firstClasses.set(`${group} ${binding}`, kind);
    }
  }

  /** Turns on an extension of the language, whose device feature has the same name with hyphens. */
  enable(extension: string): void {
    this.directives.add(`enable ${extension};`);
    this.features.add(extension === "f16" ? "shader-f16" : extension.replaceAll("_", "-"));
  }

  needSubgroups(model: number, at?: Inst): void {
    if (model === ExecutionModel.Vertex) throw lacks("subgroups in vertex shaders", at);
    if (this.options.profile.subgroupSize === undefined) {
      throw lacks("subgroups on this host", at, 'Give the profile a "subgroupSize" if the device has that feature.');
    }
    this.enable("subgroups");
    if (this.options.pinnedSubgroupSize) this.enable("subgroup_size_control");
    // The lanes that must come to an operation together do, which WGSL's analysis is too coarse to see.
    this.directives.add("diagnostic(off, subgroup_uniformity);");
  }

  /**
   * A resource's binding, and what it stands for if it has none in the input. Element 0 has its array's. Where several
   * share one, as HLSL's classes of register do, the first class keeps it and the others lie a fixed distance above.
   */
  placeOf(variable: Global, kind: ResourceClass): Slot & { replaces?: ReplacedSlot } {
    const element = this.elements.get(variable);
    const slot = slotOf(variable);
    const own = element?.element ? { replaces: element } : {};
    const key = `${slot.group} ${slot.binding}`;
    const isFirst = !this.placed.has(key) && kind === (this.firstClasses.get(key) ?? classOf(variable));
    if (!isFirst) return { ...this.newSlot({ ...slot, binding: slot.binding + SHIFTS[kind] }), replaces: slot, ...own };
    this.placed.add(key);
    return { ...slot, ...own };
  }

  /** The binding that is asked for, or else the next free one of its group. */
  newSlot(slot: Slot): Slot {
    const free = { ...slot };
    while (this.takenSlots.some(({ group, binding }) => group === free.group && binding === free.binding))
      free.binding++;
    this.takenSlots.push(free);
    return free;
  }
}

/** The error for something that WebGPU cannot do. */
export function lacks(what: string, at?: { offset: number }, advice = "Compile to SPIR-V instead."): WaveliftError {
  return unsupported(`WebGPU has no ${what}`, { offset: at?.offset === NO_OFFSET ? undefined : at?.offset, advice });
}

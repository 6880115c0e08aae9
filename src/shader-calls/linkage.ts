/** The one module that a pipeline's shaders move into, and the buffers that the lowering adds to it. */

import type { Size3 } from "../guests/state.js";
import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { usedGlobals } from "../ir/interface.js";
import { type Annotation, annotation, annotationValue, Global, Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { storageOf } from "../ir/pointers.js";
import {
  type ArrayType,
  arrayType,
  pointeeOf,
  pointerType,
  type StructType,
  structType,
  type Type,
  U32,
  vectorType,
} from "../ir/types.js";
import { calleesFirst } from "../opt/call-graph.js";
import {
  BuiltIn,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  MemoryModel,
  StorageClass,
} from "../spirv-binary/enums.js";
import { badUsage, unsupported } from "../support/errors.js";
import type { BindingPlace } from "./layout.js";
import { addNeedsOf, type Requirements, requirementsOf } from "./requirements.js";
import type { Shader } from "./shader.js";

/** The bindings of the added buffers, all in one set. */
const BINDINGS = { tables: 0, status: 1, state: 2, queue: 3 } as const;

type AddedBuffer = keyof typeof BINDINGS;

function variable(storage: number, type: Type, name: string, decorations: Annotation[] = []): Global {
  return Object.assign(new Global("variable", pointerType(storage, type)), { name, decorations });
}

function blockOfWords(count: number | null, member: Annotation[] = []): Type {
  const type = arrayType(U32, count, { decorations: [annotation(Decoration.ArrayStride, 4)] });
  const decorations = [annotation(Decoration.Offset, 0), ...member];
  return structType([{ type, name: "words", decorations }], { decorations: [annotation(Decoration.Block)] });
}

const placeOf = ({ decorations }: Global): string =>
  `${annotationValue(decorations, Decoration.DescriptorSet)} ${annotationValue(decorations, Decoration.Binding)}`;

export class Linkage {
  readonly buffers = new Map<AddedBuffer, Global>();
  private readonly requirements: Requirements;
  private readonly set: number;
  private readonly ownPlaces: ReadonlySet<string>;
  private readonly builtIns = new Map<number, Global>();
  private pushConstants: Global | undefined;

  /** `set` is where the added buffers go. By default that is the first set after those of the shaders. */
  constructor(shaders: readonly Shader[], set: number | undefined) {
    this.requirements = requirementsOf(shaders);
    const globals = shaders.flatMap(({ module }) => module.globals);
    const sets = globals.map(({ decorations }) => annotationValue(decorations, Decoration.DescriptorSet) ?? -1);
    this.set = set ?? sets.reduce((most, each) => Math.max(most, each), -1) + 1;
    this.ownPlaces = new Set(globals.map(placeOf));
  }

  get hasVulkanMemoryModel(): boolean {
    return this.requirements.source.memoryModel === MemoryModel.Vulkan;
  }

  placeOf(buffer: AddedBuffer): BindingPlace | undefined {
    return this.buffers.has(buffer) ? { set: this.set, binding: BINDINGS[buffer] } : undefined;
  }

  /** A pointer to a word of an added buffer. */
  wordOf(b: Builder, buffer: AddedBuffer, index: Inst): Inst {
    if (!this.buffers.has(buffer)) this.buffers.set(buffer, this.declare(buffer));
    return b.accessChain(this.buffers.get(buffer)!, b.u32(0), index);
  }

  tableWord(b: Builder, index: Inst): Inst {
    return b.load(this.wordOf(b, "tables", index));
  }

  /** The block grows to the largest that any shader declares. */
  pushConstantWord(b: Builder, index: Inst, blockBytes: number): Inst {
    this.pushConstants ??= variable(StorageClass.PushConstant, blockOfWords(1), "pushConstants");
    const { members } = pointeeOf(this.pushConstants) as StructType;
    const words = members[0]!.type as ArrayType;
    members[0]!.type = arrayType(U32, Math.max(words.count as number, Math.ceil(blockBytes / 4)), words);
    return b.load(b.accessChain(this.pushConstants, b.u32(0), index));
  }

  invocationId(b: Builder, axis: number): Inst {
    const id = BuiltIn.GlobalInvocationId;
    const decorations = [annotation(Decoration.BuiltIn, id)];
    if (!this.builtIns.has(id))
      this.builtIns.set(id, variable(StorageClass.Input, vectorType(U32, 3), "id", decorations));
    return b.extract(b.load(this.builtIns.get(id)!), axis);
  }

  /** A compute module of `main` and the functions that it calls. */
  moduleOf(main: Func, workgroupSize: Size3): Module {
    const { source, modes } = this.requirements;
    const module = new Module();
    module.source = source;
    module.capabilities = new Set(this.requirements.capabilities);
    module.extensions = new Set(this.requirements.extensions);
    module.functions = calleesFirst([main]);
    const localSize = annotation(ExecutionMode.LocalSize, ...workgroupSize);
    const model = ExecutionModel.GLCompute;
    module.entryPoints.push({ name: "main", model, func: main, modes: [localSize, ...modes], interface: [] });
    return module;
  }

  /** Lists the globals that the module's finished code uses, and adds what that code needs. */
  finish(module: Module): void {
    for (const fn of module.functions) {
      fn.forEachInst((inst) => {
        inst.args = inst.args.map((arg) => (arg.op === op.global ? fn.global(this.shared(op.global.of(arg))) : arg));
        addNeedsOf(inst, module);
      });
    }
    module.globals = [...usedGlobals(module.functions)];
    markAliases(module.globals);
  }

  /** An entry point may have only one variable for each built-in. */
  private shared(global: Global): Global {
    const builtIn = annotationValue(global.decorations, Decoration.BuiltIn);
    if (builtIn === undefined || global.kind !== "variable") return global;
    if (!this.builtIns.has(builtIn)) this.builtIns.set(builtIn, global);
    if (this.builtIns.get(builtIn)!.type === global.type) return this.builtIns.get(builtIn)!;
    throw unsupported(`two shaders declare the built-in ${global.name ?? builtIn} with different types`);
  }

  private declare(buffer: AddedBuffer): Global {
    const binding = BINDINGS[buffer];
    if (this.ownPlaces.has(`${this.set} ${binding}`)) {
      throw badUsage(`the ${buffer} buffer would take binding ${binding} of set ${this.set}, which a shader uses`, {
        advice: "Choose another set.",
      });
    }
    const access = buffer === "tables" || buffer === "queue" ? [annotation(Decoration.NonWritable)] : [];
    const place = [annotation(Decoration.DescriptorSet, this.set), annotation(Decoration.Binding, binding)];
    return variable(StorageClass.StorageBuffer, blockOfWords(null, access), buffer, place);
  }
}

export function privateVariable(type: Type, name: string): Global {
  return variable(StorageClass.Private, type, name);
}

/** A driver may take two variables for different memory unless it is told that they are not. */
function markAliases(globals: readonly Global[]): void {
  const isMemory = (global: Global): boolean =>
    storageOf(global) === StorageClass.StorageBuffer || isStorageImage(global);
  const places = globals.filter(isMemory).map(placeOf);
  for (const global of globals.filter(isMemory)) {
    if (places.indexOf(placeOf(global)) === places.lastIndexOf(placeOf(global))) continue;
    const others = global.decorations.filter(({ kind }) => kind !== Decoration.Restrict && kind !== Decoration.Aliased);
    global.decorations = [...others, annotation(Decoration.Aliased)];
  }
}

function isStorageImage(global: Global): boolean {
  let type = global.kind === "variable" ? pointeeOf(global) : global.type;
  while (type.kind === "array") type = type.element;
  return type.kind === "image" && type.sampled === 2;
}

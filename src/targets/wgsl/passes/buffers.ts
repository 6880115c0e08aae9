/**
 * Declares buffers and workgroup memory as WGSL can. A variable keeps its type where WGSL lays that out the same way.
 * It becomes an array of words where it does not, where several variables share a binding, and where it has atomics,
 * which WGSL wants in the type. Coherent memory is made atomic too, as the only way to say so.
 *
 *   struct { float a[4] with stride 16 };  load a[i]      →      array<vec4u, 4>;  bitcast(load words[i].x)
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { extent } from "../../../ir/layout.js";
import { annotationValue, type Decorated, type Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { type Path, storageOf } from "../../../ir/pointers.js";
import { arrayType, memberType, type PointerType, pointeeOf, U32, vectorType } from "../../../ir/types.js";
import { Decoration, ExecutionModel, MemoryAccess, StorageClass } from "../../../spirv-binary/enums.js";
import { forEachAccess, isAtomic, rewriteAccesses } from "../../legalize/pointers.js";
import { slotOf } from "../../legalize/resource-arrays.js";
import { hasScalar, isNarrow, isWordOrBool } from "../../legalize/values.js";
import { WordMemory, type Words } from "../../legalize/word-memory.js";
import { wgslLayout } from "../layout.js";
import { callBuiltin, classOf, lacks, type Resource, type WgslModule, wgslOps } from "../module.js";
import { callAtomic, lowerAtomic } from "./atomics.js";

/** The variables that are views of one piece of memory. */
interface Memory {
  variables: Set<Global>;
  isWritten: boolean;
  isAtomic: boolean;
  /** In WGSL, a store to one component of a vector may write the others too. */
  storesComponents?: boolean;
}

/** Out of the way of the shader's own bindings, and the same for all stages. */
const PUSH_CONSTANTS = { group: 0, binding: 900 };

const SPACES: readonly number[] = [
  StorageClass.Uniform,
  StorageClass.StorageBuffer,
  StorageClass.PushConstant,
  StorageClass.Workgroup,
];

export function declareBuffers(wgsl: WgslModule): void {
  const asWords = new Map<Global | undefined, Global>();
  for (const memory of findMemories(wgsl)) {
    const [first] = memory.variables;
    const resource = storageOf(first!) === StorageClass.Workgroup ? undefined : resourceOf(wgsl, memory);
    const isAtomic = memory.isAtomic && resource?.kind !== "uniform" && resource?.kind !== "read-only-storage";
    const keepsType =
      memory.variables.size === 1 && !memory.isAtomic && !memory.storesComponents && hasWgslLayout(first!, resource);
    const declared = keepsType ? first! : wordsFor(wgsl, memory, resource);
    if (!keepsType) for (const variable of memory.variables) asWords.set(variable, declared);
    if (isAtomic) wgsl.atomics.add(declared);
    if (resource !== undefined) wgsl.resources.set(declared, resource);
  }
  for (const fn of wgsl.module.functions) {
    rewriteAccesses(fn, (inst, path, b) => {
      const words = asWords.get(path.global);
      if (words !== undefined) return accessWords(b, inst, path, words, wgsl.atomics.has(words));
      if (inst.op !== op.arrayLength) return undefined;
      return lengthOf(b, b.accessChain(inst.args[0]!, b.u32(op.arrayLength.of(inst)[0]!)));
    });
  }
}

function accessWords(b: Builder, inst: Inst, path: Path, words: Global, areAtomic: boolean): Inst | null {
  const array = b.fn.global(words);
  const atomic: Words["atomic"] = areAtomic ? (row, ...args) => callAtomic(b, row.name, ...args) : undefined;
  const memory = new WordMemory(b, { array, length: () => lengthOf(b, array), atomic });
  const isPlain = !isAtomic(inst) || (inst.op === op.atomicLoad && !areAtomic);
  return isPlain ? memory.access(inst, path) : lowerAtomic(b, inst, memory.pointerTo(path));
}

function lengthOf(b: Builder, array: Inst): Inst {
  return callBuiltin(b, wgslOps.wgslPure, "arrayLength", U32, [array]);
}

const has = ({ decorations }: Decorated, kind: number): boolean => annotationValue(decorations, kind) !== undefined;

function membersOf(variable: Global): Decorated[] {
  const type = pointeeOf(variable);
  return type.kind === "struct" ? type.members : [];
}

function isBlock(variable: Global): boolean {
  const type = pointeeOf(variable);
  return type.kind === "struct" && has(type, Decoration.Block);
}

const SYNCHRONIZING = MemoryAccess.Volatile | MemoryAccess.MakePointerAvailable | MemoryAccess.MakePointerVisible;

export function isCoherentAccess(access: Inst, variable: Global): boolean {
  if (storageOf(variable) === StorageClass.Workgroup) return false;
  const flags = access.op === op.load || access.op === op.store ? (op.load.of(access)?.[0] ?? 0) : 0;
  const isCoherent = (part: Decorated): boolean => has(part, Decoration.Coherent) || has(part, Decoration.Volatile);
  return (flags & SYNCHRONIZING) !== 0 || isCoherent(variable) || membersOf(variable).some(isCoherent);
}

function findMemories({ module }: WgslModule): Iterable<Memory> {
  const memories = new Map<Global | string, Memory>();
  for (const { func, model } of module.entryPoints) {
    forEachAccess(func, (access, { global }) => {
      if (global === undefined || !SPACES.includes(storageOf(global))) return;
      const isShared = storageOf(global) === StorageClass.Workgroup;
      if (!isShared && pointeeOf(global).kind === "array")
        throw lacks("arrays of buffers that are indexed as the shader runs", access);
      const { group, binding } = slotOf(global);
      const key = isShared ? (isBlock(global) ? "workgroup blocks" : global) : `${group} ${binding} ${classOf(global)}`;
      const memory = memories.get(key) ?? { variables: new Set(), isWritten: false, isAtomic: false };
      memories.set(key, memory);
      memory.variables.add(global);
      const writes = access.op === op.store || (isAtomic(access) && access.op !== op.atomicLoad);
      if (writes && model === ExecutionModel.Vertex) throw lacks("vertex shaders that write to buffers", access);
      const writesPartOfWord = access.op === op.store && hasScalar(access.args[1]!.type, isNarrow);
      memory.isWritten ||= writes;
      memory.storesComponents ||= writes && isShared && module.source === null && !isWholeElement(access, global);
      // No other dispatch runs beside this one, so a store needs to be coherent only for a load that is.
      memory.isAtomic ||= isAtomic(access) || writesPartOfWord || (!writes && isCoherentAccess(access, global));
    });
  }
  return memories.values();
}

function isWholeElement(store: Inst, array: Global): boolean {
  return memberType(pointeeOf(array), 0) === (store.args[0]!.type as PointerType).pointee;
}

function resourceOf(wgsl: WgslModule, { variables, isWritten }: Memory): Resource {
  const [first] = variables;
  if (storageOf(first!) === StorageClass.PushConstant) {
    return { ...wgsl.newSlot(PUSH_CONSTANTS), kind: "uniform", replaces: "push-constants" };
  }
  if (classOf(first!) === "uniform") {
    return { ...wgsl.placeOf(first!, "uniform"), kind: "uniform" };
  }
  const isReadOnly = (variable: Global): boolean =>
    has(variable, Decoration.NonWritable) || membersOf(variable).every((member) => has(member, Decoration.NonWritable));
  const hasVertexStage = wgsl.module.entryPoints.some(({ model }) => model === ExecutionModel.Vertex);
  const readsOnly = !isWritten && (hasVertexStage || [...variables].every(isReadOnly));
  return { ...wgsl.placeOf(first!, "storage"), kind: readsOnly ? "read-only-storage" : "storage" };
}

function hasWgslLayout(variable: Global, resource: Resource | undefined): boolean {
  const type = pointeeOf(variable);
  if (resource === undefined) return !hasScalar(type, (scalar) => !isWordOrBool(scalar));
  return wgslLayout({ type }, resource.kind === "uniform") !== undefined;
}

function wordsFor({ module }: WgslModule, { variables }: Memory, resource: Resource | undefined): Global {
  const [{ name }] = [...variables] as [Global];
  const bytes = Math.max(...[...variables].map((variable) => extent({ type: pointeeOf(variable) })));
  if (resource === undefined)
    return module.addVariable(StorageClass.Workgroup, arrayType(U32, Math.ceil(bytes / 4)), name);
  if (resource.kind !== "uniform") return module.addVariable(StorageClass.StorageBuffer, arrayType(U32, null), name);
  return module.addVariable(StorageClass.Uniform, arrayType(vectorType(U32, 4), Math.ceil(bytes / 16)), name);
}

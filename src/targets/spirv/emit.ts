/** The SPIR-V back end: a structured module in, words out. It rewrites nothing. */

import type { Func } from "../../ir/func.js";
import type { EntryPoint, Global, Module } from "../../ir/module.js";
import { type PointerType, structType, type Type } from "../../ir/types.js";
import { AddressingModel, Capability, MemoryModel, SpvOp, StorageClass } from "../../spirv-binary/enums.js";
import { encodeString, HEADER_WORDS, MAGIC, MAX_ID_BOUND, versionWord } from "../../spirv-binary/words.js";
import { pastLimit } from "../../support/errors.js";
import { concatMap } from "../../support/lists.js";
import { Declarations } from "./declarations.js";
import { emitFunction, type ModuleContext, type Uses } from "./functions.js";
import { Requirements } from "./requirements.js";
import { Sections } from "./section.js";

/** The version of Vulkan 1.2. Under 1.6 a driver may vary the subgroup size of a pipeline that pins none. */
const GUEST_VERSION = versionWord(1, 5);

/** Tools that have registered no number with Khronos use 0. */
const GENERATOR = 0;

export interface SpirvOutput {
  words: Uint32Array;
  capabilities: ReadonlySet<number>;
  extensions: ReadonlySet<string>;
  /** The variables that some instruction uses, in the order of their declarations. */
  variables: Global[];
  /** Where asked for: from the index of a word in `words` on, the code comes from this offset in the input. */
  origins: Map<number, number>;
}

export function emitSpirv(module: Module, options: { origins?: boolean } = {}): SpirvOutput {
  const version = module.source?.version ?? GUEST_VERSION;
  const out = new Sections();
  const needs = new Requirements(module, version);
  const declarations = new Declarations(module, out, needs);
  const traced: [word: number, offset: number][] = [];
  const trace: ModuleContext["trace"] = options.origins ? (word, offset) => traced.push([word, offset]) : null;
  const context = { module, out, declarations, needs, productType: productTypes(), trace };

  for (const entry of module.entryPoints) needs.enumerant("ExecutionModel", entry.model);
  declareGlobals(module, declarations);
  const uses = new Map<Func, Uses>();
  const imported = module.functions.filter((fn) => fn.blocks.length === 0);
  const defined = module.functions.filter((fn) => fn.blocks.length > 0);
  for (const fn of imported.concat(defined)) uses.set(fn, emitFunction(fn, context));
  for (const global of module.source?.trailer ?? []) declarations.global(global, out.code);
  for (const entry of module.entryPoints) emitEntryPoint(entry, interfaceOf(entry, uses, version), context);
  emitRequirements(context);

  const words = assemble(out, version);
  const codeStart = words.length - out.code.length;
  const origins = new Map(traced.map(([word, offset]) => [codeStart + word, offset]));
  const used = new Set(concatMap([...uses.values()], ({ globals }) => globals));
  const variables = module.globals.filter((global) => global.kind === "variable" && used.has(global));
  return { words, capabilities: needs.capabilities, extensions: needs.extensions, variables, origins };
}

function productTypes(): (half: Type) => Type {
  const types = new Map<Type, Type>();
  return (half) => {
    const member = { type: half, name: null, decorations: [] };
    if (!types.has(half)) types.set(half, structType([member, member]));
    return types.get(half)!;
  };
}

/** All that SPIR-V input declared survives. A guest's variables and constants are declared only when used. */
function declareGlobals({ globals, source }: Module, declarations: Declarations): void {
  for (const global of globals) {
    if (source !== null || global.kind === "opaque") declarations.global(global);
  }
  for (const type of source?.types ?? []) declarations.type(type);
}

/** Before SPIR-V 1.4 an interface lists inputs and outputs alone; since then, every variable that the entry reaches. */
function interfaceOf(entry: EntryPoint, uses: Map<Func, Uses>, version: number): Set<Global> {
  const variables = new Set(entry.interface);
  const reached = new Set([entry.func]);
  for (const fn of reached) {
    const { globals, callees } = uses.get(fn)!;
    for (const callee of callees) reached.add(callee);
    for (const global of globals) {
      if (global.kind !== "variable") continue;
      const { storage } = global.type as PointerType;
      const isStageVariable = storage === StorageClass.Input || storage === StorageClass.Output;
      if (isStageVariable || version >= versionWord(1, 4)) variables.add(global);
    }
  }
  return variables;
}

function emitEntryPoint(entry: EntryPoint, variables: Set<Global>, context: ModuleContext): void {
  const { module, out, declarations, needs } = context;
  const id = declarations.operand(entry.func);
  const ids = declarations.operands([...variables]);
  out.entryPoints.add(SpvOp.EntryPoint, [entry.model, id, ...encodeString(entry.name), ...ids]);
  // Modes belong to the function, which several entry points may share.
  if (module.entryPoints.find((other) => other.func === entry.func) !== entry) return;
  for (const { kind, operands, opcode } of entry.modes) {
    needs.mode(kind);
    out.modes.add(opcode ?? SpvOp.ExecutionMode, [id, kind, ...declarations.operands(operands)]);
  }
}

function emitRequirements({ module, out, needs }: ModuleContext): void {
  for (const capability of needs.capabilities) out.requirements.add(SpvOp.Capability, [capability]);
  for (const extension of needs.extensions) out.requirements.add(SpvOp.Extension, encodeString(extension));
  const stated = module.source?.addressingModel ?? AddressingModel.Logical;
  const hasAddresses = needs.capabilities.has(Capability.PhysicalStorageBufferAddresses);
  const addressing =
    hasAddresses && stated === AddressingModel.Logical ? AddressingModel.PhysicalStorageBuffer64 : stated;
  const model = needs.capabilities.has(Capability.VulkanMemoryModel) ? MemoryModel.Vulkan : MemoryModel.GLSL450;
  out.memoryModel.add(SpvOp.MemoryModel, [addressing, module.source?.memoryModel ?? model]);
}

function assemble(out: Sections, version: number): Uint32Array {
  if (out.bound > MAX_ID_BOUND) throw pastLimit(`the output needs ${out.bound} ids, and SPIR-V allows ${MAX_ID_BOUND}`);
  const sections = out.inOrder;
  const words = new Uint32Array(sections.reduce((sum, section) => sum + section.length, HEADER_WORDS));
  words.set([MAGIC, version, GENERATOR, out.bound, 0]);
  let at = HEADER_WORDS;
  for (const section of sections) {
    section.copyTo(words, at);
    at += section.length;
  }
  return words;
}

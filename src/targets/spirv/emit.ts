/** The SPIR-V back end: a structured module in, words out. It rewrites nothing. */

import type { Func } from "../../ir/func.js";
import type { EntryPoint, Global, Module } from "../../ir/module.js";
import { structType, type Type } from "../../ir/types.js";
import { AddressingModel, Capability, MemoryModel, SpvOp } from "../../spirv-binary/enums.js";
import { encodeString, HEADER_WORDS, MAGIC, MAX_ID_BOUND, versionWord } from "../../spirv-binary/words.js";
import { pastLimit } from "../../support/errors.js";
import { Declarations } from "./declarations.js";
import { emitFunction, type ModuleContext } from "./functions.js";
import { type EntryUse, isStageVariable, type Survey, useOf } from "./needs/survey.js";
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
  /** By entry point. */
  uses: EntryUse[];
  /** Where asked for: from the index of a word in `words` on, the code comes from this offset in the input. */
  origins: Map<number, number>;
}

export function emitSpirv(module: Module, options: { origins?: boolean; version?: number } = {}): SpirvOutput {
  const version = module.source?.version ?? options.version ?? GUEST_VERSION;
  const out = new Sections(module.functions.reduce((sum, fn) => sum + 2 * fn.idBound, 64));
  const needs = new Requirements(module, version);
  const declarations = new Declarations(module, out, needs);
  const traced: [word: number, offset: number][] = [];
  const trace: ModuleContext["trace"] = options.origins ? (word, offset) => traced.push([word, offset]) : null;
  const context = { module, out, declarations, needs, productType: productTypes(), trace };

  for (const entry of module.entryPoints) needs.enumerant("ExecutionModel", entry.model);
  declareGlobals(module, declarations);
  const surveys = new Map<Func, Survey>();
  for (const fn of module.functions) if (fn.blocks.length === 0) surveys.set(fn, emitFunction(fn, context));
  for (const fn of module.functions) if (fn.blocks.length > 0) surveys.set(fn, emitFunction(fn, context));
  for (const global of module.source?.trailer ?? []) declarations.global(global, out.code);
  const uses = module.entryPoints.map((entry) => useOf(entry, surveys));
  const withModes = new Set<Func>();
  for (const use of uses) {
    emitEntryPoint(use.entry, interfaceOf(use, version), context);
    // Modes belong to the function, which several entry points may share.
    if (!withModes.has(use.entry.func)) emitModes(use.entry, context);
    withModes.add(use.entry.func);
  }
  emitRequirements(context);

  const words = assemble(out, version);
  const codeStart = words.length - out.code.length;
  const origins = new Map(traced.map(([word, offset]) => [codeStart + word, offset]));
  const used = new Set<Global>();
  for (const survey of surveys.values()) for (const variable of survey.variables) used.add(variable);
  const variables = module.globals.filter((global) => used.has(global));
  return { words, capabilities: needs.capabilities, extensions: needs.extensions, variables, uses, origins };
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
function interfaceOf({ entry, survey }: EntryUse, version: number): Global[] {
  const reached = version >= versionWord(1, 4) ? survey.variables : survey.variables.filter(isStageVariable);
  return entry.interface.length === 0 ? reached : [...new Set(entry.interface.concat(reached))];
}

function emitEntryPoint(entry: EntryPoint, variables: readonly Global[], { out, declarations }: ModuleContext): void {
  const id = declarations.operand(entry.func);
  out.entryPoints.add(SpvOp.EntryPoint, [entry.model, id], encodeString(entry.name), declarations.operands(variables));
}

function emitModes(entry: EntryPoint, { out, declarations, needs }: ModuleContext): void {
  const id = declarations.operand(entry.func);
  for (const { kind, operands, opcode } of entry.modes) {
    needs.mode(kind);
    out.modes.add(opcode ?? SpvOp.ExecutionMode, [id, kind], declarations.operands(operands));
  }
}

function emitRequirements({ module, out, needs }: ModuleContext): void {
  for (const capability of needs.capabilities) out.requirements.addWord(SpvOp.Capability, capability);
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

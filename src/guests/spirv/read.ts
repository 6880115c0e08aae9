/** The SPIR-V front end. Whatever the IR does not model travels through it as opaque types, globals and operations. */

import { Func } from "../../ir/func.js";
import { type Decorated, Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { VOID } from "../../ir/types.js";
import { type Instruction, malformed, placeOf, readBinary } from "../../spirv-binary/binary.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { classOf, opcodeName } from "../../spirv-binary/grammar.js";
import { decodeString, stringEnd } from "../../spirv-binary/words.js";
import { badInput, unsupported } from "../../support/errors.js";
import { undecorated } from "./annotations.js";
import { readFunction } from "./functions.js";
import { GlobalReader } from "./globals.js";
import { ModuleScope } from "./scope.js";
import { TypeReader } from "./types.js";

/** A module's instructions, sorted by when they are read. */
interface Parts {
  memoryModel?: Instruction;
  entryPoints: Instruction[];
  modes: Instruction[];
  declarations: Instruction[];
  /** Each with the OpLine before it, if any. */
  functions: Instruction[][];
  trailer: Instruction[];
}

export function readSpirv(bytes: Uint8Array): Module {
  const scope = new ModuleScope(readBinary(bytes));
  const { module } = scope;
  const parts = sortInstructions(scope);
  if (parts.memoryModel === undefined) {
    const end = scope.binary.words.length;
    throw badInput(`the module ends at word ${end} without an OpMemoryModel`, { offset: 4 * end });
  }
  module.source = {
    version: scope.binary.version,
    addressingModel: scope.word(parts.memoryModel, 0),
    memoryModel: scope.word(parts.memoryModel, 1),
    types: [],
    typeAnnotations: new Map(),
    trailer: [],
  };
  const types = new TypeReader(scope);
  const globals = new GlobalReader(scope);
  for (const instruction of parts.declarations) {
    if (scope.takeLine(instruction)) continue;
    if (declaresType(instruction)) types.read(instruction);
    else globals.read(instruction, module.globals);
  }
  for (const instructions of parts.functions) readFunction(scope, instructions);
  for (const fn of module.functions) checkCalls(scope, fn);
  for (const instruction of parts.trailer) globals.read(instruction, module.source.trailer);
  for (const instruction of parts.entryPoints) readEntryPoint(scope, instruction);
  for (const instruction of parts.modes) readMode(scope, instruction);
  annotateDeclarations(scope);
  return module;
}

function declaresType({ opcode, type }: Instruction): boolean {
  return type === 0 && opcodeName(opcode).startsWith("OpType");
}

function sortInstructions(scope: ModuleScope): Parts {
  const parts: Parts = { entryPoints: [], modes: [], declarations: [], functions: [], trailer: [] };
  let body: Instruction[] | null = null;
  let lines: Instruction[] = [];
  for (const instruction of scope.binary.instructions) {
    const { opcode } = instruction;
    if (opcode === SpvOp.Function) {
      if (body !== null) throw malformed(instruction, "lies inside another function");
      body = [...lines, instruction];
      lines = [];
      parts.functions.push(body);
      declareFunction(scope, instruction);
    } else if (body !== null) {
      body.push(instruction);
      if (opcode === SpvOp.FunctionEnd) body = null;
    } else if (parts.functions.length > 0 && (opcode === SpvOp.Line || opcode === SpvOp.NoLine)) {
      lines.push(instruction);
    } else if (!scope.annotations.take(instruction)) {
      sortOutsideFunctions(scope, instruction, parts);
    }
  }
  if (body !== null) throw malformed(body.at(-1)!, "ends the module in the middle of a function");
  return parts;
}

function declareFunction(scope: ModuleScope, instruction: Instruction): void {
  const fn = new Func(null);
  scope.declared[instruction.result] = fn;
  scope.module.functions.push(fn);
}

function sortOutsideFunctions(scope: ModuleScope, instruction: Instruction, parts: Parts): void {
  switch (instruction.opcode) {
    case SpvOp.Nop:
      return;
    case SpvOp.Capability:
      scope.module.capabilities.add(scope.word(instruction, 0));
      return;
    case SpvOp.Extension:
      scope.module.extensions.add(decodeString(scope.binary.words, instruction.operands));
      return;
    case SpvOp.MemoryModel:
      parts.memoryModel = instruction;
      return;
    case SpvOp.EntryPoint:
      parts.entryPoints.push(instruction);
      return;
    case SpvOp.ExecutionMode:
    case SpvOp.ExecutionModeId:
      parts.modes.push(instruction);
      return;
    case SpvOp.ExtInst:
    case SpvOp.ExtInstWithForwardRefsKHR:
      // Debug information may refer to what comes later.
      scope.declared[instruction.result] = new Global("opaque", VOID);
      (parts.functions.length > 0 ? parts.trailer : parts.declarations).push(instruction);
      return;
    default:
      checkDeclaration(instruction, parts);
      parts.declarations.push(instruction);
  }
}

const OUTSIDE_FUNCTIONS = new Set([
  "Debug",
  "Extension",
  "Type-Declaration",
  "Constant-Creation",
  "Reserved",
  "@exclude",
]);

function checkDeclaration(instruction: Instruction, parts: Parts): void {
  const { opcode } = instruction;
  const name = opcodeName(opcode);
  if (classOf(opcode) === "Graph" || /ContinuedINTEL$|^OpConditional/.test(name)) {
    throw unsupported(
      `${name} changes the layout of a module in a way that wavelift cannot keep`,
      placeOf(instruction),
    );
  }
  const isValue = opcode === SpvOp.Variable || opcode === SpvOp.UntypedVariableKHR || opcode === SpvOp.Undef;
  if (parts.functions.length > 0 || !(isValue || OUTSIDE_FUNCTIONS.has(classOf(opcode)!))) {
    throw malformed(instruction, "is out of place");
  }
}

function checkCalls({ binary }: ModuleScope, fn: Func): void {
  fn.forEachInst((inst) => {
    if (inst.op !== op.call || inst.args.length === op.call.of(inst).parameters.length) return;
    const call = binary.instructions.find(({ start }) => 4 * start === inst.offset)!;
    throw malformed(call, "passes the wrong number of arguments");
  });
}

function readEntryPoint(scope: ModuleScope, instruction: Instruction): void {
  const { words } = scope.binary;
  const ids = words.subarray(stringEnd(words, instruction.operands + 2, instruction.end), instruction.end);
  scope.module.entryPoints.push({
    name: decodeString(words, instruction.operands + 2),
    model: scope.word(instruction, 0),
    func: scope.func(scope.word(instruction, 1), instruction),
    modes: [],
    interface: [...ids].map((id) => scope.global(id, instruction)),
  });
}

function readMode(scope: ModuleScope, instruction: Instruction): void {
  const fn = scope.func(scope.word(instruction, 0), instruction);
  const entries = scope.module.entryPoints.filter((entry) => entry.func === fn);
  if (entries.length === 0) throw malformed(instruction, "is about a function that is no entry point");
  const mode = { kind: scope.word(instruction, 1), operands: scope.operands(instruction, instruction.operands + 2) };
  const { opcode } = instruction;
  for (const entry of entries) entry.modes.push(opcode === SpvOp.ExecutionMode ? mode : { ...mode, opcode });
}

/** Last of all, since a decoration's operands may be constants that are declared after its target. */
function annotateDeclarations({ declared, annotations, module, operands }: ModuleScope): void {
  for (let id = 1; id < declared.length; id++) {
    const thing = declared[id];
    if (thing === undefined || !annotations.has(id)) continue;
    if ("decorations" in thing) annotations.apply<Decorated>(id, thing, operands);
    else module.source!.typeAnnotations.set(thing, annotations.apply(id, undecorated(), operands));
  }
}

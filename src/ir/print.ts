/**
 * Prints the IR as text, which `parse.ts` reads back. docs/ir.md describes the form.
 *
 *   func &main() -> void {
 *   b0:
 *     %1: u32 = load @index
 *     %2: bool = ult %1, 64 at 0x10
 *     branch %2 -> b1, b2
 */
import { Capability, ExecutionMode, ExecutionModel } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import type { Func } from "./func.js";
import { type Block, type Inst, InstFlag, NO_OFFSET, resolve } from "./inst.js";
import type { EntryPoint, Global, Module } from "./module.js";
import { coreOps, isLeaf } from "./ops/core.js";
import { Names, type NominalType } from "./text/names.js";
import { spellAnnotations, spellConstant, spellData, spellDecorated, spellType } from "./text/spell.js";
import { type ScalarType, type Type, VOID } from "./types.js";

export interface PrintOptions {
  /** Numbers values in the order of their definitions, instead of by id, so that equal IR gives equal text. */
  renumber?: boolean;
}

export function printModule(module: Module, options: PrintOptions = {}): string {
  const names = new Names();
  const head = module.waveSize === 0 ? [] : [`wave ${module.waveSize}`];
  if (module.sharedBytes > 0) head.push(`shared ${module.sharedBytes}`);
  if (module.scratchBytes > 0) head.push(`scratch ${module.scratchBytes}`);
  for (const capability of module.capabilities) head.push(`capability ${nameOf(Capability, capability)}`);
  for (const extension of module.extensions) head.push(`extension ${JSON.stringify(extension)}`);
  const globals = module.globals.map((global) => printGlobal(global, names));
  const entryPoints = module.entryPoints.map((entry) => printEntryPoint(entry, names));
  const functions = module.functions.map((fn) => new FunctionPrinter(names, options).print(fn));
  // Declaring one type may name more, which join the list while it is walked.
  for (const type of names.types) head.push(printNominalType(type, names));
  const declarations = [...head, ...globals, ...entryPoints].join("\n");
  return `${[declarations, ...functions].filter((part) => part !== "").join("\n\n")}\n`;
}

export function printInst(inst: Inst): string {
  const printer = new FunctionPrinter(new Names(), {});
  return isLeaf(inst.op) ? printer.operand(inst) : printer.instruction(inst);
}

export function printType(type: Type): string {
  return spellType(type, new Names());
}

function printNominalType(type: NominalType, names: Names): string {
  const name = names.of(type);
  const decorated = spellDecorated(type, name, names);
  if (type.kind === "opaque") return `${name} = opaque ${type.opcode} ${spellData(type.operands, names)}${decorated}`;
  if (type.kind === "array") {
    const count = type.count === null ? "" : `, ${spellData(type.count, names)}`;
    return `${name} = array<${spellType(type.element, names)}${count}>${decorated}`;
  }
  const members = type.members.map((member) => `${spellType(member.type, names)}${spellDecorated(member, "", names)}`);
  return `${name} = struct {${members.join(", ")}}${decorated}`;
}

function printGlobal(global: Global, names: Names): string {
  const name = names.of(global);
  let text = `${name}: ${spellType(global.type, names)} = ${global.kind}`;
  if (global.kind === "constant") text += ` ${spellData(global.value, names)}`;
  if (global.kind === "opaque") text += ` ${global.opcode} ${spellData(global.operands, names)}`;
  if (global.initializer !== null) text += ` from ${names.of(global.initializer)}`;
  return text + spellDecorated(global, name, names);
}

function printEntryPoint(entry: EntryPoint, names: Names): string {
  const head = `entry ${nameOf(ExecutionModel, entry.model)} ${JSON.stringify(entry.name)} ${names.of(entry.func)}`;
  const variables = entry.interface.length === 0 ? "" : ` with ${spellData(entry.interface, names)}`;
  return `${head}${spellAnnotations(entry.modes, ExecutionMode, names)}${variables}`;
}

const label = (block: Block | undefined): string => `b${block?.id ?? "?"}`;

class FunctionPrinter {
  private readonly numbers = new Map<Inst, number>();

  constructor(
    private readonly names: Names,
    private readonly options: PrintOptions,
  ) {}

  print(fn: Func): string {
    if (this.options.renumber) this.renumber(fn);
    const lines = [`${this.signature(fn)} {`];
    for (const variable of this.variablesOf(fn)) lines.push(`  ${variable}`);
    for (const block of fn.blocks) {
      lines.push(this.blockHead(block));
      for (const inst of [...block.phis, ...block.insts]) lines.push(`  ${this.instruction(inst)}`);
      if (block.terminator) lines.push(`  ${this.instruction(block.terminator, block.successors)}`);
    }
    return `${lines.join("\n")}\n}`;
  }

  instruction(inst: Inst, targets: readonly Block[] = []): string {
    let text = inst.type === VOID ? "" : `${this.definition(inst)} = `;
    text += inst.op.name;
    if (inst.data !== null && inst.data !== undefined) text += `<${spellData(inst.data, this.names)}>`;
    const operands = inst.args.map((arg) => this.operand(arg));
    if (inst.op === coreOps.phi) {
      // In the order of the blocks, since that of the predecessors is an accident of how the graph was built.
      const sources = operands.map((operand, index) => ({ operand, from: inst.block?.predecessors[index] }));
      sources.sort((a, b) => (a.from?.id ?? 0) - (b.from?.id ?? 0));
      text += sources.map(({ operand, from }) => ` ${label(from)} ${operand}`).join(",");
    } else if (operands.length > 0) text += ` ${operands.join(", ")}`;
    if (targets.length > 0) text += ` -> ${targets.map(label).join(", ")}`;
    return text + this.attributes(inst);
  }

  operand(arg: Inst | undefined): string {
    if (!arg) return "?";
    const inst = resolve(arg);
    if (inst.op === coreOps.constant) {
      return spellConstant(inst.type as ScalarType, coreOps.constant.of(inst), this.names);
    }
    if (inst.op === coreOps.global) return this.names.of(coreOps.global.of(inst));
    if (inst.op === coreOps.undef || inst.op === coreOps.zero) {
      return `${inst.op.name}:${spellType(inst.type, this.names)}`;
    }
    return `%${this.numbers.get(inst) ?? inst.id}`;
  }

  private renumber(fn: Func): void {
    const number = (inst: Inst): void => {
      if (inst.type !== VOID) this.numbers.set(inst, this.numbers.size);
    };
    fn.parameters.forEach(number);
    fn.forEachInst(number);
  }

  private signature(fn: Func): string {
    const name = this.names.of(fn);
    const parameters = fn.parameters.map((parameter) => this.definition(parameter) + this.attributes(parameter));
    const control = fn.control === 0 ? "" : ` control ${fn.control}`;
    const decorated = spellDecorated(fn, name, this.names);
    return `func ${name}(${parameters.join(", ")}) -> ${spellType(fn.returnType, this.names)}${control}${decorated}`;
  }

  /** Declarations of the variables that are still read or written. */
  private variablesOf(fn: Func): string[] {
    const used = new Set<unknown>();
    fn.forEachInst((inst) => used.add(inst.data));
    return fn.variables
      .filter((variable) => used.has(variable))
      .map((variable) => {
        const declaration = `var ${this.names.of(variable)}: ${spellType(variable.type, this.names)}`;
        return variable.perLane ? `${declaration} !PerLane` : declaration;
      });
  }

  private blockHead(block: Block): string {
    let text = `${label(block)}:`;
    if (block.merge !== null) text += ` merge ${label(block.merge)}`;
    if (block.continueTarget !== null) text += ` continue ${label(block.continueTarget)}`;
    if (block.control !== null) text += ` control ${spellData(block.control, this.names)}`;
    return block.name === null ? text : `${text} ${JSON.stringify(block.name)}`;
  }

  private definition(inst: Inst): string {
    return `${this.operand(inst)}: ${spellType(inst.type, this.names)}`;
  }

  private attributes(inst: Inst): string {
    let text = "";
    for (const [name, flag] of Object.entries(InstFlag)) {
      if (inst.flags & flag) text += ` !${name}`;
    }
    if (inst.offset !== NO_OFFSET) text += ` at 0x${inst.offset.toString(16)}`;
    return inst.decorated === null ? text : `${text} as${spellDecorated(inst.decorated, "", this.names)}`;
  }
}

/** What the ids outside functions stand for, while a module is read. */
import { Func } from "../../ir/func.js";
import { Global, Module, type Operand } from "../../ir/module.js";
import type { SourceLine } from "../../ir/source.js";
import type { Type } from "../../ir/types.js";
import { type Binary, type Instruction, malformed } from "../../spirv-binary/binary.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { Role } from "../../spirv-binary/grammar.js";
import { Annotations, type OperandReader } from "./annotations.js";

export type Declared = Type | Global | Func;

export class ModuleScope {
  readonly module = new Module();
  readonly annotations: Annotations;
  /** By id. Functions, and others that may be named before their definition, are here from the start. */
  readonly declared: (Declared | undefined)[];
  /** The OpLine in force. */
  line: SourceLine | undefined;
  /** Plain constants, which join `Module.globals` only once something refers to them as globals. */
  readonly unlisted = new Set<Global>();

  constructor(readonly binary: Binary) {
    this.annotations = new Annotations(binary);
    this.declared = new Array(binary.bound).fill(undefined);
  }

  /** An instruction's operand, counting from the first after its result. */
  word(instruction: Instruction, index: number): number {
    return this.binary.words[instruction.operands + index]!;
  }

  lookUp(id: number, user: Instruction): Declared {
    const thing = this.declared[id];
    if (thing === undefined) throw malformed(user, `uses %${id}, which is not defined at that point`);
    return thing;
  }

  type(id: number, user: Instruction): Type {
    const thing = this.lookUp(id, user);
    if (thing instanceof Global || thing instanceof Func) throw malformed(user, `takes %${id} for a type`);
    return thing;
  }

  global(id: number, user: Instruction): Global {
    const thing = this.lookUp(id, user);
    if (!(thing instanceof Global)) throw malformed(user, `takes %${id} for a value`);
    return thing;
  }

  func(id: number, user: Instruction): Func {
    const thing = this.lookUp(id, user);
    if (!(thing instanceof Func)) throw malformed(user, `takes %${id} for a function`);
    return thing;
  }

  /** Notes that something keeps a reference to a global. */
  list(global: Global): Global {
    if (this.unlisted.delete(global)) this.module.globals.push(global);
    return global;
  }

  readonly operands: OperandReader = (instruction, from) => {
    const { words, roles } = this.binary;
    const operands: Operand[] = [];
    for (let at = from; at < instruction.end; at++) {
      const operand = roles[at] === Role.Id ? this.lookUp(words[at]!, instruction) : words[at]!;
      operands.push(operand instanceof Global ? this.list(operand) : operand);
    }
    return operands;
  };

  /** Takes the instruction if it is an OpLine or an OpNoLine. */
  takeLine(instruction: Instruction): boolean {
    if (instruction.opcode === SpvOp.Line) {
      const file = this.global(this.word(instruction, 0), instruction);
      if (file.opcode !== SpvOp.String) throw malformed(instruction, "names no OpString");
      this.line = { file, line: this.word(instruction, 1), column: this.word(instruction, 2) };
    } else if (instruction.opcode === SpvOp.NoLine) {
      this.line = undefined;
    }
    return instruction.opcode === SpvOp.Line || instruction.opcode === SpvOp.NoLine;
  }

  noteLine(key: number | Global | Func): void {
    if (this.line !== undefined) this.module.lines.set(key, this.line);
  }
}

/** Emits one structured function. Its blocks are already in their final order, with their merges. */

import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag, NO_OFFSET } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { ALL_OPS, type Literals, MAX_OPS, OpSet } from "../../ir/op.js";
import { isOpaque, type OpaqueInstruction, opaqueOpcode } from "../../ir/ops/core.js";
import { op } from "../../ir/ops/index.js";
import type { SourceLine } from "../../ir/source.js";
import { type ScalarType, type Type, U32, VOID, vectorType } from "../../ir/types.js";
import { Decoration, SpvOp } from "../../spirv-binary/enums.js";
import { isContractible, operandsOf, Role } from "../../spirv-binary/grammar.js";
import { bug } from "../../support/errors.js";
import { byteTable, intTable } from "../../support/tables.js";
import { type Declarations, literalWords } from "./declarations.js";
import { Survey } from "./needs/survey.js";
import type { Requirements } from "./requirements.js";
import type { Section, Sections } from "./section.js";

/** What the functions of one module share while they are emitted. */
export interface ModuleContext {
  readonly module: Module;
  readonly out: Sections;
  readonly declarations: Declarations;
  readonly needs: Requirements;
  /** The structs that hold both halves of a product, by the type of a half. */
  readonly productType: (half: Type) => Type;
  /** Told of each instruction's place in `out.code` and its offset in the input. */
  readonly trace: ((word: number, offset: number) => void) | null;
}

const NO_CONTROL: Literals = [0];
const PLAIN = 1;
const WATCHED = 2;
const VARIABLES = new OpSet([op.local, ...ALL_OPS.filter((row) => row.name.startsWith("opaque"))]);

export function emitFunction(fn: Func, context: ModuleContext): Survey {
  return new FunctionEmitter(fn, context).emit();
}

class FunctionEmitter {
  private readonly ids: Int32Array;
  private readonly firstLabel: number;
  private readonly code: Section;
  private readonly declarations: Declarations;
  private readonly survey = new Survey();
  /** By `Op.index`: whether it has been met, and whether each of its instructions is looked at. */
  private readonly met = byteTable(MAX_OPS);
  /** Whether the places of instructions are wanted. */
  private readonly locates: boolean;
  private readonly hasLines: boolean;
  private line: SourceLine | undefined;
  private glslSet = 0;

  constructor(
    private readonly fn: Func,
    private readonly context: ModuleContext,
  ) {
    this.ids = intTable(fn.idBound);
    this.code = context.out.code;
    this.declarations = context.declarations;
    this.hasLines = context.module.lines.size > 0;
    this.locates = this.hasLines || context.trace !== null;
    this.firstLabel = context.out.bound;
    context.out.bound += fn.blocks.length;
  }

  emit(): Survey {
    const { fn, code, declarations } = this;
    const id = declarations.operand(fn);
    declarations.annotate(id, fn);
    this.moveToLine(this.context.module.lines.get(fn));
    code.add(SpvOp.Function, [declarations.type(fn.returnType), id, fn.control, declarations.functionType(fn)]);
    for (const parameter of fn.parameters) {
      this.beginResult(SpvOp.FunctionParameter, parameter);
      code.end();
    }
    for (const block of fn.blocks) this.block(block);
    code.add(SpvOp.FunctionEnd, []);
    return this.survey;
  }

  private label(block: Block): number {
    return this.firstLabel + block.id;
  }

  private value(inst: Inst): number {
    let id = this.ids[inst.id]!;
    if (id === 0) {
      id = this.firstMention(inst);
      this.ids[inst.id] = id;
    }
    return id;
  }

  private firstMention(inst: Inst): number {
    if (inst.block !== null) return this.context.out.newId();
    if (inst.op === op.constant) return this.declarations.scalar(inst.type as ScalarType, op.constant.of(inst));
    if (inst.op === op.undef) return this.declarations.undef(inst.type);
    if (inst.op === op.zero) return this.declarations.zero(inst.type);
    if (inst.op !== op.global) return this.context.out.newId();
    const global = op.global.of(inst);
    if (global.kind === "variable") this.survey.variables.push(global);
    return this.declarations.operand(global);
  }

  private block(block: Block): void {
    this.context.trace?.(this.code.length, NO_OFFSET);
    this.code.addWord(SpvOp.Label, this.label(block));
    if (block.name !== null) this.declarations.annotate(this.label(block), { name: block.name, decorations: [] });
    for (const phi of block.phis) this.phi(phi, block);
    if (block.id === 0 && this.fn.mayHave(VARIABLES)) {
      for (const inst of block.insts) if (isVariable(inst)) this.instruction(inst);
      for (const inst of block.insts) if (!isVariable(inst)) this.instruction(inst);
    } else {
      for (const inst of block.insts) this.instruction(inst);
    }
    this.terminator(block);
    this.line = undefined;
  }

  private locate(inst: Inst): void {
    if (!this.locates) return;
    if (this.hasLines && inst.offset !== NO_OFFSET) this.moveToLine(this.context.module.lines.get(inst.offset));
    this.context.trace?.(this.code.length, inst.offset);
  }

  private moveToLine(line: SourceLine | undefined): void {
    if (line === this.line) return;
    this.line = line;
    if (line === undefined) this.code.add(SpvOp.NoLine, []);
    else this.code.add(SpvOp.Line, [this.declarations.global(line.file), line.line, line.column]);
  }

  /** Starts an instruction that defines `inst`. */
  private beginResult(opcode: number, inst: Inst): void {
    const id = this.value(inst);
    this.code.begin(opcode);
    this.code.word(this.declarations.type(inst.type));
    this.code.word(id);
    if (inst.flags !== 0) this.decorateFlags(id, inst);
    if (inst.decorated !== null) this.declarations.annotate(id, inst.decorated);
  }

  private decorateFlags(id: number, inst: Inst): void {
    if (
      (inst.flags & InstFlag.Precise) !== 0 &&
      inst.op !== op.fneg &&
      (isContractible(inst.op.spirv) || inst.op === op.fma || inst.op === op.fconvert)
    ) {
      this.declarations.flag(id, Decoration.NoContraction);
    }
    if ((inst.flags & InstFlag.NonUniform) !== 0) {
      this.context.needs.enumerant("Decoration", Decoration.NonUniform);
      this.declarations.flag(id, Decoration.NonUniform);
    }
  }

  private phi(phi: Inst, block: Block): void {
    this.locate(phi);
    this.beginResult(SpvOp.Phi, phi);
    for (let i = 0; i < phi.args.length; i++) {
      this.code.word(this.value(phi.args[i]!));
      this.code.word(this.label(block.predecessors[i]!));
    }
    this.code.end();
  }

  private instruction(inst: Inst): void {
    this.locate(inst);
    this.write(inst);
  }

  private write(inst: Inst): void {
    const { code } = this;
    const row = inst.op;
    if (this.met[row.index] !== PLAIN) this.note(inst);
    if (row.spirv >= 0) {
      if (inst.type === VOID) code.begin(row.spirv);
      else this.beginResult(row.spirv, inst);
      this.operands(inst);
    } else if (row.glsl >= 0) {
      this.glslSet ||= this.declarations.importedSet("GLSL.std.450");
      this.beginResult(SpvOp.ExtInst, inst);
      code.word(this.glslSet);
      code.word(row.glsl);
      this.operands(inst);
    } else if (isOpaque(inst)) {
      this.opaque(inst, inst.data as OpaqueInstruction);
    } else {
      this.expand(inst);
    }
    code.end();
  }

  private note(inst: Inst): void {
    const { needs } = this.context;
    if (this.met[inst.op.index] === 0) {
      this.survey.ops.push(inst.op);
      needs.firstUse(inst.op);
    }
    const matters = needs.instruction(inst);
    this.met[inst.op.index] = this.survey.note(inst) || matters ? WATCHED : PLAIN;
  }

  private operands({ args, data, op: row }: Inst): void {
    const { code } = this;
    const leading = Math.min(args.length, row.literalsAfter);
    for (let i = 0; i < leading; i++) code.word(this.value(args[i]!));
    if (data !== null && Array.isArray(data)) code.all(data);
    for (let i = leading; i < args.length; i++) code.word(this.value(args[i]!));
  }

  private opaque(inst: Inst, { opcode, operands }: OpaqueInstruction): void {
    this.context.needs.opcode(opcode);
    const firstRole = operandsOf(opcode)![0]?.role;
    if (firstRole === Role.Type) this.beginResult(opcode, inst);
    else this.code.begin(opcode);
    if (firstRole === Role.Result) this.code.word(this.value(inst));
    let next = 0;
    for (const operand of operands) {
      this.code.word(operand === null ? this.value(inst.args[next++]!) : this.declarations.operand(operand));
    }
  }

  /** The operations whose row gives no SPIR-V form. The caller ends the last instruction. */
  private expand(inst: Inst): void {
    const args = inst.args.map((arg) => this.value(arg));
    const finish = (opcode: number, operands: number[]): void => {
      this.beginResult(opcode, inst);
      this.code.all(operands);
    };
    switch (inst.op) {
      case op.call:
        this.survey.callees.push(op.call.of(inst));
        finish(SpvOp.FunctionCall, [this.declarations.operand(op.call.of(inst)), ...args]);
        break;
      case op.umulHigh:
      case op.smulHigh: {
        const opcode = inst.op === op.umulHigh ? SpvOp.UMulExtended : SpvOp.SMulExtended;
        finish(SpvOp.CompositeExtract, [this.temporary(opcode, this.context.productType(inst.type), args), 1]);
        break;
      }
      case op.pack64:
        finish(SpvOp.Bitcast, [this.temporary(SpvOp.CompositeConstruct, vectorType(U32, 2), args)]);
        break;
      case op.low32:
        finish(SpvOp.UConvert, args);
        break;
      case op.high32:
        finish(SpvOp.CompositeExtract, [this.temporary(SpvOp.Bitcast, vectorType(U32, 2), args), 1]);
        break;
      default:
        throw bug(`${inst.op.name} reached the SPIR-V back end without being lowered`, { offset: inst.offset });
    }
  }

  private temporary(opcode: number, type: Type, operands: number[]): number {
    const id = this.context.out.newId();
    this.code.add(opcode, [this.declarations.type(type), id, ...operands]);
    return id;
  }

  private terminator(block: Block): void {
    const { code } = this;
    const inst = block.terminator!;
    const { merge, continueTarget, successors } = block;
    this.locate(inst);
    if (merge !== null) {
      code.begin(continueTarget === null ? SpvOp.SelectionMerge : SpvOp.LoopMerge);
      code.word(this.label(merge));
      if (continueTarget !== null) code.word(this.label(continueTarget));
      code.all(block.control ?? NO_CONTROL);
      code.end();
    }
    if (inst.op === op.jump) {
      code.addWord(SpvOp.Branch, this.label(successors[0]!));
    } else if (inst.op === op.branch) {
      code.begin(SpvOp.BranchConditional);
      code.word(this.value(inst.args[0]!));
      for (const successor of successors) code.word(this.label(successor));
      if (inst.data !== null) code.all(op.branch.of(inst));
      code.end();
    } else if (inst.op === op.switch) {
      this.switch(inst, successors);
    } else {
      this.write(inst);
    }
  }

  private switch(inst: Inst, successors: readonly Block[]): void {
    const { code } = this;
    const { values, targets } = op.switch.of(inst);
    const selector = inst.args[0]!;
    code.begin(SpvOp.Switch);
    code.word(this.value(selector));
    code.word(this.label(successors[0]!));
    // A case that falls through must come just before its target, which is the order of the blocks.
    const labels = targets.map((target) => this.label(successors[target]!));
    for (const index of [...labels.keys()].sort((a, b) => labels[a]! - labels[b]!)) {
      code.all(literalWords(selector.type as ScalarType, values[index]!));
      code.word(labels[index]!);
    }
    code.end();
  }
}

/** SPIR-V wants a function's variables before all else. */
function isVariable(inst: Inst): boolean {
  return inst.op === op.local || opaqueOpcode(inst) === SpvOp.UntypedVariableKHR;
}

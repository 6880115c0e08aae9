/** Reads the body of one function. Its merge instructions become hints, whether they are right or not. */
import { Dominators } from "../../analysis/dominators.js";
import type { Scalar } from "../../ir/bits.js";
import { addEdge } from "../../ir/cfg.js";
import { Func } from "../../ir/func.js";
import { Block, Inst, InstFlag } from "../../ir/inst.js";
import { Global, type Operand } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { type ScalarType, VOID } from "../../ir/types.js";
import { type Instruction, malformed, placeOf } from "../../spirv-binary/binary.js";
import { Decoration, SpvOp } from "../../spirv-binary/enums.js";
import { isContractible, Role } from "../../spirv-binary/grammar.js";
import { unsupported } from "../../support/errors.js";
import { undecorated } from "./annotations.js";
import { literalAt } from "./globals.js";
import { chooseOperation } from "./operations.js";
import type { ModuleScope } from "./scope.js";

const TERMINATORS: ReadonlySet<number> = new Set([
  SpvOp.Branch,
  SpvOp.BranchConditional,
  SpvOp.Switch,
  SpvOp.Return,
  SpvOp.ReturnValue,
  SpvOp.Kill,
  SpvOp.Unreachable,
  SpvOp.TerminateInvocation,
  SpvOp.IgnoreIntersectionKHR,
  SpvOp.TerminateRayKHR,
  SpvOp.EmitMeshTasksEXT,
  SpvOp.AbortKHR,
]);

/** `instructions` ends with the OpFunctionEnd, and has only lines before the OpFunction. */
export function readFunction(scope: ModuleScope, instructions: readonly Instruction[]): void {
  new FunctionReader(scope, instructions).read();
}

class FunctionReader {
  private readonly fn: Func;
  private readonly locals = new Map<number, Inst | Block>();
  /** Each instruction in a block, with the words that it comes from. */
  private readonly bodies: [Inst, Instruction][] = [];
  private readonly merges: [Block, Instruction][] = [];
  /** The block that has begun and not yet ended. */
  private block: Block | null = null;

  constructor(
    private readonly scope: ModuleScope,
    private readonly instructions: readonly Instruction[],
  ) {
    const head = instructions.find(({ opcode }) => opcode === SpvOp.Function)!;
    this.fn = scope.func(head.result, head);
  }

  /** Ids may be used before they are defined, so all are made first. Phis come last, since they need the edges. */
  read(): void {
    for (const instruction of this.instructions) {
      if (!this.scope.takeLine(instruction)) this.define(instruction);
    }
    for (const [inst, instruction] of this.bodies) {
      if (inst === inst.block!.terminator) this.terminator(inst, instruction);
      else if (instruction.opcode !== SpvOp.Phi) this.operation(inst, instruction);
    }
    for (const [inst, instruction] of this.bodies) {
      if (instruction.opcode === SpvOp.Phi) this.phi(inst, instruction);
      this.annotate(inst, instruction);
    }
    for (const [block, instruction] of this.merges) this.merge(block, instruction);
    if (this.fn.blocks.length > 0) this.checkDominance();
  }

  private define(instruction: Instruction): void {
    const { scope, fn } = this;
    const type = instruction.type === 0 ? VOID : scope.type(instruction.type, instruction);
    switch (instruction.opcode) {
      case SpvOp.Function:
        fn.returnType = type;
        fn.control = scope.word(instruction, 0);
        scope.noteLine(fn);
        return;
      case SpvOp.FunctionParameter:
        if (fn.blocks.length > 0) throw malformed(instruction, "comes after the function's first block");
        this.locals.set(instruction.result, fn.addParameter(type));
        this.annotate(fn.parameters.at(-1)!, instruction);
        return;
      case SpvOp.Label:
      case SpvOp.FunctionEnd:
        if (this.block !== null) throw malformed(instruction, "follows a block that has no terminator");
        if (instruction.opcode === SpvOp.Label) this.beginBlock(instruction);
        return;
      case SpvOp.Undef:
        this.locals.set(instruction.result, fn.undef(type));
        return;
    }
    if (this.block === null) throw malformed(instruction, "lies in no block");
    if (instruction.opcode === SpvOp.SelectionMerge || instruction.opcode === SpvOp.LoopMerge) {
      this.merges.push([this.block, instruction]);
    } else {
      this.append(this.block, fn.create(op.opaque, type, [], null, 4 * instruction.start), instruction);
    }
  }

  private beginBlock(label: Instruction): void {
    this.block = this.fn.addBlock();
    this.locals.set(label.result, this.block);
    if (!this.scope.annotations.has(label.result)) return;
    const { name, decorations } = this.scope.annotations.apply(label.result, undecorated(), this.scope.operands);
    if (decorations.length > 0) throw unsupported("a decoration on a label cannot be kept", placeOf(label));
    this.block.name = name;
  }

  private append(block: Block, inst: Inst, instruction: Instruction): void {
    inst.block = block;
    this.bodies.push([inst, instruction]);
    if (instruction.result !== 0) this.locals.set(instruction.result, inst);
    this.scope.noteLine(inst.offset);
    if (TERMINATORS.has(instruction.opcode)) {
      block.terminator = inst;
      this.block = null;
      this.scope.line = undefined;
    } else if (instruction.opcode === SpvOp.Phi) {
      block.phis.push(inst);
    } else {
      block.insts.push(inst);
    }
  }

  private label(id: number, user: Instruction): Block {
    const block = this.locals.get(id);
    if (!(block instanceof Block)) throw malformed(user, `takes %${id} for a block of this function`);
    return block;
  }

  /** The value of an id, or the thing itself where it is a type, a function or the like. */
  private operand(id: number, user: Instruction): Inst | Operand {
    const local = this.locals.get(id);
    if (local instanceof Block) throw malformed(user, `takes the block %${id} for a value`);
    if (local !== undefined) return local;
    const thing = this.scope.lookUp(id, user);
    if (!(thing instanceof Global) || thing.type === VOID) return thing;
    if (!this.scope.annotations.has(id)) {
      if (thing.opcode === SpvOp.Undef) return this.fn.undef(thing.type);
      const isScalarConstant = thing.kind === "constant" && typeof thing.value !== "object";
      if (isScalarConstant) return this.fn.constant(thing.type as ScalarType, thing.value as Scalar);
      if (this.scope.binary.definitions[id]!.opcode === SpvOp.ConstantNull) return this.fn.zero(thing.type);
    }
    return this.fn.global(this.scope.list(thing));
  }

  private value(id: number, user: Instruction): Inst {
    const value = this.operand(id, user);
    if (!(value instanceof Inst)) throw malformed(user, `takes %${id} for a value`);
    return value;
  }

  private operation(inst: Inst, instruction: Instruction): void {
    const { words, roles } = this.scope.binary;
    const operands: (Operand | null)[] = [];
    for (let at = instruction.operands; at < instruction.end; at++) {
      const operand = roles[at] === Role.Id ? this.operand(words[at]!, instruction) : words[at]!;
      if (operand instanceof Inst) inst.args.push(operand);
      operands.push(operand instanceof Inst ? null : operand);
    }
    if (instruction.opcode !== SpvOp.FunctionCall) {
      chooseOperation(this.fn, inst, instruction.opcode, operands);
      return;
    }
    if (!(operands[0] instanceof Func)) throw malformed(instruction, "calls something that is no function");
    this.fn.changeOp(inst, op.call);
    inst.data = operands[0];
  }

  private terminator(inst: Inst, instruction: Instruction): void {
    const { words } = this.scope.binary;
    const { opcode, operands, end } = instruction;
    const first = words[operands]!;
    if (opcode === SpvOp.Branch) {
      this.fn.changeOp(inst, op.jump);
      this.connect(inst, first, instruction);
    } else if (opcode === SpvOp.BranchConditional) {
      const isTwoWay = words[operands + 1] !== words[operands + 2];
      this.fn.changeOp(inst, isTwoWay ? op.branch : op.jump);
      this.connect(inst, words[operands + 1]!, instruction);
      if (!isTwoWay) return;
      this.connect(inst, words[operands + 2]!, instruction);
      inst.args.push(this.value(first, instruction));
      if (inst.args[0]!.type.kind !== "bool") throw malformed(instruction, `tests %${first}, which is no bool`);
      if (end > operands + 3) inst.data = [...words.subarray(operands + 3, end)];
    } else if (opcode === SpvOp.Switch) {
      this.switch(inst, instruction);
    } else {
      this.operation(inst, instruction);
      if (inst.op.spirv < 0) this.fn.changeOp(inst, op.opaqueExit);
    }
  }

  /** Adds an edge, and returns its index among the successors. */
  private connect(terminator: Inst, id: number, user: Instruction): number {
    const target = this.label(id, user);
    if (target.id === 0) throw malformed(user, "branches to the function's first block");
    addEdge(terminator.block!, target);
    return terminator.block!.successors.length - 1;
  }

  private switch(inst: Inst, instruction: Instruction): void {
    const { words } = this.scope.binary;
    const { operands, end } = instruction;
    const selector = this.value(words[operands]!, instruction);
    if (selector.type.kind !== "int") throw unsupported("a switch on an integer of this width", placeOf(instruction));
    const edges = new Map([[words[operands + 1]!, this.connect(inst, words[operands + 1]!, instruction)]]);
    const cases = new Map<Scalar, number>();
    const stride = selector.type.bits === 64 ? 3 : 2;
    for (let at = operands + 2; at < end; at += stride) {
      const value = literalAt(words, at, selector.type);
      const label = words[at + stride - 1]!;
      if (cases.has(value)) throw malformed(instruction, `has two cases for ${value}`);
      if (!edges.has(label)) edges.set(label, this.connect(inst, label, instruction));
      cases.set(value, edges.get(label)!);
    }
    this.fn.changeOp(inst, op.switch);
    inst.args.push(selector);
    inst.data = { values: [...cases.keys()], targets: [...cases.values()] };
  }

  private phi(phi: Inst, instruction: Instruction): void {
    const { words } = this.scope.binary;
    const { operands, end } = instruction;
    if ((end - operands) % 2 !== 0) throw malformed(instruction, "has a value without a block");
    const incoming = new Map<Block, Inst | null>(phi.block!.predecessors.map((block) => [block, null]));
    for (let at = operands; at < end; at += 2) {
      const from = this.label(words[at + 1]!, instruction);
      if (!incoming.has(from)) throw malformed(instruction, `names %${words[at + 1]}, which is no predecessor`);
      incoming.set(from, this.value(words[at]!, instruction));
    }
    this.fn.changeOp(phi, op.phi);
    for (const value of incoming.values()) {
      if (value === null) throw malformed(instruction, "has no value for one of its block's predecessors");
      phi.args.push(value);
    }
  }

  private merge(block: Block, instruction: Instruction): void {
    const isLoop = instruction.opcode === SpvOp.LoopMerge;
    if (!isLoop && block.terminator!.op === op.jump) return;
    block.merge = this.label(this.scope.word(instruction, 0), instruction);
    if (isLoop) block.continueTarget = this.label(this.scope.word(instruction, 1), instruction);
    block.control = [...this.scope.binary.words.subarray(instruction.operands + (isLoop ? 2 : 1), instruction.end)];
  }

  /** The two decorations that the IR has flags for become those. */
  private annotate(inst: Inst, { result }: Instruction): void {
    if (!this.scope.annotations.has(result)) return;
    const decorated = this.scope.annotations.apply(result, undecorated(), this.scope.operands);
    const canBePrecise = isContractible(inst.op.spirv) || inst.op === op.fma;
    decorated.decorations = decorated.decorations.filter(({ kind }) => {
      if (kind === Decoration.NonUniform) inst.flags |= InstFlag.NonUniform;
      else if (kind === Decoration.NoContraction && canBePrecise) inst.flags |= InstFlag.Precise;
      else return true;
      return false;
    });
    if (decorated.name !== null || decorated.decorations.length > 0) inst.decorated = decorated;
  }

  /** Structuring mends the values that lose dominance, so it would hide a use that never had it. */
  private checkDominance(): void {
    const dominators = new Dominators(this.fn.blocks);
    for (const [user, instruction] of this.bodies) {
      for (let index = 0; index < user.args.length; index++) {
        const value = user.args[index]!;
        const block = user.op === op.phi ? user.block!.predecessors[index]! : user.block!;
        if (value.block === null || !dominators.dominates(0, block.id)) continue;
        const isEarlier = value.block !== block || user.op === op.phi || value.offset < user.offset;
        if (!isEarlier || !dominators.dominates(value.block.id, block.id)) {
          throw malformed(instruction, `uses a value whose definition, at word ${value.offset / 4}, may not have run`);
        }
      }
    }
  }
}

/** A function: its blocks, and the leaves (constants, globals, parameters) that its instructions share. */

import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { getOrMake } from "../support/maps.js";
import { byteTable } from "../support/tables.js";
import type { Scalar } from "./bits.js";
import { ANY_FLOAT_MODES } from "./float-modes.js";
import { Block, Inst, NO_OFFSET, resolveArgs, Variable } from "./inst.js";
import type { Annotation, Decorated, Global } from "./module.js";
import { MAX_OPS, Op, type OpSet } from "./op.js";
import { coreOps } from "./ops/core.js";
import { BOOL, F32, type ScalarType, type Type, U32, VOID } from "./types.js";

const NO_ARGS: Inst[] = [];
const SMALL_WORDS = 65;

function copyOf(args: readonly Inst[]): Inst[] {
  if (args.length === 2) return [args[0]!, args[1]!];
  if (args.length === 1) return [args[0]!];
  if (args.length === 3) return [args[0]!, args[1]!, args[2]!];
  return args.length === 0 ? [] : args.slice();
}

function tooManyOperations(offset: number): Error {
  return pastLimit(`compiling the shader takes more than ${LIMITS.operations} operations`, {
    offset: offset === NO_OFFSET ? undefined : offset,
    advice: "Give its whole state and the host's own profile, with which less is done in the shader.",
  });
}

export class Func implements Decorated {
  decorations: Annotation[] = [];
  /** SPIR-V's function control bits. */
  control = 0;
  /** What its arithmetic is to do. Folding obeys them, and the `floats` pass sees that the host does. */
  floatModes = ANY_FLOAT_MODES;
  parameters: Inst[] = [];
  /** The first block is the entry, and has no predecessor. A function that is only declared has none. */
  blocks: Block[] = [];
  variables: Variable[] = [];
  /** One more than the highest id of an instruction: the size of a side table. */
  idBound = 0;
  /** What `analysis/shape.ts` keeps. */
  analyses: object | null = null;

  /** By `Op.index`: whether an instruction has ever had the opcode. */
  private readonly usedOps = byteTable(MAX_OPS);
  readonly true = this.createWith(coreOps.constant, BOOL, NO_ARGS, 1, NO_OFFSET);
  readonly false = this.createWith(coreOps.constant, BOOL, NO_ARGS, 0, NO_OFFSET);
  private readonly smallWords = new Array<Inst | undefined>(SMALL_WORDS);
  private readonly words = new Map<number, Inst>();
  private readonly floats = new Map<number, Inst>();
  private readonly constants = new Map<Type, Map<Scalar, Inst>>();
  private readonly undefs = new Map<Type, Inst>();
  private readonly zeros = new Map<Type, Inst>();
  private readonly globals = new Map<Global, Inst>();

  constructor(
    public name: string | null,
    public returnType: Type = VOID,
  ) {}

  /** A new instruction, in no block yet. It copies `args`, which are mostly a literal: see `list`. */
  create(op: Op, type: Type, args: readonly Inst[], data: unknown = null, offset = NO_OFFSET): Inst {
    return this.createWith(op, type, copyOf(args), data, offset);
  }

  /** The same, with a list that is no literal and that the instruction may keep. */
  createWith(op: Op, type: Type, args: Inst[], data: unknown, offset: number): Inst {
    if (this.idBound >= LIMITS.operations) throw tooManyOperations(offset);
    this.usedOps[op.index] = 1;
    return new Inst(this.idBound++, op, type, args, data, offset);
  }

  /** Gives an instruction another opcode, in place. */
  changeOp(inst: Inst, op: Op): void {
    this.usedOps[op.index] = 1;
    (inst as { op: Op }).op = op;
  }

  /** False only where no instruction has the opcode, or one of them. It lets a pass with nothing to do skip its walk. */
  mayHave(ops: Op | OpSet): boolean {
    if (ops instanceof Op) return this.usedOps[ops.index] === 1;
    for (const { index } of ops.members) if (this.usedOps[index] === 1) return true;
    return false;
  }

  /** The instructions, phis and terminators apart, that have the opcode or one of them. */
  withOp(ops: Op | OpSet): Inst[] {
    const found: Inst[] = [];
    if (!this.mayHave(ops)) return found;
    const set = ops instanceof Op ? ops.alone : ops;
    for (const { insts } of this.blocks) {
      for (const inst of insts) if (set.has(inst.op)) found.push(inst);
    }
    return found;
  }

  addBlock(): Block {
    const block = new Block(this.blocks.length);
    this.blocks.push(block);
    return block;
  }

  addVariable(type: Type, name: string, perLane = false): Variable {
    const variable = new Variable(this.variables.length, type, name, perLane);
    this.variables.push(variable);
    return variable;
  }

  addParameter(type: Type): Inst {
    const parameter = this.create(coreOps.parameter, type, NO_ARGS, this.parameters.length);
    this.parameters.push(parameter);
    return parameter;
  }

  /** A new phi at the head of `block`. */
  addPhi(block: Block, type: Type, args: Inst[] = []): Inst {
    const phi = this.create(coreOps.phi, type, args);
    phi.block = block;
    block.phis.push(phi);
    return phi;
  }

  /** The one instruction for these bits, which must already be wrapped to the type's width. */
  constant(type: ScalarType, bits: Scalar): Inst {
    if (type === U32) return this.word(bits as number);
    if (type === BOOL) return bits ? this.true : this.false;
    if (type === F32) return this.leaf(this.floats, (bits as number) | 0, coreOps.constant, type, bits);
    const table = getOrMake(this.constants, type, () => new Map());
    return this.leaf(table, bits, coreOps.constant, type, bits);
  }

  /** Words are by far the commonest constants, and as signed keys they stay small integers. */
  word(bits: number): Inst {
    if (bits >>> 0 >= SMALL_WORDS) return this.leaf(this.words, bits | 0, coreOps.constant, U32, bits);
    this.smallWords[bits] ??= this.createWith(coreOps.constant, U32, NO_ARGS, bits, NO_OFFSET);
    return this.smallWords[bits];
  }

  undef(type: Type): Inst {
    return this.leaf(this.undefs, type, coreOps.undef, type, null);
  }

  /** The null value of any type. */
  zero(type: Type): Inst {
    if (type.kind === "bool" || type.kind === "int" || type.kind === "float") {
      return this.constant(type, type.bits === 64 ? 0n : 0);
    }
    return this.leaf(this.zeros, type, coreOps.zero, type, null);
  }

  global(global: Global): Inst {
    return this.leaf(this.globals, global, coreOps.global, global.type, global);
  }

  /** Each phi, instruction and terminator, for the loops that are too hot for a callback. */
  allInsts(): Inst[] {
    let count = 0;
    for (const { phis, insts, terminator } of this.blocks) count += phis.length + insts.length + (terminator ? 1 : 0);
    const all = new Array<Inst>(count);
    let at = 0;
    for (const { phis, insts, terminator } of this.blocks) {
      for (let i = 0; i < phis.length; i++) all[at++] = phis[i]!;
      for (let i = 0; i < insts.length; i++) all[at++] = insts[i]!;
      if (terminator) all[at++] = terminator;
    }
    return all;
  }

  /** Visits each phi, instruction and terminator. */
  forEachInst(visit: (inst: Inst) => void): void {
    for (const { phis, insts, terminator } of this.blocks) {
      for (let i = 0; i < phis.length; i++) visit(phis[i]!);
      for (let i = 0; i < insts.length; i++) visit(insts[i]!);
      if (terminator) visit(terminator);
    }
  }

  /** Points every use at its value's replacement. In the first `resolved` blocks only phis and terminators need it. */
  resolveAll(resolved = 0): void {
    for (const { id, phis, insts, terminator } of this.blocks) {
      for (let i = 0; i < phis.length; i++) resolveArgs(phis[i]!);
      if (id >= resolved) for (let i = 0; i < insts.length; i++) resolveArgs(insts[i]!);
      if (terminator) resolveArgs(terminator);
    }
  }

  private leaf<Key>(table: Map<Key, Inst>, key: Key, op: Op, type: Type, data: unknown): Inst {
    let inst = table.get(key);
    if (!inst) {
      inst = this.createWith(op, type, NO_ARGS, data, NO_OFFSET);
      table.set(key, inst);
    }
    return inst;
  }
}

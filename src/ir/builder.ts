/** Appends instructions to a function, folding them on the way. */

import { f32ToBits, floatWriter, wrap } from "./bits.js";
import { addEdge } from "./cfg.js";
import { fold } from "./fold.js";
import type { Func } from "./func.js";
import { type Block, type Inst, InstFlag, NO_OFFSET, type Variable } from "./inst.js";
import { Global } from "./module.js";
import type { Literals, Op } from "./op.js";
import { op } from "./ops/index.js";
import {
  BOOL,
  F32,
  memberType,
  type PointerType,
  pointerType,
  type ScalarType,
  scalarOf,
  shapedLike,
  type Type,
  U32,
  U64,
  VOID,
} from "./types.js";

function isFloating(type: Type): boolean {
  return (
    type === F32 || (type !== U32 && type !== BOOL && type !== VOID && type !== U64 && scalarOf(type).kind === "float")
  );
}

/** Literals are never changed, so these are shared. */
const FIRST_INDEXES: readonly Literals[] = [[0], [1], [2], [3]];

export class Builder {
  /** Where instructions go. */
  block: Block;
  /** The guest offset that new instructions get. */
  offset = NO_OFFSET;
  /** Off for SPIR-V input, whose instructions all survive. */
  folding = true;
  /** The flags of new float operations. Guest arithmetic keeps its rounding. */
  floatFlags: number = InstFlag.Precise;

  /** Starts in the entry block, which it makes where the function has none. */
  constructor(readonly fn: Func) {
    this.block = fn.blocks[0] ?? fn.addBlock();
  }

  /** Any operation. The result may be an older value, so set flags only on what `append` returns. */
  emit<Data>(opcode: Op<Data>, type: Type, args: Inst[], data: Data | null = null): Inst {
    const folded = this.folding ? fold(this, opcode, type, args, data) : null;
    return folded ?? this.appendNew(this.fn.create(opcode, type, args, data, this.offset));
  }

  /** `emit`, for an operation with no data whose `args` are no literal. */
  protected make(opcode: Op, type: Type, args: Inst[]): Inst {
    const folded = this.folding ? fold(this, opcode, type, args, null) : null;
    return folded ?? this.appendNew(this.fn.createWith(opcode, type, args, null, this.offset));
  }

  private appendNew(inst: Inst): Inst {
    if (isFloating(inst.type)) inst.flags = this.floatFlags;
    return this.append(inst);
  }

  /** An operation whose result type follows from its row. */
  op(opcode: Op, ...args: Inst[]): Inst {
    if (opcode.result !== "same" && opcode.result !== "bool") return this.make(opcode, VOID, args);
    const { type } = args[0]!;
    if (opcode.result === "same") return this.make(opcode, type, args);
    return this.make(opcode, type === U32 || type === F32 ? BOOL : shapedLike(type, BOOL), args);
  }

  /** A conversion, or another operation on one operand whose result type is given. */
  convert(opcode: Op, type: Type, value: Inst): Inst {
    return this.make(opcode, type, [value]);
  }

  append(inst: Inst): Inst {
    inst.block = this.block;
    this.block.insts.push(inst);
    return inst;
  }

  bool(value: boolean): Inst {
    return value ? this.fn.true : this.fn.false;
  }

  u32(value: number): Inst {
    return this.fn.word(value >>> 0);
  }

  u64(value: number | bigint): Inst {
    return this.int(U64, value);
  }

  f32(value: number): Inst {
    return this.fn.constant(F32, f32ToBits(value));
  }

  /** An integer constant of any width, wrapped to it. */
  int(type: Type, value: number | bigint): Inst {
    if (type === U32 && typeof value === "number") return this.u32(value);
    return this.fn.constant(type as ScalarType, wrap(value, (type as ScalarType).bits));
  }

  /** A float constant of any width, rounded to it. */
  float(type: Type, value: number): Inst {
    return this.fn.constant(type as ScalarType, floatWriter((type as ScalarType).bits)(value));
  }

  getVar(variable: Variable): Inst {
    return this.append(this.fn.createWith(op.getVar, variable.type, [], variable, this.offset));
  }

  setVar(variable: Variable, value: Inst): void {
    this.append(this.fn.createWith(op.setVar, VOID, [value], variable, this.offset));
  }

  select(condition: Inst, whenTrue: Inst, whenFalse: Inst): Inst {
    return this.make(op.select, whenTrue.type, [condition, whenTrue, whenFalse]);
  }

  not(value: Inst): Inst {
    return this.op(op.not, value);
  }

  and(a: Inst, b: Inst): Inst {
    return this.op(op.and, a, b);
  }

  or(a: Inst, b: Inst): Inst {
    return this.op(op.or, a, b);
  }

  bitcast(type: Type, value: Inst): Inst {
    return value.type === type ? value : this.convert(op.bitcast, type, value);
  }

  /** Two words as a 64-bit integer. */
  pack64(low: Inst, high: Inst): Inst {
    return this.make(op.pack64, U64, [low, high]);
  }

  low32(value: Inst): Inst {
    return this.convert(op.low32, U32, value);
  }

  high32(value: Inst): Inst {
    return this.convert(op.high32, U32, value);
  }

  construct(type: Type, parts: Inst[]): Inst {
    return this.emit(op.construct, type, parts);
  }

  extract(composite: Inst, index: number): Inst {
    return this.emit(op.extract, memberType(composite.type, index)!, [composite], FIRST_INDEXES[index] ?? [index]);
  }

  /** A pointer into what `base` points at. An index into a struct must be a constant. */
  accessChain(base: Inst | Global, ...indexes: Inst[]): Inst {
    const pointer = this.pointerTo(base);
    let { storage, pointee } = pointer.type as PointerType;
    for (const index of indexes) pointee = memberType(pointee, index.op === op.constant ? Number(index.data) : 0)!;
    const args = indexes.length === 1 ? [pointer, indexes[0]!] : [pointer, ...indexes];
    return this.emit(op.accessChain, pointerType(storage, pointee), args);
  }

  load(from: Inst | Global): Inst {
    const pointer = this.pointerTo(from);
    return this.emit(op.load, (pointer.type as PointerType).pointee, [pointer]);
  }

  store(to: Inst | Global, value: Inst): void {
    this.emit(op.store, VOID, [this.pointerTo(to), value]);
  }

  private pointerTo(place: Inst | Global): Inst {
    return place instanceof Global ? this.fn.global(place) : place;
  }

  /** Ends the block. The caller gives the phis of the targets their operands. */
  terminate<Data>(opcode: Op<Data>, args: Inst[] = [], targets: Block[] = [], data: Data | null = null): Inst {
    const terminator = this.fn.create(opcode, VOID, args, data, this.offset);
    terminator.block = this.block;
    this.block.terminator = terminator;
    for (const target of targets) addEdge(this.block, target);
    return terminator;
  }

  jump(target: Block): void {
    this.terminate(op.jump, [], [target]);
  }

  /** A two-way branch, or a jump where both targets are one block. */
  branch(condition: Inst, whenTrue: Block, whenFalse: Block): void {
    if (whenTrue === whenFalse) this.jump(whenTrue);
    else this.terminate(op.branch, [condition], [whenTrue, whenFalse]);
  }

  /** Builds `if (condition) body`, and goes on after it. */
  ifThen(condition: Inst, body: () => void): void {
    const arm = (): Inst[] => {
      body();
      return [];
    };
    this.ifElse(condition, arm, () => []);
  }

  /** Builds both arms of an `if`, and goes on after it with a phi for each value that the arms return. */
  ifElse(condition: Inst, whenTrue: () => Inst[], whenFalse: () => Inst[]): Inst[] {
    if (condition.op === op.constant) return condition.data ? whenTrue() : whenFalse();
    const starts = [this.fn.addBlock(), this.fn.addBlock()];
    const join = this.fn.addBlock();
    this.branch(condition, starts[0]!, starts[1]!);
    const [first, second] = [whenTrue, whenFalse].map((arm, index) => {
      this.block = starts[index]!;
      const values = arm();
      this.jump(join);
      return values;
    });
    this.block = join;
    return first!.map((value, index) => this.fn.addPhi(join, value.type, [value, second![index]!]));
  }

  /** Builds `do { values = body(values) } while (again)`, and goes on after it with the last values. */
  doWhile(initial: Inst[], body: (values: Inst[]) => { values: Inst[]; again: Inst }): Inst[] {
    const header = this.fn.addBlock();
    const after = this.fn.addBlock();
    this.jump(header);
    this.block = header;
    const phis = initial.map((value) => this.fn.addPhi(header, value.type, [value]));
    const { values, again } = body(phis);
    this.branch(again, header, after);
    for (const [index, phi] of phis.entries()) phi.args.push(values[index]!);
    this.block = after;
    return values;
  }
}

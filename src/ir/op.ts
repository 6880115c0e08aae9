/** What one row of the opcode table holds. The rows themselves are in `ops/`. */

import { bug } from "../support/errors.js";
import { interned } from "../support/lists.js";
import { byteTable } from "../support/tables.js";
import type { Scalar, Value } from "./bits.js";
import type { Inst } from "./inst.js";
import type { ScalarType } from "./types.js";

/** What an operation does besides computing its result, as bits. */
export const Effect = {
  None: 0,
  /** Its result depends on memory that may change, so it is never merged or moved. */
  Reads: 1,
  /** It changes something outside the function, so it stays even with no use. */
  Writes: 2,
  /** Its result depends on which other invocations reach it together. */
  Convergent: 4,
  /** It stays where it is, with or without a use, but changes nothing outside the function. */
  Pinned: 8,
  /** Each execution gives a distinct thing, such as a variable, or one that must stay in its block. */
  Unique: 16,
  /** Its result differs between lanes even where its operands do not. */
  Varies: 32,
  /** Its first operand is a predicate: where that is false it does nothing, and its result is not to be used. */
  Predicated: 64,
  /** It touches the memory that a workgroup shares. */
  Shared: 128,
} as const;

/** The meaning of an operation on one component. Unused operands are undefined. */
export type ScalarFunction = (a: Scalar, b: Scalar, c: Scalar, d: Scalar) => Scalar;

export interface OpRow {
  /**
   * Operand kinds and result, as in `"int int -> same"`. A kind is `int`, `float`, `bool` (each a scalar or vector),
   * `pointer` or `any`, and `...` allows any further operands. The result is `same` as the first operand, `bool` in
   * the first operand's shape, `void`, or `given` by whoever builds the instruction.
   */
  type: string;
  effects?: number;
  /** The first two operands may be swapped. */
  commutative?: boolean;
  /** The meaning of a componentwise operation, given the component types of its first operand and its result. */
  scalar?: (from: ScalarType, to: ScalarType) => ScalarFunction;
  /** The meaning of a pure operation that is not componentwise. */
  evaluate?: (args: readonly Value[], inst: Inst) => Value;
  /** Its SPIR-V opcode. The operands are the instruction's, with `data`, where that is a list, as literal words. */
  spirv?: number;
  /** Its number in GLSL.std.450. */
  glsl?: number;
  /** How many operands come before the literal words in SPIR-V. By default all do. */
  literalsAfter?: number;
}

/** Every opcode, by its index. */
export const ALL_OPS: Op[] = [];
/** The size of a table by `Op.index`. A back end may add opcodes after such a table is made. */
export const MAX_OPS = 512;

/** An opcode. `Data` is what its instructions hold besides their operands. */
export class Op<Data = unknown> {
  readonly index = ALL_OPS.length;
  name = "";
  readonly operands: readonly string[];
  readonly result: string;
  readonly effects: number;
  readonly commutative: boolean;
  readonly scalar: OpRow["scalar"];
  readonly evaluate: OpRow["evaluate"];
  /** -1 where it has no form of its own in SPIR-V. */
  readonly spirv: number;
  /** -1 where it is not in GLSL.std.450. */
  readonly glsl: number;
  readonly literalsAfter: number;
  private ownSet: OpSet | null = null;

  constructor(row: OpRow) {
    const words = row.type.split(" ");
    this.operands = words.slice(0, -2);
    this.result = interned(words.at(-1)!);
    this.effects = row.effects ?? Effect.None;
    this.commutative = row.commutative ?? false;
    this.scalar = row.scalar;
    this.evaluate = row.evaluate;
    this.spirv = row.spirv ?? -1;
    this.glsl = row.glsl ?? -1;
    this.literalsAfter = row.literalsAfter ?? Number.MAX_SAFE_INTEGER;
    if (ALL_OPS.push(this) > MAX_OPS) throw bug("there are more opcodes than MAX_OPS");
  }

  /** The set of just this opcode. */
  get alone(): OpSet {
    this.ownSet ??= new OpSet([this]);
    return this.ownSet;
  }

  /** The data of an instruction that has this opcode. */
  of(inst: Inst): Data {
    return inst.data as Data;
  }
}

/** A fixed set of opcodes, for tests in loops over a whole function. */
export class OpSet {
  private readonly flags = byteTable(MAX_OPS);

  constructor(readonly members: readonly Op[]) {
    for (const { index } of members) this.flags[index] = 1;
  }

  has(op: Op): boolean {
    return this.flags[op.index] === 1;
  }
}

/** Declares an opcode. */
export function row<Data = null>(spec: OpRow): Op<Data> {
  return new Op<Data>(spec);
}

/** Names each opcode of a family after its key. */
export function family<Ops extends Record<string, Op>>(ops: Ops): Ops {
  for (const name in ops) ops[name]!.name = name;
  return ops;
}

/** Literal words, as SPIR-V has them. */
export type Literals = readonly number[];

/** What lifting one instruction works with. Operands and their modifiers are read here, for every instruction. */

import type { HostOptions } from "../../../host/options.js";
import { Builder } from "../../../ir/builder.js";
import { flushed, flushedHalves } from "../../../ir/flush.js";
import { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, F32, F64, type ScalarType, U32, U64 } from "../../../ir/types.js";
import { viewOf } from "../../../support/bytes.js";
import { unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { Stage } from "../../state.js";
import { type Instruction, type Operand, PT, RZ } from "../isa/instruction.js";
import type { Mnemonic } from "../isa/rows.js";
import { whereIs } from "../program.js";
import type { Shader } from "../shader.js";
import { Attributes } from "../stages/attributes.js";
import { LITERAL_BANK } from "../state.js";
import { Denormals } from "./denormals.js";
import { Registers } from "./registers.js";

export type Lift = (cx: Context, instruction: Instruction) => void;
export type Lifts = Partial<Record<Mnemonic, Lift>>;

/** An operand of an addition. Negating inverts it and adds a carry, unless `.X` supplies the carry. */
export interface Term {
  value: Inst;
  negated: boolean;
}

/** An addition that gave a carry. */
interface LowerSum {
  x: Term;
  y: Term;
  sum: Inst;
  register: number;
}

/** What the first or second XMAD of a multiplication was given. */
interface PartialProduct {
  merged: boolean;
  x: Inst;
  y: Inst;
  addend: Inst;
}

export class Context {
  readonly module = new Module();
  readonly b = new Builder(new Func("main"));
  readonly registers = new Registers(this.b);
  readonly attributes: Attributes;
  readonly stage: Stage;
  /** Whether KIL has made the thread a helper. */
  readonly killed = this.b.fn.addVariable(BOOL, "killed");
  /** By the carry. */
  readonly lowerSums = new Map<Inst, LowerSum>();
  /** By the result. */
  readonly partialProducts = new Map<Inst, PartialProduct>();
  readonly denormals: Denormals;
  /** The width of the floats that the present instruction has to flush by itself, or 0. */
  flushedWidth = 0;
  private readonly bankWords = new Map<number, Inst>();

  constructor(
    public shader: Shader,
    readonly host: HostOptions,
  ) {
    this.stage = shader.stage;
    this.denormals = new Denormals(shader.instructions, host);
    this.b.fn.floatModes = this.denormals.modes;
    this.attributes = new Attributes(this.module, this.b, shader, host);
  }

  /** Whether the shader has an instruction of this family anywhere. */
  uses(mnemonic: Mnemonic): boolean {
    return this.shader.mnemonics.has(mnemonic);
  }

  /** Forgets the values of this block, after writing its registers back. */
  endBlock(): void {
    this.registers.flush();
    if (this.bankWords.size > 0) this.bankWords.clear();
  }

  bankWord(bank: number, offset: number): Inst {
    const key = (bank << 16) | offset;
    let word = this.bankWords.get(key);
    if (word === undefined) {
      word = this.literal(bank, offset) ?? this.b.op(op.bankLoad, this.b.u32(bank), this.b.u32(offset));
      this.bankWords.set(key, word);
    }
    return word;
  }

  /** A word that the shader's file holds, unless the user has put another in its place. */
  private literal(bank: number, offset: number): Inst | undefined {
    const { literals, readConstantBank } = this.shader.state;
    if (bank !== LITERAL_BANK || !literals || offset < 0 || offset + 4 > literals.length) return undefined;
    const isReplaced = readConstantBank?.(bank, offset, 4)?.some((byte, index) => byte !== literals[offset + index]);
    return isReplaced ? undefined : this.b.u32(viewOf(literals).getUint32(offset, true));
  }

  /** The operand's bits, before any modifier. */
  word(operand: Operand): Inst {
    if (operand.kind === "register") return this.registers.word(operand.register);
    return operand.kind === "constant" ? this.bankWord(operand.bank, operand.value) : this.b.u32(operand.value);
  }

  /** Consecutive registers. A run that starts at RZ is all zeros. */
  words(first: number, count: number): Inst[] {
    return times(count, (index) => this.registers.word(Math.min(first + index, RZ)));
  }

  /** Two registers or bank words. An immediate is the upper word, as is a bank word that is not aligned. */
  pair(operand: Operand): Inst {
    const { b } = this;
    const { kind, register, bank, value } = operand;
    if (kind === "register") return b.pack64(this.registers.word(register), this.registers.word(register + 1));
    if (kind !== "constant" || value % 8 !== 0) return b.pack64(b.u32(0), this.word(operand));
    return b.pack64(this.bankWord(bank, value), this.bankWord(bank, value + 4));
  }

  /** A float with the operand's absolute value and negation. */
  signed(operand: Operand, value: Inst): Inst {
    const magnitude = operand.absolute ? this.b.op(op.fabs, value) : value;
    return operand.negate ? this.b.op(op.fneg, magnitude) : magnitude;
  }

  /** A source or a result as `.FTZ` leaves it. A word is two halves. */
  flushed(value: Inst): Inst {
    if (this.flushedWidth === 16 && value.type === U32) return flushedHalves(this.b, value);
    return this.flushedWidth === 32 && value.type === F32 ? flushed(this.b, value) : value;
  }

  float(operand: Operand, type: ScalarType): Inst {
    if (type === F32 && operand.kind === "register")
      return this.signed(operand, this.flushed(this.registers.float(operand.register)));
    return this.signed(
      operand,
      this.flushed(this.b.bitcast(type, type === F64 ? this.pair(operand) : this.word(operand))),
    );
  }

  bits(value: Inst): Inst {
    return this.b.bitcast(U32, value);
  }

  predicate(operand: Operand): Inst {
    const value = this.registers.predicate(operand.register);
    return operand.invert ? this.b.not(value) : value;
  }

  setWords(first: number, values: readonly Inst[]): void {
    for (const [index, value] of values.entries()) this.registers.setWord(first + index, value);
  }

  /** Writes the first operand: one register, or two for 64 bits. */
  setResult(instruction: Instruction, value: Inst): void {
    const { register } = instruction.operands[0]!;
    if (value.type !== F64 && value.type !== U64) {
      this.registers.setWord(register, value);
      return;
    }
    const bits = this.b.bitcast(U64, value);
    this.setWords(register, [this.b.low32(bits), this.b.high32(bits)]);
  }

  /** Builds something that has no predicate of its own under the instruction's. It must not touch registers. */
  guarded(body: () => void): void {
    this.b.ifThen(this.registers.guard, body);
  }

  unsupported(instruction: Instruction, reason: string): Error {
    return unsupported(`this ${instruction.mnemonic} cannot be translated: ${reason}`, whereIs(instruction));
  }

  refuseFlags(instruction: Instruction): void {
    if (instruction.has("CC")) throw this.unsupported(instruction, "the flags that it sets are not known");
  }

  refusePredicate(instruction: Instruction, operand: Operand, meaning: string): void {
    if (operand.register !== PT) throw this.unsupported(instruction, `it uses a predicate for ${meaning}`);
  }
}

import { type AssumptionRow, assumption } from "../../../host/assumptions.js";
import type { HostOptions } from "../../../host/options.js";
import { f32ToBits, f64ToBits } from "../../../ir/bits.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import type { EntryPoint, Module } from "../../../ir/module.js";
import { APERTURE } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, type ScalarType, U32, U64 } from "../../../ir/types.js";
import { badInput, unsupported, type WaveliftError } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import {
  INLINE_FLOATS,
  inlineInteger,
  isInlineFloat,
  isInlineInteger,
  isVgpr,
  LAST_VGPR,
  Operand,
} from "../isa/operands.js";
import { Arithmetic } from "./arithmetic.js";
import type { Program, ResolvedState } from "./program.js";
import { RegisterArray } from "./register-array.js";
import { ScalarRegisters } from "./scalar-registers.js";
import { afterSharedWrite, firstSharedVgpr } from "./shared-vgprs.js";
import { VectorRegisters } from "./vector-registers.js";

/** Translates one instruction. */
export type Lift = (cx: Lifter, inst: Instruction) => void;

/** Gives the translation of the opcodes that it knows. It is asked once for each opcode. */
export type LiftFamily = (opcode: Opcode) => Lift | undefined;

/** What a shader stage adds around the code. */
export interface StageSetup {
  /** SPIR-V's execution model. */
  readonly model: number;
  /** Fills the entry block: the first values of the registers, and last of all EXEC. */
  start(cx: Lifter): void;
}

/** The guest's registers and wave, as an instruction sees them. Operands are numbered as in `isa/operands.ts`. */
export class Lifter {
  readonly state: ResolvedState;
  readonly b: Arithmetic;
  readonly scalars: ScalarRegisters;
  readonly vectors: VectorRegisters;
  readonly waveSize: number;
  readonly maskType: ScalarType;
  /** Instructions that the stage translates in a way of its own. */
  readonly overrides = new Map<Instruction, Lift>();
  /** The instruction being lifted. */
  instruction: Instruction | undefined;
  private readonly firstSharedVgpr: number;
  /** Each maker, and then what it gave. There are few, and some are asked for every operand. */
  private readonly notes: unknown[] = [];
  private activeBit: Inst | undefined;

  constructor(
    readonly module: Module,
    readonly entryPoint: EntryPoint,
    readonly program: Program,
    readonly host: HostOptions,
  ) {
    this.state = program.state;
    this.b = new Arithmetic(entryPoint.func, host.profile.features, host.fuseMultiplyAdd);
    this.scalars = new ScalarRegisters(this.b);
    this.waveSize = program.state.waveSize;
    this.firstSharedVgpr = firstSharedVgpr(program.state);
    const array = RegisterArray.of(this.b, program, this.firstSharedVgpr);
    this.vectors = new VectorRegisters(this.b, () => this.active, array);
    this.maskType = this.waveSize === 64 ? U64 : U32;
  }

  get fn(): Func {
    return this.b.fn;
  }

  /** This lane's bit of EXEC. */
  get active(): Inst {
    return this.activeBit!;
  }

  /** What `make` gives for this shader. It is asked once, so a family of opcodes can keep its notes in that. */
  once<Notes>(make: (cx: Lifter) => Notes): Notes {
    const { notes } = this;
    for (let at = 0; at < notes.length; at += 2) if (notes[at] === make) return notes[at + 1] as Notes;
    const made = make(this);
    notes.push(make, made);
    return made;
  }

  /** Any 32-bit source. A VGPR's value is right in the active lanes. */
  read(operand: number): Inst {
    if (isVgpr(operand)) return this.vectors.read(this.checked(operand));
    if (operand <= Operand.execHi && operand !== Operand.null) return this.scalars.read(operand);
    return this.readSpecial(operand);
  }

  /** Writes a word to an SGPR, or to the active lanes of a VGPR. */
  write(operand: number, value: Inst): void {
    if (isVgpr(operand)) {
      this.writeVector(operand, value);
    } else if (operand === Operand.execLo || (operand === Operand.execHi && this.waveSize === 64)) {
      this.vectors.merge();
      this.scalars.write(operand, value);
      this.markMask();
    } else if (operand !== Operand.null) {
      this.scalars.write(this.checked(operand), value);
    }
  }

  /** Writes the active lanes of a VGPR, or only those of them where `enabled` holds. */
  writeVector(operand: number, value: Inst, enabled?: Inst): void {
    const { b, vectors } = this;
    if (this.checked(operand) >= this.firstSharedVgpr) {
      const writes = enabled ? b.and(this.active, enabled) : this.active;
      vectors.writeWhere(operand, b.bool(true), afterSharedWrite(b, vectors.readAllLanes(operand), value, writes));
    } else {
      vectors.write(operand, enabled ? b.select(enabled, value, vectors.read(operand)) : value);
    }
  }

  readWords(first: number, count: number): Inst[] {
    return times(count, (index) => this.read(first === Operand.null ? first : first + index));
  }

  writeWords(first: number, words: readonly Inst[]): void {
    if (first === Operand.null) return;
    for (const [index, word] of words.entries()) this.write(first + index, word);
  }

  /** Any 64-bit integer source. */
  read64(operand: number): Inst {
    const { b } = this;
    if (isVgpr(operand)) return b.pack64(this.read(operand), this.read(operand + 1));
    if (isScalarPair(operand)) return this.scalars.read64(operand);
    if (isInlineInteger(operand)) return b.u64(inlineInteger(operand));
    if (isInlineFloat(operand)) return b.u64(f64ToBits(INLINE_FLOATS[operand - Operand.firstFloat]!));
    if (operand >= Operand.sharedBase && operand <= Operand.privateLimit) {
      const isLimit = operand === Operand.sharedLimit || operand === Operand.privateLimit;
      return b.pack64(b.u32(isLimit ? -1 : 0), this.read(operand));
    }
    const isSigned = operand === Operand.literal && this.instruction!.name.endsWith("_i64");
    return b.convert(isSigned ? op.sconvert : op.uconvert, U64, this.read(operand));
  }

  write64(operand: number, value: Inst): void {
    if (isVgpr(operand)) {
      this.write(operand, this.b.low32(value));
      this.write(operand + 1, this.b.high32(value));
    } else if (operand === Operand.execLo) {
      this.vectors.merge();
      this.scalars.write64(operand, value);
      this.markMask();
    } else if (operand !== Operand.null) {
      if (!isScalarPair(operand)) throw this.badOperand(operand);
      this.scalars.write64(operand, value);
    }
  }

  /** Writes one register or two, as the value's type says. */
  writeValue(operand: number, value: Inst): void {
    if (value.type === U64) this.write64(operand, value);
    else this.write(operand, value);
  }

  /** A 64-bit source that may hold a lane mask. */
  readPair(operand: number): Inst {
    return this.waveSize === 64 && isScalarPair(operand) ? this.scalars.readPair(operand) : this.read64(operand);
  }

  /** A source with a bit for each lane, as a `maskType`. */
  readMask(operand: number): Inst {
    return this.waveSize === 64 ? this.readPair(operand) : this.read(operand);
  }

  writeMask(operand: number, mask: Inst): void {
    if (this.waveSize === 64) this.write64(operand, mask);
    else this.write(operand, mask);
  }

  /** This lane's bit of a mask, right in the active lanes. */
  readLaneBit(operand: number): Inst {
    const bit = this.laneBit(this.readMask(operand));
    return bit.op === op.and && bit.args[0] === this.active ? bit.args[1]! : bit;
  }

  /** Writes the mask of the active lanes where `condition` holds. */
  writeLaneBit(operand: number, condition: Inst): void {
    if (operand !== Operand.null) this.writeMask(operand, this.ballot(this.b.and(this.active, condition)));
  }

  laneBit(mask: Inst): Inst {
    return this.b.emit(op.laneBit, BOOL, [mask]);
  }

  ballot(condition: Inst): Inst {
    return this.b.emit(op.ballot, this.maskType, [condition]);
  }

  laneId(): Inst {
    return this.b.emit(op.laneId, U32, []);
  }

  /** The guest address of a byte of the code. */
  codeAddress(offset: number): Inst {
    const half = (name: string): Inst => this.b.emit(op.hostWord, U32, [], `codeAddress.${name}`);
    return this.b.add(this.b.pack64(half("low"), half("high")), offset);
  }

  /** Reports something that was inferred, once for each field. */
  assume(row: AssumptionRow, value: unknown, reason: string): void {
    const { assumptions } = this.program;
    if (!assumptions.some(({ field }) => field === row.field)) assumptions.push(assumption(row, value, reason));
  }

  /** The error for a valid instruction that cannot be translated. */
  unsupported(reason: string, advice = "Replace this shader, and report it with its state."): WaveliftError {
    const { offset, name } = this.instruction!;
    return unsupported(`${name} cannot be translated: ${reason}`, { offset, instruction: name, advice });
  }

  /** The error for an instruction that the hardware would not accept. */
  invalid(reason: string): WaveliftError {
    const { offset, name } = this.instruction!;
    const advice = "The code is damaged, or is of another generation: dump it again.";
    return badInput(`${name} is malformed: ${reason}`, { offset, instruction: name, advice });
  }

  /** Tells the passes that follow under which mask the next vector work is done. */
  markMask(): void {
    this.activeBit = this.laneBit(this.readMask(Operand.execLo));
    this.b.op(op.mask, this.activeBit);
  }

  /** Comes after everything in the block, its terminator too. */
  endBlock(): void {
    this.vectors.endBlock();
    this.scalars.endBlock();
  }

  private readSpecial(operand: number): Inst {
    const { b } = this;
    if (isInlineInteger(operand)) return b.u32(inlineInteger(operand));
    if (isInlineFloat(operand)) return b.u32(f32ToBits(INLINE_FLOATS[operand - Operand.firstFloat]!));
    switch (operand) {
      case Operand.literal:
        return b.u32(this.instruction!.literal);
      case Operand.null:
        return b.u32(0);
      case Operand.scc:
        return b.pick(this.scalars.readScc(), 1, 0);
      case Operand.vccz:
        return b.pick(b.eq(this.readMask(Operand.vccLo), 0), 1, 0);
      case Operand.execz:
        return b.pick(b.eq(this.readMask(Operand.execLo), 0), 1, 0);
      case Operand.sharedBase:
      case Operand.sharedLimit:
        return b.u32(APERTURE.shared);
      case Operand.privateBase:
      case Operand.privateLimit:
        return b.u32(APERTURE.scratch);
      case Operand.ldsDirect:
        return this.readLdsDirect();
      case Operand.popsExitingWaveId:
        throw this.unsupported("it reads the state of primitive-ordered shading");
      default:
        throw this.badOperand(operand);
    }
  }

  /** M0 holds the address, and in bits 16 to 18 the size and signedness of what is read. */
  private readLdsDirect(): Inst {
    const { b } = this;
    const m0 = this.read(Operand.m0);
    const word = b.emit(op.sharedLoad, U32, [this.active, b.bitAnd(m0, 0xfffc)], { bytes: 4 });
    const [offset, count] = [b.shl(b.bitAnd(m0, 3), 3), b.shl(b.u32(8), b.field(m0, 16, 2))];
    const part = b.select(b.testBit(m0, 18), b.op(op.sbfe, word, offset, count), b.op(op.ubfe, word, offset, count));
    return b.select(b.testBit(m0, 17), word, part);
  }

  private checked(operand: number): number {
    if (operand > LAST_VGPR || (operand > Operand.execHi && !isVgpr(operand))) throw this.badOperand(operand);
    return operand;
  }

  private badOperand(operand: number): WaveliftError {
    return this.invalid(isVgpr(operand) ? "its registers run past v255" : `operand ${operand} has no meaning here`);
  }
}

function isScalarPair(operand: number): boolean {
  return operand < Operand.lastTrapTemp || operand === Operand.execLo;
}

/**
 * Holds in words the scalars that a target lacks: a 64-bit integer in a vector of two, and a narrow one zero-extended.
 * Without the target's f16, a half is its 16 bits. No global variable may hold such a scalar (`word-memory.ts`,
 * `variables.ts`), and `constants.ts` and `composites.ts` must have run.
 *
 *   iadd a, b: u64      →      lo = a.x + b.x;  construct(lo, a.y + b.y + (lo < b.x))
 *   slt a, b: u16       →      slt (sbfe a, 0, 16), (sbfe b, 0, 16)
 */
import { wrap } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import type { Module } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import {
  arrayType,
  F16,
  F32,
  F64,
  isScalar,
  pointerType,
  type ScalarType,
  structType,
  type Type,
  U32,
  vectorType,
} from "../../../ir/types.js";
import { SIGNED_OPERATIONS } from "../../operands.js";
import type { Refuse } from "../refusal.js";
import { hasScalar, replaceLeaves } from "../values.js";
import { type Pair, Pairs } from "./pairs.js";
import { type IsMissing, MOVES_DATA, scalarize } from "./scalarize.js";

const PAIR = vectorType(U32, 2);

export interface WidthOptions {
  /** Whether the target computes with 16-bit floats. */
  hasHalves: boolean;
  /** The widths of integer that it has beside 32. */
  integerBits?: readonly number[];
  refuse: Refuse;
}

export function missingScalars({ hasHalves, integerBits = [] }: Omit<WidthOptions, "refuse">): IsMissing {
  return (scalar) =>
    scalar === F16 ? !hasHalves : scalar.kind === "int" && scalar.bits !== 32 && !integerBits.includes(scalar.bits);
}

export function lowerWidths(module: Module, { refuse, ...options }: WidthOptions): void {
  const isMissing = missingScalars(options);
  const types = new HeldTypes(isMissing);
  for (const fn of module.functions) {
    scalarize(fn, isMissing);
    lowerFunction(fn, types, refuse);
  }
}

/** The type that holds each type's values. */
class HeldTypes {
  private readonly known = new Map<Type, Type>();

  constructor(readonly isMissing: IsMissing) {}

  of(type: Type): Type {
    if (!this.known.has(type)) this.known.set(type, this.derive(type));
    return this.known.get(type)!;
  }

  private derive(type: Type): Type {
    if (type.kind === "pointer") {
      const pointee = this.of(type.pointee);
      return pointee === type.pointee ? type : pointerType(type.storage, pointee);
    }
    if (!hasScalar(type, this.isMissing)) return type;
    if (isScalar(type)) return type.bits === 64 ? PAIR : U32;
    if (type.kind === "vector" && type.element.bits !== 64) return vectorType(U32, type.count);
    if (type.kind !== "struct") {
      const { element, count } = type as Type & { kind: "array" };
      return arrayType(this.of(element), count);
    }
    const members = type.members.map(({ name, type }) => ({ name, type: this.of(type), decorations: [] }));
    return structType(members, { name: type.name });
  }
}

const typeOf = ({ type }: Inst): Type => type;

function lowerFunction(fn: Func, types: HeldTypes, refuse: Refuse): void {
  const isAffected = ({ type }: Inst): boolean => types.of(type) !== type;
  const operandTypes = new Map<Inst, Type[]>();
  fn.forEachInst((inst) => {
    if (isAffected(inst) || inst.args.some(isAffected)) operandTypes.set(inst, inst.args.map(typeOf));
  });
  if (operandTypes.size === 0) return;
  replaceLeaves(fn, (leaf, b) => (isAffected(leaf) ? heldLeaf(b, leaf, types.of(leaf.type)) : leaf));
  for (const { phis } of fn.blocks) for (const phi of phis) phi.type = types.of(phi.type);
  rewrite(fn, (inst, b) => {
    const from = operandTypes.get(inst) as ScalarType[] | undefined;
    if (from === undefined) return undefined;
    const selectsPair = inst.op === op.select && types.of(inst.type) === PAIR;
    if (MOVES_DATA.has(inst.op) && !selectsPair) return retyped(b, inst, types.of(inst.type));
    const lowered = new ScalarOperation(b, inst, from, types).lower();
    if (lowered === undefined) throw refuse(`64-bit ${inst.op.name}`, inst);
    return lowered;
  });
}

function retyped(b: Builder, inst: Inst, type: Type): Inst | undefined {
  if (inst.op === op.extract) return b.emit(op.extract, type, inst.args, op.extract.of(inst));
  inst.type = type;
  return undefined;
}

function heldLeaf(b: Builder, leaf: Inst, type: Type): Inst {
  if (leaf.op !== op.constant) return leaf.op === op.undef ? b.fn.undef(type) : b.fn.zero(type);
  const bits = op.constant.of(leaf);
  if (typeof bits === "number") return b.u32(bits);
  return b.construct(PAIR, [b.u32(Number(wrap(bits, 32))), b.u32(Number(bits >> 32n))]);
}

/** One operation on scalars. Its operands already have their new types, and `from` has the old ones. */
class ScalarOperation {
  private readonly pairs: Pairs;
  private readonly to: ScalarType;
  private readonly isSigned: boolean;

  constructor(
    private readonly b: Builder,
    private readonly inst: Inst,
    private readonly from: readonly ScalarType[],
    private readonly types: HeldTypes,
  ) {
    this.pairs = new Pairs(b);
    this.to = inst.type as ScalarType;
    this.isSigned = SIGNED_OPERATIONS.has(inst.op) || inst.op === op.ldexp || inst.op === op.ftos;
  }

  /** Undefined for an operation that Vulkan has only at 32 bits. */
  lower(): Inst | undefined {
    const { b, inst, to } = this;
    const first = inst.args[0]!;
    switch (inst.op) {
      case op.select:
        return this.fromPair(this.pairs.select(first, this.pair(1), this.pair(2)));
      case op.bitcast:
        return this.bitcast(first);
      case op.fconvert:
        if (to === F16) return halfBits(b, first.type === F64 ? roundedToOdd(b, first) : first);
        return asFloat(b, to, b.extract(b.convert(op.unpackHalf2x16, vectorType(F32, 2), first), 0));
      case op.toPointer:
        return b.emit(op.bitcast, this.types.of(inst.type), [first]);
      case op.pack64:
        return b.construct(PAIR, inst.args);
      case op.low32:
      case op.high32:
        return b.extract(first, inst.op === op.low32 ? 0 : 1);
      case op.uconvert:
      case op.sconvert:
        return this.fromPair(this.pair(0));
      default:
        return isWide(to) || isWide(this.from[0]!) ? this.onPairs() : this.onWords();
    }
  }

  /** The host's own halves have no 16-bit integer to be cast to, but two of them make a word. */
  private bitcast(value: Inst): Inst {
    const { b } = this;
    const halves = vectorType(F16, 2);
    const held = this.types.of(this.to);
    if (value.type === F16) return b.bitcast(U32, b.construct(halves, [value, b.fn.zero(F16)]));
    if (held === F16) return b.extract(b.bitcast(halves, value), 0);
    return this.to.bits === 64 || held === value.type ? b.bitcast(held, value) : b.convert(op.uconvert, held, value);
  }

  /** An operand at 32 bits. */
  private word(index: number): Inst {
    const { b } = this;
    const [value, { kind, bits }] = [this.inst.args[index]!, this.from[index]!];
    if (kind !== "int") return value;
    if (bits !== 32 && this.isKept(this.from[index]!))
      return b.convert(this.isSigned ? op.sconvert : op.uconvert, U32, value);
    if (bits >= 32) return bits === 32 ? b.bitcast(U32, value) : b.extract(value, 0);
    return this.isSigned ? b.op(op.sbfe, value, b.u32(0), b.u32(bits)) : value;
  }

  private pair(index: number): Pair {
    const value = this.inst.args[index]!;
    if (this.from[index]!.bits !== 64) return this.pairs.extend(this.word(index), this.isSigned);
    const { b } = this;
    return value.type === PAIR ? [b.extract(value, 0), b.extract(value, 1)] : [b.low32(value), b.high32(value)];
  }

  private fromWord(value: Inst): Inst {
    const { b, to } = this;
    if (to.kind !== "int") return value;
    if (to.bits === 32) return b.bitcast(to, value);
    return this.isKept(to) ? b.convert(op.uconvert, to, value) : b.op(op.bitAnd, value, b.u32(2 ** to.bits - 1));
  }

  private fromPair(pair: Pair): Inst {
    if (this.to.bits !== 64) return this.fromWord(pair[0]);
    return this.isKept(this.to) ? this.b.pack64(...pair) : this.b.construct(PAIR, [...pair]);
  }

  private isKept(scalar: ScalarType): boolean {
    return !this.types.isMissing(scalar);
  }

  private onWords(): Inst {
    const { b, inst, to } = this;
    const args = inst.args.map((_, index) => this.word(index));
    if (inst.op === op.umulHigh || inst.op === op.smulHigh) {
      return this.fromWord(b.op(op.lshr, b.op(op.imul, ...args), b.u32(to.bits)));
    }
    const value = b.emit(inst.op, to.kind === "int" ? U32 : to, args, inst.data);
    return this.fromWord(inst.op === op.bitReverse ? b.op(op.lshr, value, b.u32(32 - to.bits)) : value);
  }

  private onPairs(): Inst | undefined {
    const { b, inst, pairs, to } = this;
    if (to === F64) return pairs.toDouble(this.pair(0), this.isSigned);
    if (to.kind === "float") return b.convert(op.fconvert, to, pairs.toFloat(this.pair(0), this.isSigned));
    if (this.from[0]!.kind === "float") {
      return this.fromPair(pairs.fromFloat(asFloat(b, this.from[0] === F64 ? F64 : F32, inst.args[0]!), this.isSigned));
    }
    const [x, y = x!, z = x!] = inst.args.map((_, index) => this.pair(index));
    const comparison = pairs.compare(inst.op, x!, y);
    if (comparison !== undefined) return comparison;
    const result = pairs.compute(inst.op, x!, y, z);
    return result && this.fromPair(result);
  }
}

function isWide({ kind, bits }: ScalarType): boolean {
  return kind === "int" && bits === 64;
}

function asFloat(b: Builder, type: ScalarType, value: Inst): Inst {
  return value.type === type ? value : b.convert(op.fconvert, type, value);
}

/** A double as a float that rounds to the same half: where digits are lost, the last one is made odd. */
function roundedToOdd(b: Builder, double: Inst): Inst {
  const float = b.convert(op.fconvert, F32, double);
  const [size, kept] = [b.op(op.fabs, double), b.op(op.fabs, b.convert(op.fconvert, F64, float))];
  const truncated = b.op(op.isub, b.bitcast(U32, float), b.select(b.op(op.fogt, kept, size), b.u32(1), b.u32(0)));
  return b.select(b.op(op.fone, kept, size), b.bitcast(F32, b.op(op.bitOr, truncated, b.u32(1))), float);
}

/** The nearest half to a float, ties to even. A host's own packing may round either way. */
function halfBits(b: Builder, float: Inst): Inst {
  const word = (row: Op, value: Inst, constant: number): Inst => b.op(row, value, b.u32(constant));
  const bits = b.bitcast(U32, float);
  const size = word(op.bitAnd, bits, 0x7fffffff);
  const isOdd = word(op.bitAnd, word(op.lshr, size, 13), 1);
  const rebiased = word(op.iadd, b.op(op.iadd, size, isOdd), 0xfff - 0x38000000);
  const normal = word(op.umin, word(op.lshr, rebiased, 13), 0x7c00);
  const denormal = b.convert(op.ftou, U32, b.op(op.roundEven, b.op(op.fmul, b.op(op.fabs, float), b.f32(2 ** 24))));
  const number = b.select(word(op.ult, size, 0x38800000), denormal, normal);
  const magnitude = b.select(word(op.ugt, size, 0x7f800000), b.u32(0x7e00), number);
  return b.op(op.bitOr, magnitude, word(op.bitAnd, word(op.lshr, bits, 16), 0x8000));
}

/** The values of a shader that is being built, and the operations on them. */

import type { Builder } from "../ir/builder.js";
import type { Inst, Variable } from "../ir/inst.js";
import type { Op } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { BOOL, F32, I32, type ScalarType, U32 } from "../ir/types.js";
import { badUsage } from "../support/errors.js";

export type ValueType = "bool" | "u32" | "i32" | "f32";

/** A value, or a constant of whatever type is wanted. */
export type ValueInput = ShaderValue | number | boolean;

/** A scalar that the shader computes at the point where it was built. Before that point has run, it is 0. */
export interface ShaderValue {
  readonly type: ValueType;
  add(other: ValueInput): ShaderValue;
  sub(other: ValueInput): ShaderValue;
  mul(other: ValueInput): ShaderValue;
  /** Integer division by 0 is undefined, as in SPIR-V. */
  div(other: ValueInput): ShaderValue;
  /** The remainder. Vulkan leaves that of a negative `i32` undefined. */
  rem(other: ValueInput): ShaderValue;
  min(other: ValueInput): ShaderValue;
  max(other: ValueInput): ShaderValue;
  /** Bitwise on integers, logical on `bool`; so are `or`, `xor` and `not`. */
  and(other: ValueInput): ShaderValue;
  or(other: ValueInput): ShaderValue;
  xor(other: ValueInput): ShaderValue;
  not(): ShaderValue;
  /** Shifts by 32 or more are undefined, as in SPIR-V. */
  shl(other: ValueInput): ShaderValue;
  shr(other: ValueInput): ShaderValue;
  eq(other: ValueInput): ShaderValue;
  ne(other: ValueInput): ShaderValue;
  lt(other: ValueInput): ShaderValue;
  le(other: ValueInput): ShaderValue;
  gt(other: ValueInput): ShaderValue;
  ge(other: ValueInput): ShaderValue;
  /** `whenTrue` where this `bool` holds, and else `whenFalse`. */
  select(whenTrue: ShaderValue, whenFalse: ValueInput): ShaderValue;
  /** The same number in another type. Between `u32` and `i32` the bits stay. */
  to(type: ValueType): ShaderValue;
}

const IR_TYPES: Record<ValueType, ScalarType> = { bool: BOOL, u32: U32, i32: I32, f32: F32 };

type ByType = Partial<Record<ValueType, Op>>;

const numeric = (u32: Op, i32: Op, f32?: Op): ByType => ({ u32, i32, f32 });
const bitwise = (integer: Op, bool: Op): ByType => ({ u32: integer, i32: integer, bool });

const OPERATIONS = {
  add: numeric(op.iadd, op.iadd, op.fadd),
  sub: numeric(op.isub, op.isub, op.fsub),
  mul: numeric(op.imul, op.imul, op.fmul),
  div: numeric(op.udiv, op.sdiv, op.fdiv),
  rem: numeric(op.umod, op.srem, op.frem),
  min: numeric(op.umin, op.smin, op.fmin),
  max: numeric(op.umax, op.smax, op.fmax),
  and: bitwise(op.bitAnd, op.and),
  or: bitwise(op.bitOr, op.or),
  xor: bitwise(op.bitXor, op.xor),
  not: bitwise(op.bitNot, op.not),
  shl: numeric(op.shl, op.shl),
  shr: numeric(op.lshr, op.ashr),
  eq: { ...numeric(op.ieq, op.ieq, op.foeq), bool: op.xnor },
  ne: { ...numeric(op.ine, op.ine, op.fune), bool: op.xor },
  lt: numeric(op.ult, op.slt, op.folt),
  le: numeric(op.ule, op.sle, op.fole),
  gt: numeric(op.ugt, op.sgt, op.fogt),
  ge: numeric(op.uge, op.sge, op.foge),
};

type Operation = keyof typeof OPERATIONS;

export function irType(type: ValueType): ScalarType {
  if (Object.hasOwn(IR_TYPES, type)) return IR_TYPES[type];
  throw badUsage(`there is no type "${type}"`, { advice: "Use bool, u32, i32 or f32." });
}

/** The IR value that an input stands for here. It must be of `type`, and from this shader. */
export function operand(b: Builder, input: ValueInput, type: ValueType): Inst {
  if (input instanceof BuiltValue) {
    if (input.b !== b) throw badUsage("a value of one shader is used in another");
    if (input.type !== type)
      throw badUsage(`a ${input.type} is used where a ${type} is wanted`, { advice: "Use `to`." });
    return b.getVar(input.variable);
  }
  if (typeof input === "boolean" && type === "bool") return b.bool(input);
  if (typeof input === "number" && type === "f32") return b.f32(input);
  const fits = Number.isInteger(input) && (input as number) >= -(2 ** 31) && (input as number) < 2 ** 32;
  if (fits && type !== "bool") return b.int(irType(type), input as number);
  throw badUsage(`${input} is not a ${type}`);
}

export interface BuiltValue extends Pick<ShaderValue, Operation> {}

/** Each value lives in a variable until the shader is built, so no goto can take its definition away from a use. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the static block makes a method of each operation.
export class BuiltValue implements ShaderValue {
  readonly variable: Variable;

  constructor(
    readonly b: Builder,
    readonly type: ValueType,
    result: Inst,
  ) {
    this.variable = b.fn.addVariable(result.type, "value");
    b.setVar(this.variable, result);
  }

  static {
    for (const name of Object.keys(OPERATIONS) as Operation[]) {
      BuiltValue.prototype[name] = function (other?: ValueInput) {
        return name === "not" ? this.apply(name) : this.apply(name, other!);
      };
    }
  }

  select(whenTrue: ShaderValue, whenFalse: ValueInput): ShaderValue {
    const { b } = this;
    const { type } = whenTrue;
    const result = b.select(operand(b, this, "bool"), operand(b, whenTrue, type), operand(b, whenFalse, type));
    return new BuiltValue(b, type, result);
  }

  to(type: ValueType): ShaderValue {
    if (type === this.type) return this;
    return type === "bool" ? this.ne(0) : new BuiltValue(this.b, type, this.convertedTo(type));
  }

  private convertedTo(type: ValueType): Inst {
    const { b } = this;
    const value = b.getVar(this.variable);
    if (this.type === "bool") return b.select(value, operand(b, 1, type), operand(b, 0, type));
    if (this.type === "f32") return b.convert(type === "u32" ? op.ftou : op.ftos, irType(type), value);
    if (type === "f32") return b.convert(this.type === "u32" ? op.utof : op.stof, F32, value);
    return b.bitcast(irType(type), value);
  }

  private apply(name: Operation, ...others: ValueInput[]): ShaderValue {
    const { b, type } = this;
    const opcode = (OPERATIONS[name] as ByType)[type];
    if (!opcode) throw badUsage(`a ${type} has no operation "${name}"`);
    const result = b.op(opcode, ...[this, ...others].map((input) => operand(b, input, type)));
    return new BuiltValue(b, result.type === BOOL ? "bool" : type, result);
  }
}

/** An instruction's operands as text, each in the signedness that its use wants. */
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { scalarOf, type Type } from "../../ir/types.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { opcodeName } from "../../spirv-binary/grammar.js";
import { constantComponents, integersLike } from "../legalize/values.js";
import { atom, call } from "../text/expression.js";
import { glslOp } from "./ops.js";
import type { Spelling, Spelt } from "./spelling.js";

/** The bits of a constant's components. */
export function literalParts(value: Inst): ReturnType<typeof constantComponents> {
  const isPlain = value.type.kind === "vector" || value.type.kind === "int" || value.type.kind === "float";
  if (!isPlain || value.op === op.bitcast) return undefined;
  if (value.op !== glslOp.splat) return constantComponents(value);
  const scalar = constantComponents(value.args[0]!);
  return scalar && value.type.kind === "vector" ? new Array(value.type.count).fill(scalar[0]) : undefined;
}

export function withSignedness(spelling: Spelling, value: Inst, spelt: Spelt, type: Type): Spelt {
  if (scalarOf(value.type).kind !== "int" || scalarOf(value.type) === scalarOf(type)) return spelt;
  const parts = literalParts(value);
  if (!parts) return spelling.signed(spelt, value.type, type);
  return spelling.constant(type, type.kind === "vector" ? parts : parts[0]!);
}

export class Operands {
  constructor(
    readonly spelling: Spelling,
    readonly inst: Inst,
    readonly all: readonly Spelt[],
  ) {}

  at(index: number): Spelt {
    return this.all[index]!;
  }

  typeAt(index: number): Type {
    return this.inst.args[index]!.type;
  }

  as(index: number, type: Type): Spelt {
    return withSignedness(this.spelling, this.inst.args[index]!, this.at(index), type);
  }

  /** What is no integer stays as it is. */
  signed(index: number, signed: boolean): Spelt {
    const type = this.typeAt(index);
    return scalarOf(type).kind === "int" ? this.as(index, integersLike(type, signed)) : this.at(index);
  }

  /** The instruction's result, from an expression of integers that are signed or not. */
  result(value: Spelt, signed: boolean): Spelt {
    const { type } = this.inst;
    return scalarOf(type).kind === "int" ? this.spelling.signed(value, integersLike(type, signed), type) : value;
  }

  /** The instruction itself, through GL_EXT_spirv_intrinsics, for what GLSL has no other way to say. */
  verbatim(
    name = opcodeName(this.inst.op.spirv),
    values: readonly Spelt[] = this.all,
    types?: readonly string[],
  ): Spelt {
    const { spelling, inst } = this;
    const { op: row, data } = inst;
    const parameters = inst.args.map(({ type }, index) => {
      return (
        types?.[index] ??
        (type.kind === "pointer" ? `spirv_by_reference ${spelling.type(type.pointee)}` : spelling.type(type))
      );
    });
    const literals: readonly number[] = Array.isArray(data) ? data : [];
    const at = Math.min(row.literalsAfter, parameters.length);
    const id = row.glsl >= 0 ? `set = "GLSL.std.450", id = ${row.glsl}` : `id = ${row.spirv}`;
    const signature = parameters.toSpliced(at, 0, ...literals.map(() => "spirv_literal int"));
    // GLSL cannot overload by the result's type alone.
    const isLoose = row.result === "given" && row.spirv !== SpvOp.ControlBarrier && row.glsl < 0;
    const declared = spelling.instruction(
      isLoose ? `${name}_${spelling.type(inst.type)}` : name,
      id,
      inst.type,
      signature,
    );
    return call(declared, values.toSpliced(at, 0, ...literals.map((literal) => atom(String(literal)))));
  }
}

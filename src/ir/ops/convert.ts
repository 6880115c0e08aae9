/** Conversions and changes of representation. */

import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import {
  f16FromBits,
  f16ToBits,
  f32FromBits,
  f32ToBits,
  floatReader,
  floatWriter,
  type Scalar,
  signedValue,
  type Value,
  wrap,
} from "../bits.js";
import { family, type OpRow, row } from "../op.js";
import { scalarOf, type Type } from "../types.js";

type Meaning = NonNullable<OpRow["scalar"]>;

/** Out of range the result is undefined; here it saturates. */
function toInteger(signed: boolean): Meaning {
  return (from, to) => {
    const highest = (1n << BigInt(signed ? to.bits - 1 : to.bits)) - 1n;
    const lowest = signed ? -highest - 1n : 0n;
    return (a) => {
      const value = Math.trunc(floatReader(from.bits)(a)) || 0;
      return wrap(value >= highest ? highest : value <= lowest ? lowest : BigInt(value), to.bits);
    };
  };
}

/** An integer as a double that rounds to a narrower float as the integer itself would. */
function stickyNumber(value: Scalar): number {
  if (typeof value === "number" || Number.isSafeInteger(Number(value))) return Number(value);
  return Number(value & 0x7ffn ? (value & ~0x7ffn) | 0x800n : value);
}

function toFloat(signed: boolean): Meaning {
  return (from, to) => (a) => {
    const value = signed ? signedValue(a, from.bits) : a;
    return floatWriter(to.bits)(to.bits === 64 ? Number(value) : stickyNumber(value));
  };
}

function reinterpret(value: Value, from: Type, to: Type): Value {
  const fromBits = scalarOf(from).bits;
  const toBits = scalarOf(to).bits;
  if (fromBits === toBits) return value;
  const parts = (typeof value === "object" ? value : [value]) as Scalar[];
  const whole = parts.reduceRight<bigint>((sum, part) => (sum << BigInt(fromBits)) | BigInt(part), 0n);
  if (to.kind !== "vector") return wrap(whole, toBits);
  return times(to.count, (index) => wrap(whole >> BigInt(index * toBits), toBits));
}

export const convertOps = family({
  /** Zero-extends or truncates. */
  uconvert: row({ type: "int -> given", spirv: SpvOp.UConvert, scalar: (_, to) => (a) => wrap(a, to.bits) }),
  sconvert: row({
    type: "int -> given",
    spirv: SpvOp.SConvert,
    scalar: (from, to) => (a) => wrap(signedValue(a, from.bits), to.bits),
  }),
  fconvert: row({
    type: "float -> given",
    spirv: SpvOp.FConvert,
    scalar: (from, to) => (a) => floatWriter(to.bits)(floatReader(from.bits)(a)),
  }),
  ftou: row({ type: "float -> given", spirv: SpvOp.ConvertFToU, scalar: toInteger(false) }),
  ftos: row({ type: "float -> given", spirv: SpvOp.ConvertFToS, scalar: toInteger(true) }),
  utof: row({ type: "int -> given", spirv: SpvOp.ConvertUToF, scalar: toFloat(false) }),
  stof: row({ type: "int -> given", spirv: SpvOp.ConvertSToF, scalar: toFloat(true) }),
  bitcast: row({
    type: "any -> given",
    spirv: SpvOp.Bitcast,
    evaluate: ([value], inst) => reinterpret(value!, inst.args[0]!.type, inst.type),
  }),

  // A register pair and its halves. In SPIR-V these go through a vector of two words.
  pack64: row({ type: "int int -> given", scalar: () => (low, high) => (BigInt(high) << 32n) | BigInt(low) }),
  low32: row({ type: "int -> given", scalar: () => (a) => wrap(a, 32) }),
  high32: row({ type: "int -> given", scalar: () => (a) => Number(BigInt(a) >> 32n) }),

  packHalf2x16: row({
    type: "float -> given",
    glsl: GlslStd450.PackHalf2x16,
    evaluate: ([pair]) => {
      const [low, high] = (pair as number[]).map((bits) => f16ToBits(f32FromBits(bits)));
      return (low! | (high! << 16)) >>> 0;
    },
  }),
  unpackHalf2x16: row({
    type: "int -> given",
    glsl: GlslStd450.UnpackHalf2x16,
    evaluate: ([word]) => [Number(word) & 0xffff, Number(word) >>> 16].map((bits) => f32ToBits(f16FromBits(bits))),
  }),
});

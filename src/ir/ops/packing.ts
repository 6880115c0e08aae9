/** Operations that pack several numbers into a word, and those that split a result into a struct of two. */

import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import {
  f16FromBits,
  f16ToBits,
  f32FromBits,
  f32ToBits,
  floatReader,
  floatWriter,
  roundToEven,
  type Scalar,
  scaleByPowerOfTwo,
  signedValue,
  type Value,
  wrap,
} from "../bits.js";
import { family, type Literals, type OpRow, row } from "../op.js";
import { scalarOf } from "../types.js";

const largest = (bits: number, signed: boolean): number => 2 ** (signed ? bits - 1 : bits) - 1;

/** The sum of the products of two words' bytes. Its literal says that they are packed so. */
function byteDot(spirv: number, byteAt: (word: number, shift: number) => number): OpRow {
  const sum = (x: number, y: number): number =>
    [0, 8, 16, 24].reduce((total, shift) => total + byteAt(x, shift) * byteAt(y, shift), 0) >>> 0;
  return { type: "int int -> same", spirv, evaluate: ([x, y]) => sum(x as number, y as number) };
}

function packNorm(glsl: number, bits: number, signed: boolean): OpRow {
  const field = (part: number): number => {
    const clamped = Math.min(Math.max(f32FromBits(part) || 0, signed ? -1 : 0), 1);
    return wrap(roundToEven(Math.fround(clamped * largest(bits, signed))), bits) as number;
  };
  const pack = (parts: number[]): number => parts.reduceRight((word, part) => word * 2 ** bits + field(part), 0);
  return { type: "float -> given", glsl, evaluate: ([parts]) => pack(parts as number[]) };
}

function unpackNorm(glsl: number, bits: number, signed: boolean): OpRow {
  const part = (word: number, index: number): number => {
    const field = wrap(word >>> (index * bits), bits);
    return f32ToBits(Math.max(Number(signed ? signedValue(field, bits) : field) / largest(bits, signed), -1));
  };
  const unpack = (word: number): Value => times(32 / bits, (index) => part(word, index));
  return { type: "int -> given", glsl, evaluate: ([word]) => unpack(word as number) };
}

/** A componentwise operation with two results. */
function paired(type: string, meaning: (a: Scalar, b: Scalar, bits: number) => [Scalar, Scalar]): OpRow {
  return {
    type,
    evaluate: ([a, b], inst) => {
      const { bits } = scalarOf(inst.args[0]!.type);
      if (typeof a !== "object") return meaning(a!, b as Scalar, bits);
      const pairs = a.map((part, index) => meaning(part as Scalar, (b as Scalar[] | undefined)?.[index] ?? 0, bits));
      return [pairs.map(([first]) => first), pairs.map(([, second]) => second)];
    },
  };
}

/** The low and high half of a result of twice the width. */
function extended(spirv: number, signed: boolean, meaning: (a: bigint, b: bigint) => bigint): OpRow {
  const halves = (a: Scalar, b: Scalar, bits: number): [Scalar, Scalar] => {
    const whole = meaning(BigInt(signed ? signedValue(a, bits) : a), BigInt(signed ? signedValue(b, bits) : b));
    return [wrap(whole, bits), wrap(whole >> BigInt(bits), bits)];
  };
  return { ...paired("int int -> given", halves), spirv };
}

function subtractWithBorrow(a: Scalar, b: Scalar, bits: number): [Scalar, Scalar] {
  return [wrap(BigInt(a) - BigInt(b), bits), wrap(Number(a < b), bits)];
}

function fractionAndWhole(a: Scalar, _: Scalar, bits: number): [Scalar, Scalar] {
  const value = floatReader(bits)(a);
  return [
    floatWriter(bits)(Math.abs(value) === Infinity ? 1 / value : value % 1),
    floatWriter(bits)(Math.trunc(value)),
  ];
}

function significandAndExponent(a: Scalar, _: Scalar, bits: number): [Scalar, Scalar] {
  const value = floatReader(bits)(a);
  if (value === 0 || !Number.isFinite(value)) return [a, 0];
  // Near a power of two the logarithm may round up to it.
  let exponent = Math.floor(Math.log2(Math.abs(value))) + 1;
  if (Math.abs(scaleByPowerOfTwo(value, -exponent)) < 0.5) exponent--;
  return [floatWriter(bits)(scaleByPowerOfTwo(value, -exponent)), exponent >>> 0];
}

function quantize(a: Scalar): Scalar {
  const value = f16FromBits(f16ToBits(f32FromBits(a as number)));
  return f32ToBits(Math.abs(value) < 2 ** -14 ? value * 0 : value);
}

export const packingOps = family({
  signedByteDot: row<Literals>(byteDot(SpvOp.SDot, (word, shift) => (word << (24 - shift)) >> 24)),
  unsignedByteDot: row<Literals>(byteDot(SpvOp.UDot, (word, shift) => (word >>> shift) & 255)),
  packSnorm4x8: row(packNorm(GlslStd450.PackSnorm4x8, 8, true)),
  packUnorm4x8: row(packNorm(GlslStd450.PackUnorm4x8, 8, false)),
  packSnorm2x16: row(packNorm(GlslStd450.PackSnorm2x16, 16, true)),
  packUnorm2x16: row(packNorm(GlslStd450.PackUnorm2x16, 16, false)),
  unpackSnorm4x8: row(unpackNorm(GlslStd450.UnpackSnorm4x8, 8, true)),
  unpackUnorm4x8: row(unpackNorm(GlslStd450.UnpackUnorm4x8, 8, false)),
  unpackSnorm2x16: row(unpackNorm(GlslStd450.UnpackSnorm2x16, 16, true)),
  unpackUnorm2x16: row(unpackNorm(GlslStd450.UnpackUnorm2x16, 16, false)),
  packDouble2x32: row({
    type: "int -> given",
    glsl: GlslStd450.PackDouble2x32,
    evaluate: ([words]) => (words as number[]).reduceRight((whole, word) => (whole << 32n) | BigInt(word), 0n),
  }),
  unpackDouble2x32: row({
    type: "float -> given",
    glsl: GlslStd450.UnpackDouble2x32,
    evaluate: ([whole]) => [wrap(whole as bigint, 32), wrap((whole as bigint) >> 32n, 32)],
  }),
  quantizeToF16: row({ type: "float -> same", spirv: SpvOp.QuantizeToF16, scalar: () => quantize }),

  iaddCarry: row(extended(SpvOp.IAddCarry, false, (a, b) => a + b)),
  isubBorrow: row({ ...paired("int int -> given", subtractWithBorrow), spirv: SpvOp.ISubBorrow }),
  umulExtended: row(extended(SpvOp.UMulExtended, false, (a, b) => a * b)),
  smulExtended: row(extended(SpvOp.SMulExtended, true, (a, b) => a * b)),
  modf: row({ ...paired("float -> given", fractionAndWhole), glsl: GlslStd450.ModfStruct }),
  frexp: row({ ...paired("float -> given", significandAndExponent), glsl: GlslStd450.FrexpStruct }),
});

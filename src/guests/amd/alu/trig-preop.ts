/** `v_trig_preop_f64`, which looks up 53 bits of 2/π for the range reduction of a large angle. */

import type { Inst } from "../../../ir/inst.js";
import type { Global, Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, F64, U32 } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import type { Lift } from "../lift/lifter.js";
import { biasedExponent, ldexp } from "./float-bits.js";
import { readSource, writeResult } from "./modifiers.js";

const TABLE_NAME = "twoOverPi";
const KNOWN_BITS = 1201n;
/** The last ones are zero, and stand for all that follow. */
const TABLE_WORDS = 41;

/** atan(1 / n) × `one`, by its series. */
function arctangentOfInverse(n: bigint, one: bigint): bigint {
  let sum = 0n;
  for (let power = one / n, odd = 1n; power !== 0n; power /= -n * n, odd += 2n) sum += power / odd;
  return sum;
}

/** The bits of 2/π after the point, most significant word first. π comes from Machin's formula. */
function tableWords(): number[] {
  const one = 1n << (KNOWN_BITS + 64n);
  const pi = 16n * arctangentOfInverse(5n, one) - 4n * arctangentOfInverse(239n, one);
  const bits = (((2n * one) << KNOWN_BITS) / pi) << (BigInt(TABLE_WORDS * 32) - KNOWN_BITS);
  return times(TABLE_WORDS, (index) => Number(BigInt.asUintN(32, bits >> BigInt((TABLE_WORDS - 1 - index) * 32))));
}

function tableIn(module: Module): Global {
  let table = module.globals.find(({ name }) => name === TABLE_NAME);
  if (table === undefined) {
    const type = arrayType(U32, TABLE_WORDS);
    const initializer = module.addConstant(type, tableWords());
    table = module.addVariable(StorageClass.Private, type, TABLE_NAME);
    table.initializer = initializer;
  }
  return table;
}

export const liftTrigPreop: Lift = (cx, inst) => {
  const { b } = cx;
  const exponent = biasedExponent(b, readSource(cx, inst, 0));
  // The bits that would only give whole turns are skipped.
  const skipped = b.on(op.smax, b.add(exponent, -1077), 0);
  const shift = b.add(b.mul(b.bitAnd(readSource(cx, inst, 1), 31), 53), skipped);
  const first = b.on(op.umin, b.lshr(shift, 5), TABLE_WORDS - 3);
  const word = (index: number): Inst => b.load(b.accessChain(tableIn(cx.module), b.add(first, index)));
  const within = b.bitAnd(shift, 31);
  const spill = b.lshr(b.pack64(word(2), b.u32(0)), b.sub(32, within));
  const segment = b.lshr(b.bitOr(b.shl(b.pack64(word(1), word(0)), within), spill), 11);
  const scale = b.sub(b.pick(b.ult(exponent, 1968), -53, 128 - 53), shift);
  writeResult(cx, inst, ldexp(b, b.convert(op.utof, F64, segment), scale));
};

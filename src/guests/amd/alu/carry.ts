/**
 * Additions and subtractions that give or take a carry. Two that make up a 64-bit sum become one:
 *
 *   v_add_co_u32 v0, vcc, a0, b0;  v_add_co_ci_u32 v1, vcc, a1, b1, vcc   →   v[0:1] = a + b
 */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import type { Opcode } from "../isa/opcode.js";
import { isVgpr } from "../isa/operands.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { readSource, writeResult } from "./modifiers.js";

interface Sum {
  readonly subtracts: boolean;
  readonly x: Inst;
  readonly y: Inst;
  readonly result: Inst;
  readonly register: number;
  /** Builds the carry or borrow. */
  readonly carry: () => Inst;
}

/** The sums without a carry in, by their carry out. */
const lowHalves = (): Map<Inst, Sum> => new Map();

const SCALAR = /^s_(add|addc|sub|subb)_u32$/;
const VECTOR = /^v_((add|sub|subrev)_(co_(ci_)?u32|i32)|(addc|subb|subbrev)_u32)$/;

export function carryLift({ name, sources }: Opcode): Lift | undefined {
  const subtracts = name.includes("sub");
  if (SCALAR.test(name)) return scalarCarry(subtracts, name === "s_addc_u32" || name === "s_subb_u32");
  return VECTOR.test(name) ? vectorCarry(subtracts, name.includes("rev"), sources.length === 3) : undefined;
}

function scalarCarry(subtracts: boolean, takesCarry: boolean): Lift {
  return (cx, inst) => {
    const carryIn = takesCarry ? cx.scalars.readScc() : undefined;
    const { result, carry } = sum(cx, subtracts, cx.read(inst.src0), cx.read(inst.src1), carryIn, inst.dst);
    cx.write(inst.dst, result);
    cx.scalars.writeScc(carry);
  };
}

function vectorCarry(subtracts: boolean, reversed: boolean, takesCarry: boolean): Lift {
  return (cx, inst) => {
    const [x, y] = [readSource(cx, inst, reversed ? 1 : 0), readSource(cx, inst, reversed ? 0 : 1)];
    const total = sum(cx, subtracts, x, y, takesCarry ? cx.readLaneBit(inst.src2) : undefined, inst.dst);
    const carry = total.carry();
    writeResult(cx, inst, inst.clamp ? cx.b.pick(carry, subtracts ? 0 : -1, total.result) : total.result);
    cx.writeLaneBit(inst.carryOut, carry);
  };
}

function sum(cx: Lifter, subtracts: boolean, x: Inst, y: Inst, carryIn: Inst | undefined, register: number): Sum {
  const { b } = cx;
  const combine = (left: Inst, right: Inst): Inst => (subtracts ? b.sub(left, right) : b.add(left, right));
  const low = carryIn && cx.once(lowHalves).get(carryIn);
  let result: Inst;
  if (low?.subtracts === subtracts) {
    const whole = combine(b.pack64(low.x, x), b.pack64(low.y, y));
    const registers = isVgpr(low.register) ? cx.vectors : cx.scalars;
    if (registers.holds(low.register, low.result)) registers.write(low.register, b.low32(whole));
    result = b.high32(whole);
  } else {
    result = carryIn === undefined ? combine(x, y) : combine(combine(x, y), b.pick(carryIn, 1, 0));
  }
  const carry = (): Inst => {
    const carryOut = subtracts ? precedes(b, x, y, carryIn) : precedes(b, result, x, carryIn);
    if (carryIn === undefined && carryOut.op === op.ult) cx.once(lowHalves).set(carryOut, total);
    return carryOut;
  };
  const total: Sum = { subtracts, x, y, result, register, carry };
  return total;
}

/** x < y, or x ≤ y where `orEqual` holds. */
function precedes(b: Arithmetic, x: Inst, y: Inst, orEqual: Inst | undefined): Inst {
  return orEqual === undefined ? b.ult(x, y) : b.or(b.ult(x, y), b.and(orEqual, b.eq(x, y)));
}

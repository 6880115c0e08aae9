/** What the identities are written with. */

import { lowBits } from "../bits.js";
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import { coreOps } from "../ops/core.js";
import type { op } from "../ops/index.js";
import type { ScalarType, Type } from "../types.js";

/** Gives a cheaper value equal to an operation, building it if need be, or null. A constant operand comes second. */
export type Identity = (b: Builder, type: Type, args: Inst[], data: unknown) => Inst | null;

export type Identities = Partial<Record<keyof typeof op, Identity>>;

export function isConstant(inst: Inst): boolean {
  return inst.op === coreOps.constant;
}

/** Whether a value is the constant with these bits. */
export function hasBits(inst: Inst, bits: number): boolean {
  if (inst.op !== coreOps.constant) return false;
  return typeof inst.data === "number" ? inst.data === bits : Number(inst.data) === bits;
}

export function isAllOnes(inst: Inst): boolean {
  if (inst.op !== coreOps.constant) return false;
  if (typeof inst.data !== "number") return inst.data === 0xffffffffffffffffn;
  return (inst.data | 0) === lowBits((inst.type as ScalarType).bits);
}

/** What the identities are written with. */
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
  return inst.op === coreOps.constant && Number(inst.data) === bits;
}

export function isAllOnes(inst: Inst): boolean {
  if (inst.op !== coreOps.constant) return false;
  return inst.data === 0xffffffffffffffffn || inst.data === 2 ** (inst.type as ScalarType).bits - 1;
}

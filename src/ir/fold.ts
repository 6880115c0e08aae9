/** Folds an operation as it is built: by evaluating it on constants, or by an identity. */
import type { Scalar } from "./bits.js";
import type { Builder } from "./builder.js";
import { meaningUnder } from "./float-modes.js";
import { IDENTITIES } from "./identities/index.js";
import type { Inst } from "./inst.js";
import type { Op } from "./op.js";
import { coreOps } from "./ops/core.js";
import { isScalar, type Type } from "./types.js";

const { constant } = coreOps;

/** A value equal to the operation, or null. May swap the operands of a commutative one, to put a constant second. */
export function fold(b: Builder, opcode: Op, type: Type, args: Inst[], data: unknown): Inst | null {
  if (args.length === 0) return null;
  const first = args[0]!;
  if (first.op === constant) {
    if (opcode.scalar !== undefined && args.every(isConstant) && isScalar(type)) {
      const meaning = meaningUnder(b.fn.floatModes, opcode, args, type);
      return meaning && b.fn.constant(type, meaning(bitsOf(first), bitsOf(args[1]), bitsOf(args[2]), bitsOf(args[3])));
    }
    if (opcode.commutative && args[1]!.op !== constant) {
      args[0] = args[1]!;
      args[1] = first;
    }
  }
  const identity = IDENTITIES[opcode.index];
  return identity === undefined ? null : identity(b, type, args, data);
}

const isConstant = (inst: Inst): boolean => inst.op === constant;
const bitsOf = (inst: Inst | undefined): Scalar => inst?.data as Scalar;

/** What each of the host's reductions and scans computes. */
import { floatWriter, type Scalar, wrap } from "./bits.js";
import type { Op } from "./op.js";
import { op } from "./ops/index.js";
import type { ScalarType } from "./types.js";

export type Reduction = readonly [combine: Op, identity: (type: ScalarType) => Scalar];

const int = (value: number) => (type: ScalarType) => wrap(value, type.bits);
const float = (value: number) => (type: ScalarType) => floatWriter(type.bits)(value);

/** Its operation on two values, and the value that changes nothing. */
export const REDUCTIONS = new Map<Op, Reduction>([
  [op.subgroupIAdd, [op.iadd, int(0)]],
  [op.subgroupFAdd, [op.fadd, float(0)]],
  [op.subgroupIMul, [op.imul, int(1)]],
  [op.subgroupFMul, [op.fmul, float(1)]],
  [op.subgroupSMin, [op.smin, ({ bits }) => wrap((1n << BigInt(bits - 1)) - 1n, bits)]],
  [op.subgroupUMin, [op.umin, int(-1)]],
  [op.subgroupFMin, [op.nmin, float(Number.POSITIVE_INFINITY)]],
  [op.subgroupSMax, [op.smax, ({ bits }) => wrap(1n << BigInt(bits - 1), bits)]],
  [op.subgroupUMax, [op.umax, int(0)]],
  [op.subgroupFMax, [op.nmax, float(Number.NEGATIVE_INFINITY)]],
  [op.subgroupBitAnd, [op.bitAnd, int(-1)]],
  [op.subgroupBitOr, [op.bitOr, int(0)]],
  [op.subgroupBitXor, [op.bitXor, int(0)]],
  [op.subgroupAnd, [op.and, int(1)]],
  [op.subgroupOr, [op.or, int(0)]],
  [op.subgroupXor, [op.xor, int(0)]],
]);

/** The operations by which lanes' words are reduced and scanned. Each is commutative and associative. */
import type { Builder } from "../../ir/builder.js";
import { hasBits, isAllOnes } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";

interface Operation {
  readonly onSubgroup: Op<readonly number[]>;
  readonly identity: number;
  /** Combining a lane twice is the same as once. */
  readonly isIdempotent: boolean;
}

export const OPERATIONS = new Map<Op, Operation>([
  [op.iadd, { onSubgroup: op.subgroupIAdd, identity: 0, isIdempotent: false }],
  [op.imul, { onSubgroup: op.subgroupIMul, identity: 1, isIdempotent: false }],
  [op.bitXor, { onSubgroup: op.subgroupBitXor, identity: 0, isIdempotent: false }],
  [op.bitOr, { onSubgroup: op.subgroupBitOr, identity: 0, isIdempotent: true }],
  [op.bitAnd, { onSubgroup: op.subgroupBitAnd, identity: 0xffffffff, isIdempotent: true }],
  [op.umin, { onSubgroup: op.subgroupUMin, identity: 0xffffffff, isIdempotent: true }],
  [op.umax, { onSubgroup: op.subgroupUMax, identity: 0, isIdempotent: true }],
  [op.smin, { onSubgroup: op.subgroupSMin, identity: 0x7fffffff, isIdempotent: true }],
  [op.smax, { onSubgroup: op.subgroupSMax, identity: 0x80000000, isIdempotent: true }],
]);

export const COMBINATIONS = new OpSet([op.waveReduce, op.waveScan]);

export const operationOf = (inst: Inst): Op => op[op.waveReduce.of(inst).operation as keyof typeof op];

export function combine(b: Builder, operation: Op, kind: number, value: Inst, mask: Inst): Inst {
  const opcode = kind === GroupOperation.Reduce ? op.waveReduce : op.waveScan;
  return b.emit(opcode, U32, [value, mask], { operation: operation.name, kind });
}

/** Whether a value is such a reduction or scan, over the lanes of a mask. */
export function combines(value: Inst, operation: Op, kind: number, mask: Inst): boolean {
  return (
    COMBINATIONS.has(value.op) &&
    value.args[1] === mask &&
    operationOf(value) === operation &&
    op.waveReduce.of(value).kind === kind
  );
}

export function isIdentity(value: Inst, operation: Op): boolean {
  const { identity } = OPERATIONS.get(operation)!;
  if (value.type === U32) return hasBits(value, identity);
  // The words of the signed extremes differ.
  return identity === 0 ? hasBits(value, 0) : identity === 0xffffffff && isAllOnes(value);
}

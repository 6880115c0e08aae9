/**
 * Keeps WGSL's compiler from evaluating what it would reject. An overflow, a division by zero or an index out of range
 * is an error in a constant expression, even in code that never runs. A `let` is no constant, and a copy prints as one.
 *
 *   x / 0         →      let n = 0;  x / n
 *   x + inf       →      let n = 0x7f800000;  x + bitcast(n)
 */

import { floatReader, type Scalar, signedValue, type Value } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect, type Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import { rewrite } from "../../../ir/rewrite.js";
import {
  F16,
  F32,
  memberType,
  partCount,
  pointeeOf,
  type ScalarType,
  scalarOf,
  type Type,
  U32,
  vectorType,
} from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { constantComponents, isWordOrBool, replaceLeaves } from "../../legalize/values.js";
import { type Builtin, wgslOps } from "../module.js";

/** Operations that cannot fail on constants, and give one. */
const REARRANGING: ReadonlySet<Op> = new Set<Op>([op.construct, op.extract, op.swizzle, op.accessChain, op.load]);

type Check = (last: number, before: number, inst: Inst) => boolean;

const isNonzero: Check = (divisor) => divisor !== 0;
const isShort: Check = (count) => count < 32;
const isField: Check = (count, offset) => offset + count <= 32;
const isRange: Check = (high, low) => low < high;

/** How many of an operation's last operands WGSL checks when they are constants, and what it demands of them. */
const CHECKS = new Map<Op, readonly [operands: 1 | 2, check: Check]>([
  ...[op.udiv, op.sdiv, op.umod, op.srem].map((row) => [row, [1, isNonzero]] as const),
  ...[op.shl, op.lshr, op.ashr].map((row) => [row, [1, isShort]] as const),
  ...[op.ubfe, op.sbfe, op.bfi].map((row) => [row, [2, isField]] as const),
  ...[op.uclamp, op.sclamp, op.fclamp].map((row) => [row, [2, isRange]] as const),
  [op.ldexp, [1, (exponent, _, { type }) => exponent <= (scalarOf(type) === F16 ? 16 : 128)]],
  [op.extractDynamic, [1, (index, _, { args }) => index >= 0 && index < partCount(args[0]!.type)]],
]);

/** Whether a literal can spell these bits. WGSL has none for infinities and NaNs, and may flush a denormal one. */
function hasLiteral(type: ScalarType, bits: Scalar): boolean {
  if (type.kind !== "float") return true;
  const size = Math.abs(floatReader(type.bits)(bits));
  return size === 0 || (Number.isFinite(size) && size >= (type.bits === 16 ? 2 ** -14 : 2 ** -126));
}

/** Whether a constant can be printed as it is. */
export function isPlainConstant(type: Type, value: Value): boolean {
  if (typeof value === "object") return value.every((part, index) => isPlainConstant(memberType(type, index)!, part));
  return isWordOrBool(type as ScalarType) && hasLiteral(type as ScalarType, value);
}

export function shieldConstants(fn: Func): void {
  replaceLeaves(fn, (leaf, b) => {
    const isUnspellable = leaf.op === op.constant && !hasLiteral(leaf.type as ScalarType, op.constant.of(leaf));
    return isUnspellable ? fromBits(b, leaf) : leaf;
  });
  const derived = new Set<Inst>();
  const isConstant = (value: Inst): boolean => {
    if (value.block !== null) return derived.has(value);
    return value.type.kind !== "pointer" || storageOf(value) === StorageClass.Private;
  };
  rewrite(fn, (inst, b) => {
    const { args } = inst;
    b.folding = false;
    for (const index of riskyOperands(inst, isConstant)) args[index] = b.op(op.copy, args[index]!);
    if (args.length === 0 || inst.op === op.copy || !args.every(isConstant)) return undefined;
    if (REARRANGING.has(inst.op) || (inst.op === op.bitcast && scalarOf(inst.type).kind === "int")) derived.add(inst);
    else if (inst.op.effects === Effect.None) args[0] = b.op(op.copy, args[0]!);
    return undefined;
  });
}

function fromBits(b: Builder, float: Inst): Inst {
  const word = b.op(op.copy, b.fn.constant(U32, op.constant.of(float)));
  return float.type === F32 ? b.bitcast(F32, word) : b.extract(b.bitcast(vectorType(F16, 2), word), 0);
}

/** A constant's components as numbers. Those of an override are not known yet. */
function numbersOf(value: Inst): number[] | undefined {
  const { kind, bits, signed } = scalarOf(value.type);
  const read = (scalar: Scalar): number =>
    kind === "float" ? floatReader(bits)(scalar) : Number(signed ? signedValue(scalar, bits) : scalar);
  return constantComponents(value)?.map(read);
}

function riskyOperands(inst: Inst, isConstant: (value: Inst) => boolean): number[] {
  const { args } = inst;
  const fails = (last: number, count: number, check: Check): boolean => {
    const operands = args.slice(last + 1 - count, last + 1);
    if (!operands.every(isConstant)) return false;
    const [before, values] = [numbersOf(operands[0]!), numbersOf(args[last]!)];
    return !before || !values?.every((value, index) => check(value, before[index]!, inst));
  };
  if (inst.op === op.smoothStep) return fails(1, 2, isRange) ? [1] : [];
  if (inst.op === op.accessChain) {
    let type = pointeeOf(args[0]!);
    return [...args.keys()].slice(1).filter((at) => {
      const count = partCount(type) || Number.POSITIVE_INFINITY;
      type = memberType(type, Number(args[at]!.data))!;
      return fails(at, 1, (index) => index >= 0 && index < count);
    });
  }
  const isShuffle = inst.op === wgslOps.wgslAcrossLanes && (inst.data as Builtin).name.startsWith("subgroupShuffle");
  const [count, check] = CHECKS.get(inst.op) ?? [1, isShuffle ? (lane: number) => lane < 128 : undefined];
  return check !== undefined && fails(args.length - 1, count, check) ? [args.length - 1] : [];
}
